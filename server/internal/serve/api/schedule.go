package api

import (
	"context"
	"fmt"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/store"
)

func (s services) PauseNodes(ctx context.Context, req *suilv1.PauseNodesRequest) (*suilv1.PauseNodesResponse, error) {
	pauses, err := s.Scheduler.Pause(ctx, callerOf(ctx).GetActor(), req)
	return &suilv1.PauseNodesResponse{Pauses: pauses}, err
}

func (s services) UnpauseNodes(ctx context.Context, req *suilv1.UnpauseNodesRequest) (*suilv1.UnpauseNodesResponse, error) {
	pauses, err := s.Scheduler.Unpause(ctx, callerOf(ctx).GetActor(), req.GetTargets())
	return &suilv1.UnpauseNodesResponse{Pauses: pauses}, err
}

func (s services) ListPauses(ctx context.Context, req *suilv1.ListPausesRequest) (*suilv1.ListPausesResponse, error) {
	all, err := store.Get(ctx, s.State, func(r store.Reader) ([]*suilv1.Pause, error) { return schedule.Pauses(r) })
	if err != nil {
		return nil, err
	}
	if node := req.GetNode(); node != "" {
		all = slices.DeleteFunc(all, func(p *suilv1.Pause) bool { return p.GetNode() != node })
	}
	pauses, next, err := pagedSlice(req, pauseKey, all)
	return &suilv1.ListPausesResponse{Pauses: pauses, NextPageToken: next}, err
}

func (s services) ConvergeNode(ctx context.Context, req *suilv1.ConvergeNodeRequest) (*suilv1.ConvergeNodeResponse, error) {
	if s.Library.Live() {
		return nil, fault.Precondition.Errorf("only suild keeps a schedule")
	}
	run, err := s.Scheduler.Converge(ctx, requester(ctx), req.GetNode())
	return &suilv1.ConvergeNodeResponse{Run: run}, err
}

func pauseKey(pause *suilv1.Pause) string {
	return fmt.Sprintf("%s %020d", pause.GetNode(), pause.GetPausedAt().AsTime().UnixNano())
}
