package ledger

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
)

// Span is a request that covers some machines since some time.
type Span interface {
	GetTargets() *suilv1.Selector
	GetSince() *timestamppb.Timestamp
}

// DriftQuery is a Span that may name a resource.
type DriftQuery interface {
	Span
	GetResource() string
}

// Drift lists the runs that met drift, last started first. The key is a row's id.
func Drift(ctx context.Context, s store.Store, library *revision.Library, req DriftQuery, page store.Page[string]) ([]*suilv1.Drift, error) {
	found, err := search{req, page, true, func(c *suilv1.RunChanges) bool {
		return c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED && (req.GetResource() == "" || len(driftedAs(req.GetResource(), c)) > 0)
	}}.run(ctx, s, library)
	drift := make([]*suilv1.Drift, len(found))
	for i, c := range found {
		drift[i] = &suilv1.Drift{Kind: c.GetDrift(), Run: c.GetRun(), Resources: Drifted(c)}
	}
	return drift, err
}

// driftedAs returns the resources that had drifted in a run, and that a pattern stands for. An empty one stands for all.
func driftedAs(pattern string, c *suilv1.RunChanges) []*suilv1.ResourceChange {
	if c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED {
		return nil
	}
	return slices.DeleteFunc(Drifted(c), func(change *suilv1.ResourceChange) bool {
		return pattern != "" && !namesResource(pattern, change.GetId(), change.GetPath())
	})
}

// History lists the real runs that changed a resource or failed on it, as Drift does.
func History(ctx context.Context, s store.Store, library *revision.Library, req *suilv1.ListResourceHistoryRequest, page store.Page[string]) ([]*suilv1.RunChanges, error) {
	if req.GetResource() == "" {
		return nil, fault.Invalid.Errorf("no resource is named")
	}
	return search{req, page, false, func(c *suilv1.RunChanges) bool {
		c.Resources = slices.DeleteFunc(c.GetResources(), func(change *suilv1.ResourceChange) bool {
			return !namesResource(req.GetResource(), change.GetId(), change.GetPath())
		})
		return len(c.GetResources()) > 0 && !c.GetRun().GetNoop()
	}}.run(ctx, s, library)
}

// search reads the runs that changed something, through the narrowest index.
type search struct {
	Span
	page  store.Page[string]
	drift bool
	keep  func(*suilv1.RunChanges) bool
}

func (q search) run(ctx context.Context, s store.Store, library *revision.Library) (_ []*suilv1.RunChanges, err error) {
	var dir directory
	if narrows(q.GetTargets()) {
		if dir, err = openDirectory(ctx, library, q.page); err != nil {
			return nil, err
		}
	}
	return store.Get(ctx, s, func(r store.Reader) ([]*suilv1.RunChanges, error) { return q.read(ctx, r, dir) })
}

func (q search) read(ctx context.Context, r reader, dir directory) (found []*suilv1.RunChanges, err error) {
	index := store.ChangeQuery{Drift: q.drift, After: q.page.After}
	wanted := map[string]bool{}
	if narrows(q.GetTargets()) {
		if err := dir.check(r, q.GetTargets()); err != nil {
			return nil, err
		}
		for machines, err := range dir.known(r, q.GetTargets(), "") {
			if err != nil {
				return nil, err
			}
			for _, m := range machines {
				wanted[m.Name], index.Node = true, m.Name
			}
		}
		if len(wanted) > 1 {
			index.Node = ""
		}
	}
	for c, err := range r.Changes(index) {
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil || len(found) == q.page.Limit || c.GetRun().GetStartedAt().AsTime().Before(q.GetSince().AsTime()) {
			break
		}
		if (len(wanted) == 0 || wanted[c.GetRun().GetNode()]) && q.keep(c) {
			found = append(found, c)
		}
	}
	return found, ctx.Err()
}
