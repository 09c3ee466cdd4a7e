// Package converge brings one node to the state that its catalogue describes.
// It owns order, refreshes, guarding and failure. It names no kind of resource:
// what it needs to know of one, it asks package kind.
//
// This file is the whole run. It is built from these parts:
//
//   - observer asks the node questions, and caches the answers.
//   - planner turns the answers into a forecast, or into the next stage. It does no I/O.
//   - approval holds an apply to the state that its plan saw.
//   - departures adds the removals of what has left the catalogue, and lists what stays.
//   - tracker sends a stage's operations, and records how they ended.
//   - guard keeps or undoes the changes that could lock Suil out.
//   - boot says whether the node may be rebooted, and reboot.go sees it through.
//   - image leaves out what needs a running system, if the node is an image that is being built.
//   - hooks.go lets the caller act before the first change, and after the last.
//   - record stores what the node's next run must know.
//   - reporter redacts all text on its way out.
package converge

import (
	"cmp"
	"context"
	"errors"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// Plan reports what Apply would change. It changes nothing.
func Plan(ctx context.Context, job Job) *suilv1.Report {
	return execute(ctx, job, true, (*run).plan)
}

// Apply changes the node. When ctx ends, the current operation finishes and no more start.
func Apply(ctx context.Context, job Job) *suilv1.Report {
	return execute(ctx, job, false, (*run).apply)
}

func (r *run) plan(ctx context.Context) error {
	if err := r.collect(ctx); err != nil {
		return err
	}
	err := untilCurrent(ctx, r.planCatalog)
	if r.binding == nil { // There is no forecast.
		return err
	}
	err = cmp.Or(err, r.runTrials(ctx), r.preview(ctx), r.markTakeovers(ctx), r.hookPlan(ctx))
	r.postponeChecks()
	r.reporter.finished(r.resources.where(func(res *resource) bool { return res.took == nil })...) // The checks that ran have been reported.
	return err
}

// planCatalog works out what would change, and binds the plan to the state that it saw.
func (r *run) planCatalog(ctx context.Context) error {
	if err := r.forecast(ctx); err != nil {
		return err
	}
	r.binding = r.approval.binding(r.resources)
	r.binding.Modules = r.approval.moduleDigests(r.catalog.Redacted)
	return r.trySettledChecks(ctx)
}

// apply returns only the errors that end the whole run. When one resource
// fails, its result says so and the others go on.
func (r *run) apply(ctx context.Context) error {
	if err := r.collect(ctx); err != nil {
		return err
	}
	for {
		err := untilCurrent(ctx, r.applyCatalog)
		if r.bindResumption(ctx); err != nil {
			return err
		}
		if more, err := r.recompile(ctx); err != nil {
			return err
		} else if !more {
			break
		}
	}
	if err := r.checkStaysUp(ctx); err != nil {
		return err
	}
	r.hookEnd(ctx)
	return nil
}

// applyCatalog changes the node to match the current catalogue, and verifies that it does.
func (r *run) applyCatalog(ctx context.Context) error {
	if err := r.forecast(ctx); err != nil {
		return err
	}
	err := cmp.Or(r.approval.checkForecast(r.resources), r.checkSideEffects(ctx))
	changes := r.callsForHooks()
	r.resources.reset()
	if err == nil && changes {
		err = r.hookApply(ctx)
	}
	if err != nil {
		return err
	}

	var ahead lookahead
	for err == nil && r.resources.some(undecided) {
		err = r.applyStage(ctx, &ahead)
	}
	if errors.Is(err, errOvertaken) {
		return err
	}

	// However far the stages got, the node must stay reachable, and no refresh may be lost.
	always := context.WithoutCancel(ctx)
	r.resources.skipUndecided()
	if err := cmp.Or(err, r.guard.finish(always, func() { r.observeAhead(ctx) }), r.record.save(always, r.resources)); err != nil {
		return err
	}
	if err := r.verify(ctx); err != nil {
		return err
	}
	return r.review(ctx)
}

// applyStage observes the node, and applies resources for as long as that observation holds.
func (r *run) applyStage(ctx context.Context, ahead *lookahead) error {
	window := ahead.window(r.resources, r.observer.seen)
	if err := cmp.Or(context.Cause(ctx), r.observeWindow(ctx, window)); err != nil {
		return err
	}
	stage := r.planner.nextStage(r.resources, window, func(res *resource, diff kind.Diff) error {
		return r.clearToSend(ctx, res, diff)
	})
	ahead.passed(stage)
	r.reporter.finished(stage.resources.with(failed, skipped)...)
	if len(stage.steps) == 0 {
		return nil
	}
	if stage.reboots() {
		return r.reboot(ctx, stage)
	}
	if err := r.send(ctx, stage); err != nil {
		return err
	}
	if err := cmp.Or(r.guard.settle(context.WithoutCancel(ctx)), context.Cause(ctx)); err != nil {
		return err
	}
	if err := r.noticeWaits(ctx, stage); err != nil {
		return err
	}
	return r.reopen(ctx, stage)
}
