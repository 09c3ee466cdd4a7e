package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// ErrNeedsApproval is wrapped by the refusal of a change that lacks nothing but approvals.
var ErrNeedsApproval = errors.New("approval")

// ErrNotConverged is wrapped by the refusal of a revision that has not come through an environment's "from".
var ErrNotConverged = errors.New("has not")

// Change is what the rules ask about a run that would change nodes.
type Change struct {
	// Revision is where its catalogues come from. It is empty for a command, which takes nothing from the site.
	Revision string
	// ConvergedOn names the environments on all of whose nodes the revision has converged.
	ConvergedOn []string
	// Approvals are those of a plan that shows just this change.
	Approvals []*suilv1.Judgement
}

// Check refuses a change to a node in these environments, unless all of them allow it now.
// Approvals come last, so that nobody is asked to approve what could not be applied.
func (e Environments) Check(c Change, now time.Time) error {
	if err := e.CheckFreezes(now); err != nil {
		return err
	}
	for _, env := range e {
		from := env.GetFrom()
		if from != "" && c.Revision != "" && !slices.Contains(c.ConvergedOn, from) && !slices.Contains(c.ConvergedOn, env.GetName()) {
			return fault.Precondition.Errorf("%s takes only a revision that has converged on %s, and %.12s %w", env.GetName(), from, c.Revision, ErrNotConverged).
				Hint("apply it, without --module, to every node of %s; then `suilctl promote %s`", from, env.GetName())
		}
	}
	for _, env := range e {
		if missing(env, c.Approvals) > 0 {
			return fault.Precondition.Errorf("%s needs the %w of %s", env.GetName(), ErrNeedsApproval, people(env.GetApprovals()))
		}
	}
	return nil
}

// CheckFreezes refuses any change while one of the environments is frozen.
func (e Environments) CheckFreezes(now time.Time) error {
	for _, env := range e {
		if freeze := Frozen(env, now); freeze != nil {
			return fault.Precondition.Errorf("%s is frozen%s", env.GetName(), describe(freeze)).
				Hint("in an emergency, an admin can pass --override-policy REASON")
		}
	}
	return nil
}

func people(n int32) string {
	if n == 1 {
		return "1 other person"
	}
	return fmt.Sprintf("%d other people", n)
}

// missing returns how many more people must approve a plan for an environment.
func missing(env *suilv1.Environment, judgements []*suilv1.Judgement) int32 {
	approvers := map[string]bool{}
	for _, j := range judgements {
		if !j.GetRejected() && !j.GetRevoked() && Scope(j.GetScope()).Covers(Environments{env}) {
			approvers[j.GetPerson()] = true
		}
	}
	return max(0, env.GetApprovals()-int32(len(approvers)))
}
