package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
)

const (
	// flushDelay is how long an event may wait for a commit to share.
	flushDelay = 100 * time.Millisecond
	// maxPrinted bounds the output that one node adds to a run's events. Each
	// event counts for printOverhead besides its text.
	maxPrinted    = 4 << 20
	printOverhead = 256
)

func runStarted(run *suilv1.Run) *suilv1.Event {
	return &suilv1.Event{Kind: &suilv1.Event_RunStarted{RunStarted: &suilv1.RunStarted{Run: run}}}
}

func nodeProgressed(node string, phase suilv1.Phase) *suilv1.Event {
	return &suilv1.Event{Node: node, Kind: &suilv1.Event_NodeProgressed{NodeProgressed: &suilv1.NodeProgressed{Phase: phase}}}
}

// journal carries one job's events and minor writes to the store, in order.
// They go with the job's next commit, or after flushDelay if there is none, so
// that the work never waits for them.
type journal struct {
	store store.Store
	run   string
	// open reports whether the job is still unfinished. Another server ends it if
	// it takes this one for dead.
	open func(store.RunReader) (bool, error)

	committing sync.Mutex

	mu      sync.Mutex
	writes  []func(store.Tx) error
	timer   *time.Timer
	printed int
}

// emit adds an event, unless it is output beyond maxPrinted or cannot be encoded.
func (j *journal) emit(event *suilv1.Event) {
	if printed := event.GetResourcePrinted(); printed != nil && !j.allow(printed) {
		return
	}
	if _, err := proto.Marshal(event); err != nil {
		return // It would fail every commit that it was part of.
	}
	event.Time = timestamppb.Now()
	j.later(func(tx store.Tx) error { return history.Publish(tx, j.run, event) })
}

func (j *journal) allow(printed *suilv1.ResourcePrinted) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.printed > maxPrinted {
		return false
	}
	if j.printed += len(printed.GetText()) + printOverhead; j.printed > maxPrinted {
		printed.Text = "(further output of this node is left out)\n"
	}
	return true
}

// later adds a write that need not be durable yet.
func (j *journal) later(write func(store.Tx) error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.writes = append(j.writes, write)
	if j.timer == nil {
		// If this commit fails, the job's own next one has the writes, and reports it.
		j.timer = time.AfterFunc(flushDelay, func() { _ = j.commit(context.Background(), nil) })
	}
}

var errTakenOver = errors.New("another server has ended this job")

// close is the job's last commit, which even a stopped job must make.
func (j *journal) close(ctx context.Context, write func(store.Tx) error) error {
	if err := j.commit(context.WithoutCancel(ctx), write); !errors.Is(err, errTakenOver) {
		return err
	}
	return nil
}

// commit makes all earlier writes durable, and then write, which may be nil.
func (j *journal) commit(ctx context.Context, write func(store.Tx) error) error {
	j.committing.Lock()
	defer j.committing.Unlock()

	j.mu.Lock()
	earlier := slices.Clip(j.writes)
	if j.timer != nil {
		j.timer.Stop()
		j.timer = nil
	}
	j.mu.Unlock()

	writes := earlier
	if write != nil {
		writes = append(writes, write)
	}
	if len(writes) == 0 {
		return nil
	}
	err := j.store.Update(ctx, func(tx store.Tx) error {
		// A run that is not found has ended, and expired.
		if open, err := store.Optional(j.open(tx)); err != nil || !open {
			return cmp.Or(err, errTakenOver)
		}
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		j.mu.Lock()
		j.writes = j.writes[len(earlier):]
		j.mu.Unlock()
	}
	return err
}
