package rollout

import (
	"context"
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/node/adhoc"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
)

// catalogSource makes a node's catalogue. Each sort of run has one.
type catalogSource interface {
	// catalog fails with errNeedsNode if it needs facts or probes, and these are nil.
	catalog(ctx context.Context, t *target, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error)
}

// catalogsOf returns where the catalogues of a run come from.
func (e *Engine) catalogsOf(ctx context.Context, s *source) (catalogSource, error) {
	switch sort := s.record.GetSort().(type) {
	case *storev1.Run_Task:
		call, err := e.openCall(ctx, sort.Task)
		if err != nil {
			return nil, err
		}
		task, err := s.compiler.ReadCall(call)
		return programs{task}, err
	case *storev1.Run_Command:
		return adHoc{adhoc.Command{Call: sort.Command}}, nil
	case *storev1.Run_Fetch:
		return adHoc{adhoc.Fetch{Call: sort.Fetch}}, nil
	}
	return programs{}, nil // A hold is the site's too, at the revision that the run names.
}

func siteSort() *storev1.Run_Site { return &storev1.Run_Site{Site: &storev1.SiteRun{}} }

// convergesNodes reports whether a run's catalogues are its nodes' desired state. Any other
// run leaves their holds, and their place among rollouts, as they are.
func convergesNodes(record *storev1.Run) bool {
	return record.GetTask() == nil && !isAdHoc(record)
}

// isAdHoc reports whether a run needs nothing of the site but the way to its nodes.
func isAdHoc(record *storev1.Run) bool {
	return record.GetCommand() != nil || record.GetFetch() != nil
}

func isOfHold(record *storev1.Run) bool { return record.GetHold() != nil }

// taskTarget returns any node of a source, ready to be reached and compiled, whose catalogue is
// a task's. Converging that needs [converge.Overlook], and must not touch the node's hold.
func (r *activeRun) taskTarget(ctx context.Context, s *source, name string, task *compile.Task, j *journal) (*target, error) {
	t, err := r.target(ctx, s, name, j)
	if err != nil {
		return nil, err
	}
	t.catalogs, t.modules = programs{task}, nil
	if isLocal(t.node) && !mayRunHere(s.record, name, pace.Named(s.record.GetInfo())[name]) {
		t.route = refusing(errors.New(route.HowToName("apply", name)))
	}
	return t, nil
}
