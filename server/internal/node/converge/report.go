package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// failure is an error that knows its class. Any other error that ends a run
// has interrupted it.
type failure struct {
	reason suilv1.FailureReason
	cause  error
	hint   string
}

func (f *failure) Error() string { return f.cause.Error() }

// refused is the failure of a run that chose not to go on.
func refused(cause error, hint string) error {
	return &failure{reason: suilv1.FailureReason_FAILURE_REASON_APPLY, cause: cause, hint: hint}
}

func firstError(errs ...error) error { return cmp.Or(errs...) }

// report sums up a run that ended with err.
func (r *run) report(ctx context.Context, err error) *suilv1.Report {
	report := &suilv1.Report{
		Node:           r.Node,
		Failure:        r.failure(ctx, err),
		Resources:      r.results,
		OperationsSent: int32(r.operationsSent),
		Warnings:       append(r.warnings, r.quietNotes()...),
	}
	for _, res := range r.resources {
		if r.results.is(res.index, undecided) {
			r.results.skip(res, notTried)
		}
	}
	if r.catalog != nil {
		report.CatalogDigest, report.Unmanaged = r.catalog.Redacted.GetDigest(), r.unmanaged()
	}

	switch {
	case report.GetFailure() != nil:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
	case r.some(changed):
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
	case r.some(wouldChange, knownAfterApply):
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP
	default:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED
	}
	return report
}

// quietNotes returns the notes of the resources that matched, which no event carries.
func (r *run) quietNotes() []string {
	var notes []string
	for _, res := range r.resources {
		if r.results.is(res.index, unchanged) {
			for _, note := range r.results[res.index].GetNotes() {
				notes = append(notes, res.id.String()+": "+note)
			}
		}
	}
	return notes
}

func (r *run) some(outcomes ...suilv1.Outcome) bool {
	return slices.ContainsFunc(r.resources, func(res *resource) bool { return r.results.is(res.index, outcomes...) })
}

// failure returns the gravest reason that the node did not converge, if any.
func (r *run) failure(ctx context.Context, err error) *suilv1.Failure {
	interrupted := suilv1.FailureReason_FAILURE_REASON_INTERRUPTED
	known, isKnown := errors.AsType[*failure](err)
	switch {
	case r.lockout != nil:
		cause, _, _ := strings.Cut(r.lockout.Error(), "\n") // Its hint is about a login that never worked.
		return &suilv1.Failure{
			Reason:  suilv1.FailureReason_FAILURE_REASON_REVERTED,
			Message: r.clean("the node undid its guarded changes, because " + cause),
			Hint:    "the site must leave Suil's own login and its sudo rights working",
		}
	case err != nil && ctx.Err() != nil:
		return &suilv1.Failure{Reason: interrupted, Message: r.clean("the run was stopped: " + context.Cause(ctx).Error())}
	case isKnown:
		return &suilv1.Failure{Reason: known.reason, Message: r.clean(known.Error()), Hint: cmp.Or(known.hint, r.clean(fault.HintOf(known.cause)))}
	case err != nil:
		return &suilv1.Failure{Reason: interrupted, Message: r.clean(err.Error()), Hint: r.clean(fault.HintOf(err))}
	}
	if f := r.resourceFailure(); f != nil || !r.some(skipped, reverted) {
		return f
	}
	return &suilv1.Failure{Reason: interrupted, Message: "the executor was told to stop, and skipped the operations that were left"}
}

// resourceFailure returns the first failure of a resource. One that only
// verification found may be the result of any other, so it comes last.
func (r *run) resourceFailure() *suilv1.Failure {
	var found *suilv1.Failure
	for _, res := range r.resources {
		if !r.results.is(res.index, failed) {
			continue
		}
		f := &suilv1.Failure{
			Reason:  suilv1.FailureReason_FAILURE_REASON_APPLY,
			Message: fmt.Sprintf("%s: %s", res.id, r.results[res.index].GetMessage()),
		}
		if res.id.Kind == "check" {
			f.Reason = suilv1.FailureReason_FAILURE_REASON_CHECK
		}
		if !res.unverified {
			return f
		}
		f.Reason = suilv1.FailureReason_FAILURE_REASON_VERIFY
		found = cmp.Or(found, f)
	}
	return found
}

func (r *run) emit(event *suilv1.Event) {
	if r.Emit != nil {
		event.Node = r.Node
		r.Emit(event)
	}
}

func (r *run) enter(phase suilv1.Phase) {
	if phase != r.phase {
		r.phase = phase
		r.emit(&suilv1.Event{Kind: &suilv1.Event_NodeProgressed{NodeProgressed: &suilv1.NodeProgressed{Phase: phase}}})
	}
}

// announce emits the resources' results, but for those that matched. A check
// that passed is announced, since its start was.
func (r *run) announce(resources ...*resource) {
	for _, res := range resources {
		if result := r.results[res.index]; result.GetOutcome() != unchanged || result.GetDuration() != nil {
			finished := &suilv1.ResourceFinished{Result: proto.CloneOf(result)}
			r.emit(&suilv1.Event{Kind: &suilv1.Event_ResourceFinished{ResourceFinished: finished}})
		}
	}
}
