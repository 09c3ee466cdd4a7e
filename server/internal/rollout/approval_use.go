package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// continues reports whether an apply has its plan only from the apply that it resumes.
func continues(run, plan *suilv1.Run) bool { return run.GetResumedFrom() != plan.GetResumedFrom() }

// takeApprovals gives an apply the approvals of its plan, if it needs any. It reports whether the caller has named
// that plan. If so, one that cannot serve is an error; otherwise the apply just goes without.
func (s *screening) takeApprovals(r approvalReader, in policy.Environments) (named bool, _ error) {
	info := s.record.GetInfo()
	if info.GetPlanId() == "" {
		return false, nil
	}
	plan, err := store.Optional(r.Run(info.GetPlanId()))
	if plan == nil {
		return false, err
	}
	planned := plan.GetInfo()
	named = !continues(info, planned)
	if err := review(r, planned, in); err != nil || planned.GetApproval() == nil {
		return named, err
	}
	unfit := cmp.Or(policy.CheckLive(planned, time.Now()), s.checkSame(plan))
	if named {
		err = cmp.Or(checkUnused(plan), unfit)
	}
	if unfit == nil {
		s.record.Approvals = planned.GetApproval().GetJudgements()
	}
	return named, err
}

// checkSame refuses an apply that asks for more than the plan which people have judged.
func (s *screening) checkSame(plan *storev1.Run) error {
	info, planned := s.record.GetInfo(), plan.GetInfo()
	var other string
	switch {
	case planned.GetApproval().GetNeeded() == 0:
		return nil
	case info.GetRevision() != planned.GetRevision():
		other = "another revision"
	case !proto.Equal(pace.Override(planned.GetRollout(), nil), info.GetRollout()):
		other = "other rollout settings"
	case info.GetOverridePause() && !planned.GetOverridePause():
		other = "no --override-pause"
	case s.record.GetBootstrapUser() != plan.GetBootstrapUser():
		other = "another bootstrap user"
	default:
		return nil
	}
	return fault.Precondition.Errorf("plan %s has %s, and an approval is for the plan as it is", planned.GetId(), other).
		Hint("leave those flags out, or make a new plan with them")
}

// useApproval spends a plan that needs approval on its first apply. The caller must put the plan.
func useApproval(tx store.PolicyTx, plan *storev1.Run, run *suilv1.Run) error {
	info := plan.GetInfo()
	if info.GetApproval() == nil || continues(run, info) {
		return nil
	}
	// Another call may have applied or rejected it since this one was screened.
	if err := cmp.Or(checkUnused(plan), policy.CheckLive(info, time.Now())); err != nil && run.GetOverridePolicy() == "" {
		return err
	}
	info.Approval.AppliedBy = cmp.Or(info.GetApproval().GetAppliedBy(), run.GetId())
	return tx.SetWaiting(info.GetId(), false)
}

// unapprovedError refuses an apply whose plan lacks nothing but approvals.
type unapprovedError struct {
	plan  string
	in    policy.Environments
	cause error
}

func (e *unapprovedError) Error() string { return e.cause.Error() }

// leaveWaiting asks for the approvals that a plan lacks, and returns the answer for the apply.
func (e *Engine) leaveWaiting(ctx context.Context, u *unapprovedError) error {
	var plan *storev1.Run
	err := e.store.Update(ctx, func(tx store.Tx) (err error) {
		if plan, err = tx.Run(u.plan); err != nil {
			return err
		}
		info := plan.GetInfo()
		if err := review(tx, info, u.in); err != nil {
			return err
		}
		if !info.GetApproval().GetRequested() {
			info.Approval.Requested = true
			err = announceWaiting(tx, plan)
		}
		return errors.Join(err, tx.PutRun(plan))
	})
	if err != nil {
		return err
	}
	info, command := plan.GetInfo(), "apply"
	if task := plan.GetTask(); task != nil {
		command = "task run " + task.GetCall().GetName()
	}
	if info.GetOverridePause() {
		command += " --override-pause"
	}
	short := phrase.ShortRun(u.plan)
	return fault.Precondition.Errorf("plan %s waits for approval, and nothing was changed: %s", short, lacking(info.GetApproval())).
		Hint("after `suilctl approve %s` by somebody else, run `suilctl %s --plan %s`", short, command, short)
}

func lacking(a *suilv1.Approval) string {
	parts := []string{fmt.Sprintf("it has %d of the %d that it needs for %s", a.GetNeeded()-a.GetMissing(), a.GetNeeded(), strings.Join(a.GetEnvironments(), " and "))}
	for _, j := range a.GetJudgements() {
		if j.GetRevoked() {
			parts = append(parts, "the token of "+j.GetActor()+" was revoked")
		}
	}
	return strings.Join(parts, "; ")
}
