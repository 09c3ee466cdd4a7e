// Package ledgerrow defines what a valid ledger row is. The ledger has one row for
// each run of any tool on each machine. Every store checks its rows with this package.
package ledgerrow

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
)

// ErrInvalid marks a row that breaks a rule.
var ErrInvalid = errors.New("invalid ledger row")

// Validate checks a row against every rule, and names the first that it breaks.
func Validate(row *suilv1.ConvergenceRun) error {
	for _, check := range []func(*suilv1.ConvergenceRun) error{checkIdentity, checkTimes, checkStatus, checkCounts} {
		if err := check(row); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	return nil
}

// ValidateEdit checks that a stored row may be replaced by another of its id.
func ValidateEdit(stored, row *suilv1.ConvergenceRun) error {
	if stored.GetFinishedAt() != nil {
		return fmt.Errorf("%w: %s has finished, and is never edited", ErrInvalid, row.GetId())
	}
	if stored.GetResourceId() != row.GetResourceId() || stored.GetExternalRef() != row.GetExternalRef() ||
		!proto.Equal(stored.GetStartedAt(), row.GetStartedAt()) {
		return fmt.Errorf("%w: the machine, job and start of %s cannot change", ErrInvalid, row.GetId())
	}
	return nil
}

func checkIdentity(row *suilv1.ConvergenceRun) error {
	id, err := uuid.Parse(row.GetId())
	switch {
	case err != nil || id.Version() != 7:
		return fmt.Errorf("id %q is not a UUIDv7", row.GetId())
	case uuid.Validate(row.GetAccountId()) != nil:
		return fmt.Errorf("account_id %q is not a UUID", row.GetAccountId())
	case uuid.Validate(row.GetResourceId()) != nil:
		return fmt.Errorf("resource_id %q is not a UUID", row.GetResourceId())
	case enumword.Of(row.GetTool()) == "":
		return errors.New("the tool is missing or unknown")
	case enumword.Of(row.GetTrigger()) == "":
		return errors.New("the trigger is missing or unknown")
	case row.GetConfigRevision() == "":
		return errors.New("config_revision is empty")
	}
	return ValidateActor(row.GetTriggeredBy())
}

func checkTimes(row *suilv1.ConvergenceRun) error {
	started, finished := row.GetStartedAt(), row.GetFinishedAt()
	switch {
	case !started.IsValid():
		return errors.New("started_at is missing or out of range")
	case finished == nil:
		return nil
	case !finished.IsValid():
		return errors.New("finished_at is out of range")
	case finished.AsTime().Before(started.AsTime()):
		return errors.New("it finishes before it starts")
	}
	return nil
}

func checkStatus(row *suilv1.ConvergenceRun) error {
	status := row.GetStatus()
	switch {
	case suilv1.ConvergenceStatus_name[int32(status)] == "":
		return errors.New("the status is unknown")
	case (row.GetFinishedAt() == nil) != (status == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNSPECIFIED):
		return errors.New("finished_at and status must be set together")
	case row.GetNoop() && status == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED:
		return errors.New(`a dry run is never "changed"`)
	case !row.GetNoop() && status == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP:
		return errors.New(`only a dry run is "noop"`)
	case row.GetFailure() != nil && status != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED:
		return errors.New("only a failed run has a failure")
	}
	return nil
}

func checkCounts(row *suilv1.ConvergenceRun) error {
	total, changed, failed := row.GetResourcesTotal(), row.GetResourcesChanged(), row.GetResourcesFailed()
	switch {
	case min(total, changed, failed) < 0:
		return errors.New("a count is negative")
	case row.ResourcesTotal != nil && int64(changed)+int64(failed) > int64(total):
		return fmt.Errorf("%d changed and %d failed resources are more than the total of %d", changed, failed, total)
	}
	return nil
}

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
		case suilv1.Outcome_OUTCOME_CHANGED, suilv1.Outcome_OUTCOME_WOULD_CHANGE, suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
			changed++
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

// ForgetTimes removes a report's durations and its list of what was slow, so that two runs with the same results have equal reports.
func ForgetTimes(report *suilv1.Report) {
	for _, result := range report.GetResources() {
		result.Duration = nil
	}
	if report != nil {
		report.SlowObservations = nil
	}
}

// Reached reports whether a run got as far as observing its machine.
func Reached(row *suilv1.ConvergenceRun) bool {
	reason := row.GetFailure().GetReason()
	return reason != suilv1.FailureReason_FAILURE_REASON_UNREACHABLE && reason != suilv1.FailureReason_FAILURE_REASON_COMPILE
}
