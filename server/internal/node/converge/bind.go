package converge

import (
	"errors"
	"fmt"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const planAgain = "plan again, and apply the new plan"

// bindCatalog refuses a catalogue other than the one that was approved.
func (r *run) bindCatalog() error {
	switch {
	case r.Approved == nil:
	case len(r.Approved.GetResources()) == 0 && len(r.resources) > 0, r.Approved.GetCatalogDigest() == "":
		return refused(errors.New("the approved plan did not get as far as this node's resources"), planAgain)
	case r.Approved.GetCatalogDigest() != r.catalog.Redacted.GetDigest():
		return refused(errors.New("the catalogue is not the one that the approved plan was made for"), planAgain)
	case !slices.EqualFunc(r.Approved.GetResources(), r.resources, isResultOf):
		return refused(errors.New("another apply has changed what there is to take back since the approved plan"), planAgain)
	}
	return nil
}

func isResultOf(result *suilv1.ResourceResult, res *resource) bool {
	return idOf(result.GetId()) == res.id
}

// bind refuses a node that now needs a change which the approved plan neither
// showed nor marked as known after apply.
func (r *run) bind(forecast results) error {
	if r.Approved == nil {
		return nil
	}
	for i, approved := range r.Approved.GetResources() {
		if !forecast.is(i, wouldChange) || approved.GetOutcome() == knownAfterApply {
			continue
		}
		unseen := func(c *suilv1.Change) bool { return !shows(approved, c) }
		if approved.GetOutcome() != wouldChange || slices.ContainsFunc(forecast[i].GetChanges(), unseen) {
			return refused(fmt.Errorf("%s now needs a change that the approved plan did not show", r.resources[i].id), planAgain)
		}
	}
	return nil
}

func shows(result *suilv1.ResourceResult, change *suilv1.Change) bool {
	return slices.ContainsFunc(result.GetChanges(), func(shown *suilv1.Change) bool {
		return shown.GetAttribute() == change.GetAttribute() && shown.GetBefore() == change.GetBefore() && shown.GetAfter() == change.GetAfter()
	})
}

// permitted reports whether the approved plan, if any, lets a resource change.
// It catches what no forecast could: drift that arrives during the run.
func (r *run) permitted(res *resource) bool {
	return r.Approved == nil || results(r.Approved.GetResources()).is(res.index, wouldChange, knownAfterApply)
}
