package converge

import (
	"context"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// resumptionTimeout limits how long a run that has failed, or was stopped, observes its node for bindResumption.
const resumptionTimeout = 10 * time.Second

// approval holds an apply to the node's report in an approved plan: the apply overwrites
// only what the plan saw, or what the run itself made. Without a plan it allows everything.
// It also makes the binding that a plan leaves in its report.
type approval struct {
	plan *suilv1.Report
	node string
	key  *secret.StoreKey
	// hostKey and facts tell which machine the run has reached.
	hostKey string
	facts   *suilv1.Facts

	// outcomes and saw hold the plan's outcomes and digests, and left the digests of the run that this one resumes.
	outcomes  map[kind.ID]suilv1.Outcome
	saw, left map[kind.ID]string
	// made holds the changes that have been allowed so far, and touched their paths with all parents.
	made    *pending
	touched map[string]bool
	// sighted holds what each resource found before the first change, by path.
	sighted  map[kind.ID]map[string]kind.Version
	activity *activity
}

func newApproval(job Job) approval {
	a := approval{
		plan: job.Approved, node: job.Node, key: job.Key,
		outcomes: make(map[kind.ID]suilv1.Outcome), saw: digestsOf(job.Approved.GetBinding()), left: digestsOf(job.Resumed),
		made: newPending(), touched: make(map[string]bool), activity: newActivity(),
	}
	for _, result := range a.plan.GetResources() {
		a.outcomes[kind.IDOf(result.GetId())] = result.GetOutcome()
	}
	return a
}

func digestsOf(binding *suilv1.Binding) map[kind.ID]string {
	digests := make(map[kind.ID]string)
	for _, state := range binding.GetStates() {
		digests[kind.IDOf(state.GetId())] = state.GetDigest()
	}
	return digests
}

// binding returns what an apply must find again, given a forecast.
func (a *approval) binding(all resources) *suilv1.Binding {
	binding := &suilv1.Binding{MachineDigest: a.machineDigest(a.hostKey)}
	for _, res := range all.with(wouldChange, knownAfterApply) {
		binding.States = append(binding.States, &suilv1.StateDigest{Id: res.ID, Digest: a.stateDigest(res)})
	}
	return binding
}

// overwrites returns what a plan must have seen for a change to a resource to be allowed, given
// its diff. An action or a refresh overwrites nothing that Suil knows of.
func (p *planner) overwrites(res *resource, refresh kind.Refresh, diff kind.Diff, err error, ahead *pending) string {
	if kind.IsAction(res.Desired) {
		return ""
	}
	if refresh != kind.NoRefresh {
		diff, err = p.diff(res, kind.Input{}, ahead)
	}
	if err != nil {
		return kind.AtStake(p.seen.of(res.probes))
	}
	return kind.Overwritten(p.seen.of(res.probes), diff)
}

func (a *approval) machineDigest(hostKey string) string {
	return a.key.Digest("machine", a.node, a.facts.GetMachineId(), hostKey)
}

// stateDigest includes the node's name, or whoever controls one node could test guesses about another.
func (a *approval) stateDigest(res *resource) string {
	return a.key.Digest("state", a.node, res.id.String(), res.overwrites)
}

// SawMachine reports whether a report has a binding that was made on the machine with these
// facts. hostKey is a further key that it may have presented.
func SawMachine(report *suilv1.Report, key *secret.StoreKey, facts *suilv1.Facts, hostKey string) bool {
	a := approval{plan: report, node: report.GetNode(), key: key, facts: facts, hostKey: hostKey}
	return a.sawMachine()
}

// sawMachine accepts any of the machine's host keys, since the client chooses which is presented.
func (a *approval) sawMachine() bool {
	return slices.ContainsFunc(append([]string{a.hostKey}, a.facts.GetSshHostKeys()...), func(hostKey string) bool {
		return a.machineDigest(hostKey) == a.plan.GetBinding().GetMachineDigest()
	})
}

// bindResumption records the state in which a bound apply that did not finish leaves the node.
// A run that resumes it may then overwrite what this one made, such as a package's stock files.
func (r *run) bindResumption(ctx context.Context) {
	if r.approval.made.last == nil || !slices.ContainsFunc(r.resources, unfinished) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resumptionTimeout)
	defer cancel()
	if all, err := r.forecastOf(ctx, r.catalog); err == nil { // Otherwise only the plan binds the resumption.
		r.binding = r.approval.binding(all.where(func(res *resource) bool { return r.approval.accountsFor(res, r.observer.seen) }))
	}
}

