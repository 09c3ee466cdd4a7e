package api

import (
	"context"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// requester returns the current call's token as the engine knows it.
func requester(ctx context.Context) policy.Caller {
	token := callerOf(ctx)
	person, _ := store.SplitActor(token.GetActor())
	return policy.Caller{Actor: token.GetActor(), Person: person, Scope: token.GetEnvironments(), Admin: token.GetRole() == admin}
}

func (s services) StartRun(ctx context.Context, req *suilv1.StartRunRequest) (*suilv1.StartRunResponse, error) {
	if err := requireFor(callerOf(ctx), req.GetMode()); err != nil {
		return nil, err
	}
	run, err := s.Engine.Start(ctx, requester(ctx), req)
	return &suilv1.StartRunResponse{Run: run}, err
}

func (s services) ResumeRun(ctx context.Context, req *suilv1.ResumeRunRequest) (*suilv1.ResumeRunResponse, error) {
	// The engine checks this too, but a planner must not first be told that an operator would do.
	if refusal := require(callerOf(ctx), admin); refusal != nil {
		if first, err := s.run(ctx, req.GetRunId()); err == nil && (first.GetCommand() != nil || first.GetFetch() != nil) {
			return nil, refusal
		}
	}
	if err := requireFor(callerOf(ctx), req.GetMode()); err != nil {
		return nil, err
	}
	run, err := s.Engine.Resume(ctx, requester(ctx), req)
	return &suilv1.ResumeRunResponse{Run: run}, err
}

func (s services) CancelRun(ctx context.Context, req *suilv1.CancelRunRequest) (*suilv1.CancelRunResponse, error) {
	run, err := s.run(ctx, req.GetRunId())
	if err != nil {
		return nil, err
	}
	if err := requireFor(callerOf(ctx), run.GetMode()); err != nil {
		return nil, err
	}
	run, err = s.Engine.Cancel(ctx, requester(ctx), run.GetId())
	return &suilv1.CancelRunResponse{Run: run}, err
}

func (s services) WatchRun(req *suilv1.WatchRunRequest, stream grpc.ServerStreamingServer[suilv1.WatchRunResponse]) error {
	if req.GetAfterSequence() < 0 {
		return fault.Invalid.Errorf("after_sequence is negative")
	}
	ctx := stream.Context()
	if err := mayShowSensitive(ctx, req.GetShowSensitive()); err != nil {
		return err
	}
	return s.Engine.Watch(ctx, req.GetRunId(), req.GetAfterSequence(), func(event *suilv1.Event) error {
		if err := s.unseal(ctx, req.GetShowSensitive(), event.GetResourceFinished().GetResult()); err != nil {
			return err
		}
		return stream.Send(&suilv1.WatchRunResponse{Event: event})
	})
}

func (s services) run(ctx context.Context, name string) (*suilv1.Run, error) {
	return store.Get(ctx, s.State, func(r store.Reader) (*suilv1.Run, error) { return history.Get(r, name) })
}
