package retention

import (
	"context"
	"errors"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// removeRuns removes the runs that ended before a time, and leaves their rows.
func removeRuns(ctx context.Context, s store.Store, before time.Time) error {
	for page := (store.Page[string]{After: ledgerrow.IDBound(before), Limit: batch}); ; {
		runs, err := store.Get(ctx, s, func(r store.Reader) ([]*storev1.Run, error) { return r.Runs("", page) })
		if err != nil || len(runs) == 0 {
			return err
		}
		var queue []removal
		for _, run := range runs {
			page.After = run.GetInfo().GetId()
			if ended := run.GetInfo().GetFinishedAt(); ended != nil && ended.AsTime().Before(before) {
				queue = append(queue, removal{run: page.After})
			}
		}
		for len(queue) > 0 {
			var rest []removal
			err := s.Update(ctx, func(tx store.Tx) (err error) {
				rest, err = removeSome(tx, queue)
				return err
			})
			if err != nil {
				return err
			}
			queue = rest
		}
	}
}

// removal is a run that is to go, and the position of the last node whose detail has gone.
type removal struct {
	run      string
	position int32
}

// removeSome does a batch of the work, and returns what is left of the queue.
func removeSome(tx Tx, queue []removal) ([]removal, error) {
	binding, err := bindingPlans(tx)
	for work := 0; err == nil && work < batch && len(queue) > 0; {
		next := queue[0]
		if queue = queue[1:]; binding[next.run] {
			continue
		}
		var done int
		var unfinished bool
		if done, unfinished, err = next.step(tx); unfinished {
			return append([]removal{next}, queue...), err
		}
		work += done
	}
	return queue, err
}

// bindingPlans returns the ids of the plans that running applies are bound by.
func bindingPlans(r store.RunReader) (map[string]bool, error) {
	active, err := r.ActiveRuns()
	plans := map[string]bool{}
	for _, progress := range active {
		run, err := r.BriefRun(progress.GetRunId())
		if err != nil {
			return nil, err
		}
		plans[run.GetInfo().GetPlanId()] = true
	}
	return plans, err
}

// step removes a batch of the run's detail and, with the last, the run. It returns how
// many records it dealt with.
func (r *removal) step(tx Tx) (work int, unfinished bool, _ error) {
	run, err := store.Optional(tx.Run(r.run))
	if run == nil {
		return 1, false, err
	}
	if !run.GetInfo().GetExpired() || run.GetApproved() {
		run.Approved = false // It can bind no further apply.
		if err := markExpired(tx, run); err != nil {
			return 0, false, err
		}
	}
	events, err := tx.DeleteEvents(r.run, batch)
	if err != nil || events == batch {
		return events, true, err
	}
	nodes, err := tx.RunNodes(r.run, store.Page[int32]{After: r.position, Limit: batch})
	for _, node := range nodes {
		r.position, err = node.GetPosition(), errors.Join(err, releaseDetail(tx, node), tx.PutRunNode(node))
	}
	if err != nil || len(nodes) == batch {
		return batch, true, err
	}
	return events + len(nodes) + 1, false, deleteRun(tx, run.GetInfo())
}