func planAgain(format string, args ...any) error {
	return refused(fault.Errorf(format, args...).Hint("plan again, and apply the new plan"))
}

// checkCatalog refuses a machine or resources other than the plan's. The other methods rely on it.
func (a *approval) checkCatalog(c *suilv1.Catalog, all resources) error {
	switch {
	case a.plan == nil:
	case len(a.plan.GetResources()) == 0 && len(all) > 0, a.plan.GetCatalogDigest() == "":
		return planAgain("the approved plan did not get as far as this node's resources")
	case a.plan.GetBinding() == nil:
		return planAgain("the approved plan did not record the state that it saw: it was cut short, or made by an older version of Suil")
	case !a.sawMachine():
		return planAgain("the approved plan was made for another machine, or with another store.key")
	case a.plan.GetCatalogDigest() != c.GetDigest():
		return planAgain("the catalogue is not the one that the approved plan was made for: %s", a.mismatch(c, all))
	}
	return nil
}

// checkForecast refuses a node on which a resource has moved since the plan, and does not match.
func (a *approval) checkForecast(all resources) error {
	if a.plan == nil {
		return nil
	}
	for _, res := range all {
		switch {
		case res.is(unchanged, skipped), res.is(failed) && a.planned(res, failed, skipped):
		case res.is(failed):
			return refused(fault.Errorf("%s now fails, which the approved plan did not show", res.id).Hint("plan again to see why"))
		case !a.expects(res):
			return planAgain("%s now needs a change that the approved plan did not show", res.id)
		}
	}
	return nil
}

func (a *approval) planned(res *resource, outcomes ...suilv1.Outcome) bool {
	return slices.Contains(outcomes, a.outcomes[res.id])
}

// expects reports whether the resource was seen to need a change, in the state that it is in now.
func (a *approval) expects(res *resource) bool {
	return a.seenIn(a.saw, res) || a.seenIn(a.left, res)
}

func (a *approval) seenIn(digests map[kind.ID]string, res *resource) bool {
	return digests[res.id] != "" && (res.overwrites == "" || digests[res.id] == a.stateDigest(res))
}

// accountsFor reports whether the plan or the run itself explains what a resource now needs.
func (a *approval) accountsFor(res *resource, seen observations) bool {
	return a.expects(res) || !a.planned(res, failed, skipped) && a.mayHaveCaused(res, seen) && !a.losesAnothers(res)
}

// allow refuses a change for which neither the plan nor the run accounts. That catches what
// no forecast could: drift that arrives during the run.
func (a *approval) allow(res *resource, diff kind.Diff, seen observations) error {
	if a.plan == nil || !diff.Changed() {
		return nil
	}
	if diff.Reboot != nil && !a.expects(res) {
		return planAgain("the approved plan did not show this reboot")
	}
	if !a.accountsFor(res, seen) {
		if a.losesAnothers(res) {
			return planAgain("it would overwrite or remove something that the approved plan did not see")
		}
		return planAgain("it now needs a change that the approved plan did not show")
	}
	res.unseen = a.unseen(res)
	a.made.add(res, diff)
	for _, op := range diff.Operations {
		if path := op.GetChangePath().GetPath(); path != "" {
			a.touched[path] = true
			for dir := range kind.Parents(path) {
				a.touched[dir] = true
			}
		}
	}
	return nil
}

// mayHaveCaused reports whether the run's own changes could be why a resource needs what it now does.
func (a *approval) mayHaveCaused(res *resource, seen observations) bool {
	switch made := a.made; {
	case made.last == nil:
		return false
	case made.wide, made.outdates(res, seen) != nil, kind.Volatile(res.desired), a.planned(res, knownAfterApply):
		return true
	case res.cause != suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE: // It is a refresh.
		return true
	}
	return slices.ContainsFunc(res.probes, func(p probe) bool { return a.touched[seen[p.key].GetPath().GetPath()] })
}
