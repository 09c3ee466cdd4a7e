// Package execclient is the server's end of the executor's protocol. It trusts the
// node with nothing: every answer is bounded in size and time, and must fit
// its question.
package execclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// How long a node may take over one probe or operation. A dead connection is
// noticed much sooner, by keepalives.
const (
	// margin is for a probe, and beyond the timeout of whatever has one.
	margin = 2 * time.Minute
	// patience is for operations that have no timeout of their own.
	patience = 20 * time.Minute
	// packagePatience is for package managers, which wait for locks and mirrors.
	packagePatience = 2 * time.Hour
	// commandTimeout is the executor's default.
	commandTimeout = 5 * time.Minute
)

// errNonsense is the error for an answer that no executor would give.
var errNonsense = errors.New("the node does not keep to the executor's protocol")

// Link talks to one executor. Any error from it means that the executor can no
// longer be relied on.
type Link struct {
	conn   grpc.ClientConnInterface
	client executorv1.ExecutorServiceClient
}

// New returns a link over conn. If conn has a method Explain(error) error, that
// is asked why a call broke.
func New(conn grpc.ClientConnInterface) *Link {
	return &Link{conn: conn, client: executorv1.NewExecutorServiceClient(conn)}
}

// Settle decides the fate of the guarded operations so far.
func (l *Link) Settle(ctx context.Context, verdict executorv1.Verdict) (*executorv1.SettleResponse, error) {
	ctx, dog := watch(ctx, patience)
	defer dog.stop()
	resp, err := l.client.Settle(ctx, &executorv1.SettleRequest{Verdict: verdict})
	if err != nil {
		return nil, l.explain(ctx, err)
	}
	return resp, nil
}

func (l *Link) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if conn, ok := l.conn.(interface{ Explain(error) error }); ok {
		err = conn.Explain(err)
	}
	if s, ok := status.FromError(err); ok {
		return errors.New(s.Message())
	}
	return err
}

func endedEarly(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it leaves questions unanswered", errNonsense)
	}
	return err
}

// watchdog cancels a call that makes no progress.
type watchdog struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	deadline time.Time
}

func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() { cancel(errors.New("the node took too long to answer")) })
	return ctx, &watchdog{timer: timer, cancel: cancel}
}

// allow sets the time left.
func (w *watchdog) allow(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadline = time.Now().Add(limit)
	w.timer.Reset(limit)
}

// extend is allow, but never takes time away.
func (w *watchdog) extend(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if deadline := time.Now().Add(limit); deadline.After(w.deadline) {
		w.deadline = deadline
		w.timer.Reset(limit)
	}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func commandLimit(c *executorv1.Command) time.Duration {
	return cmp.Or(time.Duration(c.GetTimeoutNanoseconds()), commandTimeout) + margin
}
