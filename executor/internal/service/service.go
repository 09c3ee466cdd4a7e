// Package service implements the executor's gRPC service. It passes probes and operations to the
// packages that handle them, and undoes unconfirmed changes if the server goes away.
package service

import (
	"context"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/executor/internal/disk"
	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/stdio"
)

// Service serves one run.
type Service struct {
	executorv1.UnimplementedExecutorServiceServer

	link     *stdio.Link
	readOnly bool
	disk     disk.Disk
	guard    guard.Guard
	// applying is held for the whole of a stream of operations.
	applying sync.Mutex
	stopped  atomic.Bool
}

// New returns a service for the server at the other end of link. A read-only one refuses operations.
func New(link *stdio.Link, readOnly bool) *Service { return &Service{link: link, readOnly: readOnly} }

// Close waits for the running operation, and undoes the guarded changes that
// were not settled. Call it once the gRPC server has stopped.
func (s *Service) Close() {
	s.stopped.Store(true)
	s.applying.Lock()
	defer s.applying.Unlock()
	s.guard.Undo(context.Background())
}

// Stop implements the protocol.
func (s *Service) Stop(context.Context, *executorv1.StopRequest) (*executorv1.StopResponse, error) {
	s.stopped.Store(true)
	return new(executorv1.StopResponse), nil
}

// Settle implements the protocol.
func (s *Service) Settle(ctx context.Context, req *executorv1.SettleRequest) (*executorv1.SettleResponse, error) {
	var outcome guard.Outcome
	switch req.GetVerdict() {
	case executorv1.Verdict_VERDICT_KEEP:
		outcome = s.guard.Keep()
	case executorv1.Verdict_VERDICT_WAIT:
		outcome = s.guard.Wait()
	case executorv1.Verdict_VERDICT_UNDO:
		outcome = s.guard.Undo(context.WithoutCancel(ctx))
	default:
		return nil, status.Error(codes.InvalidArgument, "no verdict")
	}
	s.link.SetGuarded(req.GetVerdict() == executorv1.Verdict_VERDICT_WAIT)
	resp := &executorv1.SettleResponse{Undone: outcome.Undone}
	for _, err := range outcome.Errors {
		resp.Errors = append(resp.Errors, fault.Text(err))
	}
	return resp, nil
}
