package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/environment"
)

func (s services) ListEnvironments(ctx context.Context, _ *suilv1.ListEnvironmentsRequest) (*suilv1.ListEnvironmentsResponse, error) {
	all, err := environment.List(ctx, s.State, s.Library)
	return &suilv1.ListEnvironmentsResponse{Environments: all}, err
}

func (s services) ListApprovals(ctx context.Context, req *suilv1.ListApprovalsRequest) (*suilv1.ListApprovalsResponse, error) {
	plans, next, err := pagedRecords(ctx, s.State, req, (*suilv1.Run).GetId, rollout.Waiting)
	return &suilv1.ListApprovalsResponse{Plans: plans, NextPageToken: next}, err
}

func (s services) ApprovePlan(ctx context.Context, req *suilv1.ApprovePlanRequest) (*suilv1.ApprovePlanResponse, error) {
	plan, err := s.Engine.Approve(ctx, requester(ctx), req.GetRunId(), req.GetComment())
	return &suilv1.ApprovePlanResponse{Plan: plan}, err
}

func (s services) RejectPlan(ctx context.Context, req *suilv1.RejectPlanRequest) (*suilv1.RejectPlanResponse, error) {
	plan, err := s.Engine.Reject(ctx, requester(ctx), req.GetRunId(), req.GetComment())
	return &suilv1.RejectPlanResponse{Plan: plan}, err
}
