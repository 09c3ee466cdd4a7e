package api

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListMachines(ctx context.Context, req *suilv1.ListMachinesRequest) (*suilv1.ListMachinesResponse, error) {
	if c := req.GetCondition(); c != suilv1.MachineCondition_MACHINE_CONDITION_UNSPECIFIED && !slices.Contains(condition.All(), c) {
		return nil, fault.Invalid.Errorf("there is no condition %d", c)
	}
	p, err := store.Get(ctx, s.State, store.Reader.Policy)
	if name := req.GetEnvironment(); name != "" && err == nil {
		_, err = policy.Find(p, name)
	}
	if err != nil {
		return nil, err
	}
	q := ledger.Question{Now: time.Now(), Request: req, Environments: func(labels ...map[string]string) []string {
		return policy.Of(p, labels...).Names()
	}}
	if req.GetWithCounts() {
		return s.countMachines(ctx, q)
	}
	machines, next, err := paged(req, (*suilv1.Machine).GetName, func(page store.Page[string]) ([]*suilv1.Machine, error) {
		q.Page = page
		return ledger.Machines(ctx, s.State, s.Library, q)
	})
	return &suilv1.ListMachinesResponse{Machines: machines, NextPageToken: next}, err
}

// countMachines takes the counts and the page from one reading, so that they agree.
func (s services) countMachines(ctx context.Context, q ledger.Question) (*suilv1.ListMachinesResponse, error) {
	req := q.Request
	q.Request = proto.CloneOf(req)
	q.Request.Condition = suilv1.MachineCondition_MACHINE_CONDITION_UNSPECIFIED
	all, err := ledger.Machines(ctx, s.State, s.Library, q)
	if err != nil {
		return nil, err
	}
	response := &suilv1.ListMachinesResponse{Counts: condition.Count(all)}
	all = slices.DeleteFunc(all, func(m *suilv1.Machine) bool { return !condition.Holds(req.GetCondition(), m) })
	response.Machines, response.NextPageToken, err = pagedSlice(req, (*suilv1.Machine).GetName, all)
	return response, err
}

func (s services) ListDriftingResources(ctx context.Context, req *suilv1.ListDriftingResourcesRequest) (*suilv1.ListDriftingResourcesResponse, error) {
	all, err := ledger.Drifting(ctx, s.State, s.Library, req)
	if err != nil {
		return nil, err
	}
	resources, next, err := pagedSlice(req, ledger.DriftingKey, all)
	return &suilv1.ListDriftingResourcesResponse{Resources: resources, NextPageToken: next}, err
}

func (s services) GetActivity(ctx context.Context, req *suilv1.GetActivityRequest) (*suilv1.GetActivityResponse, error) {
	since := time.Now().Add(-24 * time.Hour)
	if req.GetSince() != nil {
		since = req.GetSince().AsTime()
	}
	hours, err := store.Get(ctx, s.State, func(r store.Reader) ([]*suilv1.Activity, error) { return r.ActivitySince(since.Truncate(time.Hour)) })
	return &suilv1.GetActivityResponse{Hours: hours}, err
}
