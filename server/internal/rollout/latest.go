package rollout

import (
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
)

// latestPlanWindow is how many runs are searched for a caller's plan.
const latestPlanWindow = 1000

type planReader interface {
	history.Reader
	store.TokenReader
}

// findPlan returns the plan that an actor names. "latest" is the actor's own last plan, unless
// that has been applied. Otherwise it is the last plan of all, if a planner made it: a planner
// cannot apply, so its plans are meant for others. Only the plans of the task count, or of the site if that is "".
func findPlan(r planReader, actor, name, task string) (*storev1.Run, error) {
	if name != "latest" {
		return history.Find(r, name)
	}
	runs, err := r.RequestedRuns(store.Page[string]{Limit: latestPlanWindow})
	if err != nil {
		return nil, err
	}
	plans := slices.DeleteFunc(runs, func(run *storev1.Run) bool {
		return run.GetInfo().GetMode() != suilv1.RunMode_RUN_MODE_PLAN || run.GetTask().GetCall().GetName() != task
	})
	if len(plans) == 0 && task != "" {
		return nil, fault.NotFound.Errorf("there is no recent plan of %s", task).Hint("`suilctl task plan %s` makes one", task)
	}
	if len(plans) == 0 {
		return nil, fault.NotFound.Errorf("there is no recent plan").Hint("`suilctl plan` makes one")
	}
	own := slices.IndexFunc(plans, func(plan *storev1.Run) bool { return plan.GetInfo().GetTriggeredBy() == actor })
	if own >= 0 && !plans[own].GetApproved() {
		return plans[own], nil
	}
	last := plans[0].GetInfo()
	if plans[0].GetApproved() {
		return nil, fault.Precondition.Errorf("the latest plan, %s, has been applied already", last.GetId()).Hint("make a new plan, or name one by its id")
	}
	tokenName, _ := store.SplitActor(last.GetTriggeredBy())
	token, err := store.Optional(r.Token(strings.TrimPrefix(tokenName, "user:")))
	if err != nil {
		return nil, err
	}
	if author := token.GetInfo(); author.GetActor() != last.GetTriggeredBy() || author.GetRole() != suilv1.AccessRole_ACCESS_ROLE_PLANNER {
		return nil, fault.Precondition.Errorf("you have no plan to apply, and the latest plan is by %s", last.GetTriggeredBy()).
			Hint("make your own, or apply that one with --plan %s", last.GetId())
	}
	return plans[0], nil
}
