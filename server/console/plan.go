package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

type planView struct {
	runView
	// Revision is nil if the server no longer has it.
	Revision     *suilv1.Revision
	Approval     badge
	Highlights   []highlight
	AlsoAffected []string
	Stages       []phrase.Stage

	CanApprove, CanReject, CanApply bool
}

func (r *request) planPage(t *timeline) (response, error) {
	plan, changes := t.run, shared(&t.changes)
	v := planView{Approval: approvalBadge(plan), Highlights: highlights(plan, changes), AlsoAffected: t.alsoAffected, Stages: phrase.Stages(plan)}
	var err error
	v.runView, err = r.newRunView(t, changes, []choice{
		{Label: "Changes", URL: viewChanges}, {Label: "By resource", URL: viewResources}, {Label: "By node", URL: viewNodes}, {Label: "Stages and waves", URL: viewWaves},
	})
	if err != nil {
		return nil, err
	}
	// The plan is worth showing without the name of who pushed its revision.
	revision, _ := r.api.Revisions.GetRevision(r.Context(), &suilv1.GetRevisionRequest{Revision: plan.GetRevision()})
	v.Revision = revision.GetRevision()

	if a := plan.GetApproval(); checkOpen(plan) == nil && r.may(operator) {
		v.CanApprove, v.CanReject, v.CanApply = a.GetMissing() > 0 && !r.hasHadSay(plan), a != nil, a.GetMissing() == 0
	}
	return v.page("plan", v), nil
}

// hasHadSay reports whether the user made a plan, or has approved it.
func (r *request) hasHadSay(plan *suilv1.Run) bool {
	person := cmp.Or(r.caller.GetPerson(), r.caller.GetName())
	return plan.GetTriggeredBy() == r.caller.GetActor() || slices.ContainsFunc(plan.GetApproval().GetJudgements(), func(j *suilv1.Judgement) bool {
		return !j.GetRevoked() && (j.GetActor() == r.caller.GetActor() || j.GetPerson() == person)
	})
}

// approvalBadge says how far a plan has come. It is empty for one that needs no approval.
func approvalBadge(plan *suilv1.Run) badge {
	switch a := plan.GetApproval(); {
	case a == nil || !hasResult(plan):
		return badge{}
	case a.GetAppliedBy() != "":
		return badge{toneOK, "applied"}
	case slices.ContainsFunc(a.GetJudgements(), (*suilv1.Judgement).GetRejected):
		return badge{toneFailed, "rejected"}
	case a.GetExpiresAt() != nil && a.GetExpiresAt().AsTime().Before(time.Now()):
		return badge{toneMuted, "expired"}
	case a.GetMissing() > 0:
		return badge{toneWarn, "needs " + phrase.Count(a.GetMissing(), "approval")}
	}
	return badge{toneOK, "approved"}
}

// hasResult reports whether a run is a plan that has gone through its nodes.
func hasResult(run *suilv1.Run) bool {
	return isPlan(run) && (run.GetState() == suilv1.RunState_RUN_STATE_SUCCEEDED || run.GetState() == suilv1.RunState_RUN_STATE_FAILED)
}

// checkOpen says why there is nothing to decide about a run. It spares the user a question: the API has the last word.
func checkOpen(run *suilv1.Run) error {
	var why string
	switch state := approvalBadge(run).Text; {
	case !hasResult(run):
		why = "is not a plan that has gone through its nodes"
	case run.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL:
		why = "is an audit by the schedule"
	case run.GetExpired() || state == "expired":
		why = "has expired"
	case state == "applied" || state == "rejected":
		why = "has been " + state
	default:
		return nil
	}
	return fault.Precondition.Errorf("run %s %s", phrase.ShortRun(run.GetId()), why).Hint("make a new plan")
}

// askAboutPlan returns what every question about a plan has: the nodes that it changes, and what must not be missed.
func (r *request) askAboutPlan(verb string) (c confirmation, _ *suilv1.Run, _ error) {
	plan, err := r.runToActOn()
	if err != nil {
		return c, nil, err
	}
	if err := checkOpen(plan); err != nil {
		return c, nil, err
	}
	c, err = withTimeline(r, plan, func(t *timeline) (confirmation, error) {
		changes := shared(&t.changes)
		c := confirmation{
			Title: verb + " plan " + phrase.ShortRun(plan.GetId()) + "?", Section: "Runs", Back: planURL(plan.GetId()),
			Nodes: nodesToChange(t, changes), Template: "plan-highlights", View: highlights(plan, changes),
		}
		if n := plan.GetCounts().GetFailed() + plan.GetCounts().GetUnreachable(); n > 0 {
			c.Warnings = append(c.Warnings, "The plan failed on "+phrase.Count(n, "node")+". The apply changes nothing there that the plan does not show.")
		}
		if plan.GetPolicyRefuses() {
			c.Warnings = append(c.Warnings, "When the plan was made, the policy would have refused its apply. The plan's page says why.")
		}
		if plan.GetOverridePause() {
			c.Warnings = append(c.Warnings, "It changes paused nodes too.")
		}
		return c, nil
	})
	return c, plan, err
}

