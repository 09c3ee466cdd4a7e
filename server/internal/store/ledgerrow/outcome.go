package ledgerrow

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Finish completes the row of one of Suil's own runs from the node's report.
func Finish(row *suilv1.ConvergenceRun, report *suilv1.Report, now time.Time) {
	row.Status, row.Failure = report.GetStatus(), report.GetFailure()
	row.FinishedAt = timestamppb.New(now)
	if now.Before(row.GetStartedAt().AsTime()) {
		row.FinishedAt = row.GetStartedAt() // The clock was set back.
	}
	if report.GetCatalogDigest() != "" {
		row.ConfigRevision = report.GetCatalogDigest()
	}
	if report.GetFailure() != nil && len(report.GetResources()) == 0 {
		return // The run failed before it reached any resource, so the counts are unknown.
	}
	var changed, failed int32
	for _, result := range report.GetResources() {
		switch result.GetOutcome() {
		case suilv1.Outcome_OUTCOME_CHANGED, suilv1.Outcome_OUTCOME_WOULD_CHANGE:
			changed++
		case suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
			if result.GetId().GetKind() != "check" { // It changes nothing, however it ends.
				changed++
			}
		case suilv1.Outcome_OUTCOME_FAILED, suilv1.Outcome_OUTCOME_REVERTED, suilv1.Outcome_OUTCOME_UNKNOWN:
			failed++
		}
	}
	row.ResourcesTotal = new(int32(len(report.GetResources())))
	row.ResourcesChanged, row.ResourcesFailed = &changed, &failed
}

// MayHaveChanged reports whether a row's run changed its machine, or may have before it failed.
func MayHaveChanged(row *suilv1.ConvergenceRun) bool {
	reason := row.GetFailure().GetReason()
	return !row.GetNoop() && (row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED || row.GetResourcesChanged() > 0 ||
		reason == suilv1.FailureReason_FAILURE_REASON_VERIFY || reason == suilv1.FailureReason_FAILURE_REASON_REVERTED ||
		reason == suilv1.FailureReason_FAILURE_REASON_UNKNOWN ||
		reason == suilv1.FailureReason_FAILURE_REASON_INTERRUPTED)
}

// Reached reports whether a run got as far as observing its machine.
func Reached(row *suilv1.ConvergenceRun) bool {
	reason := row.GetFailure().GetReason()
	return reason != suilv1.FailureReason_FAILURE_REASON_UNREACHABLE && reason != suilv1.FailureReason_FAILURE_REASON_COMPILE
}

// ForgetTimes removes a report's durations and its list of what was slow, so that two runs with the same results have equal reports.
func ForgetTimes(report *suilv1.Report) {
	for _, result := range report.GetResources() {
		result.Duration = nil
	}
	if report != nil {
		report.SlowObservations = nil
	}
}
