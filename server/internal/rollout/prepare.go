package rollout

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// prepare is the first job of a run: it compiles every node, and only then lets
// any start. It keeps the catalogues of the first few, and forgets the others.
func (r *activeRun) prepare(ctx context.Context) {
	p := &preparation{run: r, journal: &journal{store: r.store, run: r.id, open: func(tx store.RunReader) (bool, error) {
		progress, err := tx.Progress(r.id)
		return !progress.GetPrepared() && !progress.GetOver(), err
	}}}
	err := problem.Contain(r.log, func() error { return p.compileAll(r.work) })
	r.retry(ctx, func() error {
		return p.journal.close(ctx, func(tx store.Tx) error { return p.finish(tx, err) })
	})
}

// preparation is the job of compiling a run.
type preparation struct {
	run     *activeRun
	journal *journal
	source  *source
	// nodes are in the run's order. Each gets the failure that it met, if any, and in a plan its changed settings.
	nodes    []*storev1.RunNode
	problems problem.List
	// narrowed is the run's new progress, if chooseOne has left it one node.
	narrowed *storev1.Progress
	// lookedUp is the facts that lookups read, if this run had to collect them.
	lookedUp     *store.Content
	alsoAffected []string
	// digests are those of the nodes' catalogues, in the same order.
	digests []string
	// difference is what checkHold found.
	difference string
}

func (p *preparation) compileAll(ctx context.Context) (err error) {
	if p.source, err = p.run.readSource(ctx); err != nil {
		return err
	}
	if p.nodes, err = store.Get(ctx, p.run.store, func(r store.Reader) ([]*storev1.RunNode, error) { return p.readNodes(r) }); err != nil {
		return err
	}
	if err := p.chooseOne(ctx); err != nil {
		return err
	}
	p.digests = make([]string, len(p.nodes))
	if !isAdHoc(p.source.record) && p.source.compiler.Site().LooksUpFacts() {
		if err := p.settleLookups(ctx); err != nil {
			return err
		}
	}
	if err := p.eachNode(ctx, p.compile); err != nil {
		return err
	}
	if err := p.compileHooks(ctx); err != nil {
		return err
	}
	if convergesNodes(p.source.record) && !p.source.applies() && !p.source.isScheduled() && p.problems.Err() == nil {
		if p.alsoAffected, err = p.findAlsoAffected(ctx); err != nil {
			return err
		}
		if err := p.compareSettings(ctx); err != nil {
			return err
		}
	}
	if p.difference != "" {
		p.source.record.Info.Mode = suilv1.RunMode_RUN_MODE_PLAN
	}
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	p.run.source = p.source
	return nil
}

// readNodes returns the run's nodes. One that the approved plan could not reach
// has nothing approved, so it is not dialled a second time.
func (p *preparation) readNodes(r history.Reader) ([]*storev1.RunNode, error) {
	nodes, err := history.Nodes(r, p.run.id)
	plan := p.source.record.GetInfo().GetPlanId()
	if err != nil || plan == "" {
		return nodes, err
	}
	for _, node := range nodes {
		planned, err := plannedRow(r, plan, node.GetNode())
		if err != nil {
			return nil, err
		}
		if failure := planned.GetFailure(); failure.GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE {
			failure.Message = "the approved plan could not reach it: " + failure.GetMessage()
			node.Failure = failure
		}
	}
	return nodes, nil
}