// describePlan says what a plan's apply does, to follow "It".
func describePlan(plan *suilv1.Run, changes int) string {
	what := cmp.Or(phrase.Action(plan), "revision "+phrase.ShortHash(plan.GetRevision()))
	return fmt.Sprintf("applies %s to %s (%s), and would change %d of them", what, phrase.Count(plan.GetCounts().GetTotal(), "node"), describeTargets(plan), changes)
}

func commentField() []field {
	return []field{{Name: "comment", Label: "Comment", Help: "Optional. It is kept with the plan, and in the audit trail."}}
}

func askApprove(r *request) (confirmation, error) {
	c, plan, err := r.askAboutPlan("Approve")
	c.Summary = "It " + describePlan(plan, len(c.Nodes)) + ". Your approval changes no node yet: once the plan has all that it needs, any operator can apply it."
	c.Fields, c.Button = commentField(), "Approve the plan"
	return c, err
}

func approve(r *request) (redirect, error) {
	resp, err := r.api.Policy.ApprovePlan(r.Context(), &suilv1.ApprovePlanRequest{RunId: r.PathValue("run"), Comment: r.param("comment")})
	return redirect(planURL(resp.GetPlan().GetId())), err
}

func askReject(r *request) (confirmation, error) {
	c, plan, err := r.askAboutPlan("Reject")
	c.Summary = "It " + describePlan(plan, len(c.Nodes)) + ". A rejection is final: nobody can apply this plan afterwards, whoever has approved it."
	c.Template, c.Warnings, c.Fields, c.Button, c.Danger = "", nil, commentField(), "Reject the plan", true
	return c, err
}

func reject(r *request) (redirect, error) {
	resp, err := r.api.Policy.RejectPlan(r.Context(), &suilv1.RejectPlanRequest{RunId: r.PathValue("run"), Comment: r.param("comment")})
	return redirect(planURL(resp.GetPlan().GetId())), err
}

func askApply(r *request) (confirmation, error) {
	c, plan, err := r.askAboutPlan("Apply")
	c.Summary = "It " + describePlan(plan, len(c.Nodes)) + ". A node that needs a change which the plan does not show fails, and is left untouched."
	if a := plan.GetApproval(); a.GetMissing() > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("It still needs %s for %s.", phrase.Count(a.GetMissing(), "approval"), strings.Join(a.GetEnvironments(), " and ")))
	}
	if c.Button = "Apply the plan"; len(c.Nodes) > 0 {
		c.Button = "Change " + phrase.Count(len(c.Nodes), "node")
	}
	return c, err
}

func apply(r *request) (redirect, error) {
	plan, err := r.runToActOn()
	if err != nil {
		return "", err
	}
	req := &suilv1.StartRunRequest{
		Mode: suilv1.RunMode_RUN_MODE_APPLY, PlanId: plan.GetId(), OverridePause: plan.GetOverridePause(), IdempotencyKey: r.idempotencyKey(),
	}
	var started interface{ GetRun() *suilv1.Run }
	switch {
	case plan.GetResumedFrom() != "":
		started, err = r.api.Runs.ResumeRun(r.Context(), &suilv1.ResumeRunRequest{
			RunId: plan.GetResumedFrom(), Mode: req.GetMode(), PlanId: req.GetPlanId(), OverridePause: req.GetOverridePause(), IdempotencyKey: req.GetIdempotencyKey(),
		})
	case plan.GetTask() != nil:
		started, err = r.api.Actions.StartTask(r.Context(), &suilv1.StartTaskRequest{Run: req, Task: &suilv1.TaskCall{Name: plan.GetTask().GetName()}})
	default:
		started, err = r.api.Runs.StartRun(r.Context(), req)
	}
	return redirect(runURL(started.GetRun().GetId())), err
}
