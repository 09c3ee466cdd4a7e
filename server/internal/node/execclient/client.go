// Package execclient is the server's end of the executor's protocol. It does not
// trust the node: every answer is limited in size and time, and must fit its question.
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
	// margin is the limit for a probe, and is added to any timeout that the executor enforces.
	margin = 2 * time.Minute
	// operationTimeout is for operations that have no timeout of their own.
	operationTimeout = 20 * time.Minute
	// packageTimeout is for package managers, which wait for locks and mirrors.
	packageTimeout = 2 * time.Hour
	// commandTimeout is the executor's default.
	commandTimeout = 5 * time.Minute
)

// errProtocol is the error for an answer that no executor would give.
var errProtocol = errors.New("the node does not follow the executor's protocol")

// Client talks to one executor. Any error from it means that the executor can no
// longer be relied on.
type Client struct {
	// OnSlow, if set, is told of each probe that takes time.
	OnSlow SlowFunc

	conn grpc.ClientConnInterface
	rpc  executorv1.ExecutorServiceClient
}

// New returns a client over conn. If conn has a method Explain(error) error, the
// client uses it to say why a call broke. If it has SetGuarded(bool), it is told
// whether an urgent change awaits an answer.
func New(conn grpc.ClientConnInterface) *Client {
	return &Client{conn: conn, rpc: executorv1.NewExecutorServiceClient(conn)}
}

// Settle tells the executor which guarded changes to keep, and which to undo. It goes on holding the rest.
func (c *Client) Settle(ctx context.Context, keep, undo []uint32) (*executorv1.SettleResponse, error) {
	return c.settle(ctx, &executorv1.SettleRequest{Keep: keep, Undo: undo})
}

// Rescue has the executor put back the files of its fallback and, if any had changed, run a command. It returns their paths.
func (c *Client) Rescue(ctx context.Context, then *executorv1.Command) ([]string, error) {
	resp, err := c.settle(ctx, &executorv1.SettleRequest{Rescue: then})
	return resp.GetRescued(), err
}

func (c *Client) settle(ctx context.Context, req *executorv1.SettleRequest) (*executorv1.SettleResponse, error) {
	ctx, dog := watch(ctx, operationTimeout)
	defer dog.stop()
	resp, err := c.rpc.Settle(ctx, req)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	c.setGuarded(false)
	return resp, nil
}

func (c *Client) setGuarded(guarded bool) {
	if conn, ok := c.conn.(interface{ SetGuarded(bool) }); ok {
		conn.SetGuarded(guarded)
	}
}

func (c *Client) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if conn, ok := c.conn.(interface{ Explain(error) error }); ok {
		err = conn.Explain(err)
	}
	if s, ok := status.FromError(err); ok {
		return errors.New(s.Message())
	}
	return err
}

func endedEarly(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it leaves questions unanswered", errProtocol)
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
