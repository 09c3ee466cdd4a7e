package converge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

// runError is an error that ends a run, with the reason to report. Any other
// error that ends a run counts as an interruption.
type runError struct {
	error
	reason suilv1.FailureReason
}

func (e runError) Unwrap() error { return e.error }

// refused marks the error of a run that chose not to go on.
func refused(err error) error { return runError{err, suilv1.FailureReason_FAILURE_REASON_APPLY} }

// report sums up a run that ended with err.
func (r *run) report(ctx context.Context, err error) *suilv1.Report {
	r.resources.skipUndecided()
	report := &suilv1.Report{Failure: r.failure(ctx, err), OperationsSent: int32(r.operationsSent), Leftovers: r.departures.leftovers}
	for _, leftover := range report.GetLeftovers() {
		report.Unmanaged = append(report.Unmanaged, leftover.GetId())
	}
	if r.catalog != nil {
		report.CatalogDigest = r.catalog.Redacted.GetDigest()
	}
	switch {
	case report.GetFailure() != nil:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
	case r.resources.some(changed):
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
	case r.resources.some(wouldChange, knownAfterApply):
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP
	default:
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED
	}
	report = r.reporter.complete(report, r.resources)
	report.Binding = r.binding
	r.earlier.addTo(report)
	return report
}

// failure returns the most serious reason that the node did not converge, or nil.
func (r *run) failure(ctx context.Context, err error) *suilv1.Failure {
	const interrupted = suilv1.FailureReason_FAILURE_REASON_INTERRUPTED
	switch {
	case r.guard.lockout != nil:
		return r.guard.lockout
	case err != nil && ctx.Err() != nil:
		return &suilv1.Failure{Reason: interrupted, Message: "the run was stopped: " + context.Cause(ctx).Error()}
	case err != nil:
		known, _ := errors.AsType[runError](err)
		return &suilv1.Failure{Reason: cmp.Or(known.reason, interrupted), Message: err.Error(), Hint: fault.HintOf(err)}
	case r.resources.some(failed):
		return resourceFailure(r.resources.with(failed))
	case r.resources.some(skipped, reverted):
		return &suilv1.Failure{Reason: interrupted, Message: "the executor was told to stop, and skipped the operations that were left"}
	}
	return nil
}

// resourceFailure describes the first of the failures. One that only
// verification found may be the result of any other, so it is the last choice.
func resourceFailure(failures resources) *suilv1.Failure {
	res := failures[max(0, slices.IndexFunc(failures, func(res *resource) bool { return !res.unverified }))]
	f := &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY, Message: res.id.String() + ": " + res.message}
	if res.unverified {
		f.Reason = suilv1.FailureReason_FAILURE_REASON_VERIFY
	} else if kind.IsCheck(res.Desired) {
		f.Reason = suilv1.FailureReason_FAILURE_REASON_CHECK
	}
	return f
}
