// Package service implements the executor's gRPC service. It passes probes and operations to the
// packages that handle them, and undoes unconfirmed changes if the server goes away.
package service

import (
	"context"
	"sync"
	"sync/atomic"

	"suil.dev/suil/executor/internal/disk"
	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/stdio"
)

// maxFailures keeps the answer to Settle within one message.
const maxFailures = 100

// Service serves one run.
type Service struct {
	executorv1.UnimplementedExecutorServiceServer

	link     *stdio.Link
	readOnly bool
	disk     disk.Disk
	guard    guard.Guard
	// snapshot holds the fallback's files as they were last confirmed. The guard's lock protects it.
	snapshot *disk.Snapshot
	// applying is held for the whole of a stream of operations.
	applying sync.Mutex
	stopped  atomic.Bool
	// verdicts carries the server's verdict to the check that awaits it.
	verdicts chan bool
}

// New returns a service for the server at the other end of link. A read-only one refuses operations.
func New(link *stdio.Link, readOnly bool) *Service {
	if !readOnly {
		disk.SweepSpares()
	}
	return &Service{link: link, readOnly: readOnly, verdicts: make(chan bool, 1)}
}

// Close waits for the running operation, and undoes the guarded changes that
// were not settled. Call it once the gRPC server has stopped.
func (s *Service) Close() {
	s.stopped.Store(true)
	s.applying.Lock()
	defer s.applying.Unlock()
	s.guard.Abandon(context.Background())
}

// Stop implements the protocol.
func (s *Service) Stop(context.Context, *executorv1.StopRequest) (*executorv1.StopResponse, error) {
	s.stopped.Store(true)
	return new(executorv1.StopResponse), nil
}

// Settle implements the protocol.
func (s *Service) Settle(ctx context.Context, req *executorv1.SettleRequest) (*executorv1.SettleResponse, error) {
	outcome := s.guard.Settle(context.WithoutCancel(ctx), req.GetKeep(), req.GetUndo())
	s.link.SetGuarded(false)
	resp := &executorv1.SettleResponse{Expired: outcome.Expired}
	for _, failure := range outcome.Failures[:min(len(outcome.Failures), maxFailures)] {
		resp.Failures = append(resp.Failures, &executorv1.UndoFailure{Change: failure.Change, Error: fault.Text(failure.Err)})
	}

	s.guard.Lock()
	defer s.guard.Unlock()
	if len(req.GetKeep()) > 0 {
		s.snapshot = nil
	}
	if req.GetRescue() != nil && s.snapshot != nil {
		ctx := context.WithoutCancel(ctx)
		if resp.Rescued = s.snapshot.Restore(ctx); len(resp.Rescued) > 0 {
			_ = commandStep(req.GetRescue())(ctx) // The server's next login tells whether it worked.
		}
	}
	return resp, nil
}
