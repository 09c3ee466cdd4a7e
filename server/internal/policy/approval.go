package policy

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// Approval returns what a plan that touches these environments needs, with what it has got so
// far. It is nil if the plan needs none, and never did.
func (e Environments) Approval(plan *suilv1.Run) *suilv1.Approval {
	old := plan.GetApproval()
	a := &suilv1.Approval{Judgements: slices.Clone(old.GetJudgements()), Requested: old.GetRequested(), AppliedBy: old.GetAppliedBy()}
	for _, env := range e {
		if env.GetApprovals() == 0 {
			continue
		}
		a.Environments = append(a.Environments, env.GetName())
		a.Needed, a.Missing = max(a.GetNeeded(), env.GetApprovals()), max(a.GetMissing(), missing(env, a.GetJudgements()))
		a.ExpiresAt = cmp.Or(a.GetExpiresAt(), old.GetExpiresAt()) // A looser policy brings no plan back.
		if end := plan.GetStartedAt().AsTime().Add(env.GetPlansExpire().AsDuration()); a.GetExpiresAt() == nil || end.Before(a.GetExpiresAt().AsTime()) {
			a.ExpiresAt = timestamppb.New(end)
		}
	}
	if old == nil && a.GetNeeded() == 0 {
		return nil
	}
	return a
}

// CheckLive refuses a plan that was rejected, or has expired.
func CheckLive(plan *suilv1.Run, now time.Time) error {
	if err := CheckRejected(plan); err != nil {
		return err
	}
	if end := plan.GetApproval().GetExpiresAt(); plan.GetExpired() || end != nil && !now.Before(end.AsTime()) {
		return fault.Precondition.Errorf("plan %s has expired", plan.GetId()).Hint("make a new plan")
	}
	return nil
}

// CheckRejected refuses a plan that was rejected.
func CheckRejected(plan *suilv1.Run) error {
	for _, j := range plan.GetApproval().GetJudgements() {
		if j.GetRejected() && j.GetComment() != "" {
			return fault.Precondition.Errorf("plan %s was rejected by %s: %s", plan.GetId(), j.GetActor(), j.GetComment()).Hint("make a new plan")
		} else if j.GetRejected() {
			return fault.Precondition.Errorf("plan %s was rejected by %s", plan.GetId(), j.GetActor()).Hint("make a new plan")
		}
	}
	return nil
}
