package converge

import (
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

// approval holds an apply to the node's report in an approved plan. Without a
// plan it allows everything.
type approval struct{ plan *suilv1.Report }

func planAgain(format string, args ...any) error {
	return refused(fault.Errorf(format, args...).Hint("plan again, and apply the new plan"))
}

// checkCatalog refuses resources other than the plan's. The other methods rely on it.
func (a approval) checkCatalog(digest string, all resources) error {
	same := func(approved *suilv1.ResourceResult, res *resource) bool {
		return kind.IDOf(approved.GetId()) == res.id
	}
	switch {
	case a.plan == nil:
	case len(a.plan.GetResources()) == 0 && len(all) > 0, a.plan.GetCatalogDigest() == "":
		return planAgain("the approved plan did not get as far as this node's resources")
	case a.plan.GetCatalogDigest() != digest:
		return planAgain("the catalogue is not the one that the approved plan was made for")
	case !slices.EqualFunc(a.plan.GetResources(), all, same):
		return planAgain("another apply has changed what there is to take back since the approved plan")
	}
	return nil
}

// checkForecast refuses a change that the plan neither showed nor marked as known
// after apply. The plan is redacted, so it is compared with redacted changes.
func (a approval) checkForecast(all resources, reporter *reporter) error {
	for i, approved := range a.plan.GetResources() {
		if !all[i].is(wouldChange) || approved.GetOutcome() == knownAfterApply {
			continue
		}
		unseen := func(c *suilv1.Change) bool { return !shows(approved, c) }
		if approved.GetOutcome() != wouldChange || slices.ContainsFunc(reporter.result(all[i]).GetChanges(), unseen) {
			return planAgain("%s now needs a change that the approved plan did not show", all[i].id)
		}
	}
	return nil
}

func shows(result *suilv1.ResourceResult, change *suilv1.Change) bool {
	return slices.ContainsFunc(result.GetChanges(), func(shown *suilv1.Change) bool {
		return shown.GetAttribute() == change.GetAttribute() && shown.GetBefore() == change.GetBefore() && shown.GetAfter() == change.GetAfter()
	})
}

// allowsChange catches what no forecast could: drift that arrives during the run.
func (a approval) allowsChange(res *resource) bool {
	return a.plan == nil || slices.Contains([]suilv1.Outcome{wouldChange, knownAfterApply}, a.plan.GetResources()[res.index].GetOutcome())
}
