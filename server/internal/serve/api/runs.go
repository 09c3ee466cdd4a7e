package api

import (
	"context"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/store"
)

func (s services) StartRun(ctx context.Context, req *suilv1.StartRunRequest) (*suilv1.StartRunResponse, error) {
	run, err := s.Engine.Start(ctx, requester(ctx), req)
	return &suilv1.StartRunResponse{Run: run}, err
}

func (s services) ResumeRun(ctx context.Context, req *suilv1.ResumeRunRequest) (*suilv1.ResumeRunResponse, error) {
	run, err := s.Engine.Resume(ctx, requester(ctx), req)
	return &suilv1.ResumeRunResponse{Run: run}, err
}

func (s services) CancelRun(ctx context.Context, req *suilv1.CancelRunRequest) (*suilv1.CancelRunResponse, error) {
	run, err := s.run(ctx, req.GetRunId())
	if err != nil {
		return nil, err
	}
	if err := s.State.View(ctx, func(r store.Reader) error { return rollout.CheckScope(r, requester(ctx).Scope, run.GetId()) }); err != nil {
		return nil, err
	}
	run, err = s.Engine.Cancel(ctx, callerOf(ctx).GetActor(), run.GetId())
	return &suilv1.CancelRunResponse{Run: run}, err
}

func (s services) WatchRun(req *suilv1.WatchRunRequest, stream grpc.ServerStreamingServer[suilv1.WatchRunResponse]) error {
	if req.GetAfterSequence() < 0 {
		return fault.Invalid.Errorf("after_sequence is negative")
	}
	ctx := stream.Context()
	send := func(event *suilv1.Event) error {
		if req.GetResultsOnly() && isProgress(event) {
			return nil
		}
		if err := s.unseal(ctx, req.GetShowSensitive(), event.GetResourceFinished().GetResult()); err != nil {
			return err
		}
		return stream.Send(&suilv1.WatchRunResponse{Event: event})
	}
	if req.GetNoWait() {
		return history.Replay(ctx, s.State, req.GetRunId(), req.GetAfterSequence(), send)
	}
	return s.Engine.Watch(ctx, req.GetRunId(), req.GetAfterSequence(), send)
}

// isProgress reports whether an event only tells what a node is busy with.
func isProgress(event *suilv1.Event) bool {
	switch event.GetKind().(type) {
	case *suilv1.Event_NodeProgressed, *suilv1.Event_ResourceStarted, *suilv1.Event_ResourcePrinted,
		*suilv1.Event_ObservationDelayed, *suilv1.Event_ObservationFinished:
		return true
	}
	return false
}

func (s services) run(ctx context.Context, name string) (*suilv1.Run, error) {
	return store.Get(ctx, s.State, func(r store.Reader) (*suilv1.Run, error) { return history.Get(r, name) })
}