// eachNode runs step on the nodes that have not failed and are not for another machine.
// An error fails its node. An error in the site also rejects the run.
func (p *preparation) eachNode(ctx context.Context, step func(context.Context, *storev1.RunNode) error) error {
	var group errgroup.Group
	var overLimit atomic.Bool
	group.SetLimit(int(p.source.record.GetInfo().GetRollout().GetParallel()))
	for _, node := range p.nodes {
		if node.GetFailure() != nil || belongsElsewhere(p.source.record, node) || ctx.Err() != nil || overLimit.Load() {
			continue
		}
		group.Go(func() error {
			err := problem.Contain(p.run.log, func() error { return step(ctx, node) })
			if _, inSite := errors.AsType[*problem.Error](err); inSite {
				p.problems.AddFor(node.GetNode(), err)
				overLimit.CompareAndSwap(false, compile.OverLimit(err))
				node.Failure = route.Failure(suilv1.FailureReason_FAILURE_REASON_COMPILE, err)
			} else if unanswered, ok := errors.AsType[probeError](err); ok {
				node.Failure = connectFailure(ctx, unanswered)
			} else if _, refused := errors.AsType[converge.RefusalError](err); refused {
				node.Failure = route.Failure(suilv1.FailureReason_FAILURE_REASON_APPLY, err)
			} else if err != nil {
				node.Failure = route.Failure(suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, err)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), context.Cause(ctx))
}

// finish records how compiling went, and lets the run go on or ends it.
func (p *preparation) finish(tx store.Tx, cause error) error {
	progress, err := tx.Progress(p.run.id)
	if err != nil {
		return err
	}
	record, err := tx.Run(p.run.id)
	if err != nil {
		return err
	}
	if p.narrowed != nil {
		if progress, err = p.storeNarrowed(tx, record, progress); err != nil {
			return err
		}
	}
	record.Info.Problems = append(record.Info.Problems, p.problems.Problems()...)
	progress.Prepared = true
	if isOfHold(record) && progress.GetApply() {
		if err := p.recordCheck(tx, record, progress, cmp.Or(cause, p.problems.Err())); err != nil {
			return err
		}
	}
	switch {
	case cause != nil:
		pace.Stop(progress, suilv1.RunState_RUN_STATE_INTERRUPTED, route.Failure(0, cause).GetMessage())
	case p.problems.Err() != nil:
		err = p.reject(tx, record, progress)
	default:
		err = p.admit(tx, record, progress)
	}
	if err := errors.Join(err, tx.PutRun(record), tx.PutProgress(progress)); err != nil {
		return err
	}
	return advance(tx, p.run.id)
}

// reject ends the run, with a row for each node that did not compile.
func (p *preparation) reject(tx Tx, record *storev1.Run, progress *storev1.Progress) error {
	pace.Stop(progress, suilv1.RunState_RUN_STATE_REJECTED, "the site has errors, so no node was changed")
	for _, failed := range p.nodes {
		if failed.GetFailure().GetReason() != suilv1.FailureReason_FAILURE_REASON_COMPILE {
			continue
		}
		node, err := tx.RunNode(p.run.id, failed.GetNode())
		if err != nil {
			return err
		}
		progress.Counts.Pending--
		progress.Counts.Running++
		if err := startNode(tx, record, node); err != nil {
			return err
		}
		if err := finishNode(tx, progress, node, failedReport(node.GetNode(), failed.GetFailure())); err != nil {
			return err
		}
	}
	return nil
}

// admit stores what the nodes' jobs need, and announces the waves.
func (p *preparation) admit(tx Tx, record *storev1.Run, progress *storev1.Progress) error {
	var errs []error
	if p.lookedUp != nil {
		record.LookedUp = p.lookedUp.Sum
		errs = append(errs, p.lookedUp.Put(tx))
	}
	for _, node := range p.nodes {
		if node.GetFailure() != nil || node.GetSettings() != nil {
			errs = append(errs, tx.PutRunNode(node))
		}
	}
	order := names(p.nodes)
	if record.GetAutomatic() {
		nodes, err := p.chooseCanaries(tx, progress)
		order, errs = names(nodes), append(errs, err)
	}
	compiled := &suilv1.RunCompiled{Waves: pace.ApplyWaves(record.GetInfo().GetRollout(), order), AlsoAffected: p.alsoAffected}
	if !p.source.applies() {
		compiled.Waves, compiled.ApplyWaves = []*suilv1.Wave{{Nodes: order}}, compiled.GetWaves()
	}
	return errors.Join(append(errs, history.Publish(tx, p.run.id, &suilv1.Event{Kind: &suilv1.Event_RunCompiled{RunCompiled: compiled}}))...)
}
