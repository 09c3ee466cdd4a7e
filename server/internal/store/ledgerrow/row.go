// Package ledgerrow defines what a valid ledger row is. The ledger has one row for
// each run of any tool on each machine. Every store checks its rows with this package.
// It also makes their ids (identity.go), and says how their runs ended (outcome.go).
package ledgerrow

import (
	"errors"
	"fmt"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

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
