package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

type planView struct {
	runView
	standing
	Status       badge
	Cautions     []string
	Rollout      []rolloutSetting
	Highlights   []highlight
	AlsoAffected []string
	Stages       []phrase.Stage

	CanApprove, CanReject, CanApply bool
}

func (r *request) planPage(t *timeline) (response, error) {
	plan, changes := t.run, shared(&t.changes)
	s, err := r.standingOf(t)
	if err != nil {
		return nil, err
	}
	v := planView{
		standing: s, Status: cmp.Or(planBadge(plan, s.Apply), stateBadge(plan.GetState())), Cautions: s.cautions(plan),
		Rollout: rolloutSettings(plan.GetRollout()), Highlights: highlights(plan, changes), AlsoAffected: t.alsoAffected, Stages: phrase.Stages(plan),
	}
	v.runView, err = r.newRunView(t, changes, []choice{
		{Label: "Changes", URL: viewChanges}, {Label: "By resource", URL: viewResources}, {Label: "By node", URL: viewNodes}, {Label: "Stages and waves", URL: viewWaves},
	})
	if err != nil {
		return nil, err
	}
	if a := plan.GetApproval(); checkOpen(plan) == nil && r.may(operator) && len(s.OutOfScope) == 0 {
		v.CanApprove, v.CanReject = a.GetMissing() > 0 && !r.hasHadSay(plan), a != nil
		v.CanApply = a.GetMissing() == 0 && len(s.Frozen) == 0 && !s.spent(plan)
	}
	return v.page("plan", v), nil
}

// spent reports whether a plan is of a task, which is applied once, and has been.
func (s standing) spent(plan *suilv1.Run) bool { return plan.GetTask() != nil && s.Apply != nil }

// ApplyState says how the plan's apply has ended.
func (s standing) ApplyState() badge { return applyBadge(s.Apply) }

// Rejected says whether somebody has rejected the plan.
func (v planView) Rejected() bool { return isRejected(v.Run) }

func isRejected(plan *suilv1.Run) bool {
	return slices.ContainsFunc(plan.GetApproval().GetJudgements(), (*suilv1.Judgement).GetRejected)
}

// hasHadSay reports whether the user made a plan, or has approved it.
func (r *request) hasHadSay(plan *suilv1.Run) bool {
	person := cmp.Or(r.caller.GetPerson(), r.caller.GetName())
	return plan.GetTriggeredBy() == r.caller.GetActor() || slices.ContainsFunc(plan.GetApproval().GetJudgements(), func(j *suilv1.Judgement) bool {
		return !j.GetRevoked() && (j.GetActor() == r.caller.GetActor() || j.GetPerson() == person)
	})
}

// approvalBadge says how a plan's approval stands. It is empty for one that needs no approval.
func approvalBadge(plan *suilv1.Run) badge {
	switch a := plan.GetApproval(); {
	case a == nil || !phrase.HasResult(plan):
		return badge{}
	case isRejected(plan):
		return badge{toneFailed, "rejected"}
	case a.GetAppliedBy() != "":
		return badge{toneMuted, "used"}
	case a.GetExpiresAt() != nil && a.GetExpiresAt().AsTime().Before(time.Now()):
		return badge{toneMuted, "expired"}
	case a.GetMissing() > 0:
		return badge{toneWarn, "needs " + phrase.Count(a.GetMissing(), "approval")}
	}
	return badge{toneOK, "approved"}
}

// checkOpen says why there is nothing to decide about a run. It spares the user a question: the API has the last word.
func checkOpen(run *suilv1.Run) error {
	var why string
	switch state := approvalBadge(run).Text; {
	case !phrase.HasResult(run):
		why = "is not a plan that has gone through its nodes"
	case run.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL:
		why = "is an audit by the schedule"
	case run.GetExpired() || state == "expired":
		why = "has expired"
	case state == "rejected":
		why = "has been rejected"
	case state == "used":
		why = "has had its one apply"
	default:
		return nil
	}
	return fault.Precondition.Errorf("run %s %s", phrase.ShortRun(run.GetId()), why).Hint("make a new plan")
}

// A planQuestion is what every question about a plan has: the nodes that it changes, and what must not be missed.
type planQuestion struct {
	confirmation
	standing
	plan *suilv1.Run
}

// planDetails is for the template "plan-details".
type planDetails struct {
	Rollout    []rolloutSetting
	Highlights []highlight
}

func (r *request) askAboutPlan(verb string) (planQuestion, error) {
	plan, err := r.runToActOn()
	if err != nil {
		return planQuestion{}, err
	}
	if err := checkOpen(plan); err != nil {
		return planQuestion{}, err
	}
	return withTimeline(r, plan, func(t *timeline) (planQuestion, error) {
		s, err := r.standingOf(t)
		changes := shared(&t.changes)
		settings, nodesWithSettings := settingCautions(changes)
		c := confirmation{
			Title: verb + " plan " + phrase.ShortRun(plan.GetId()) + "?", Section: "Runs", Back: planURL(plan.GetId()), Nodes: nodesToChange(t, changes),
			Warnings: slices.Concat(s.cautions(plan), problemCautions(plan), settings),
			Template: "plan-details", View: planDetails{rolloutSettings(plan.GetRollout()), highlights(plan, changes)},
		}
		c.Summary = describePlan(plan, len(c.Nodes), nodesWithSettings)
		if s.Revision != nil && !s.Revision.GetCurrent() && !s.Draft {
			c.Warnings = append(c.Warnings, "Its revision is not the current one.")
		}
		if s.Apply != nil {
			c.Warnings = append(c.Warnings, fmt.Sprintf("This plan has had an apply already: run %s, started %s by %s (%s).",
				phrase.ShortRun(s.Apply.GetId()), ago(s.Apply.GetStartedAt()), s.Apply.GetTriggeredBy(), words(s.Apply.GetState())))
		}
		if n := plan.GetCounts().GetFailed() + plan.GetCounts().GetUnreachable(); n > 0 {
			c.Warnings = append(c.Warnings, "The plan failed on "+phrase.Count(n, "node")+". The apply changes nothing there that the plan does not show.")
		}
		if plan.GetOverridePause() {
			c.Warnings = append(c.Warnings, "It changes paused nodes too.")
		}
		return planQuestion{c, s, plan}, err
	})
}

// describePlan says what a plan's apply does, given on how many nodes it changes resources, and settings.
func describePlan(plan *suilv1.Run, changes, settings int) string {
	what := cmp.Or(phrase.Action(plan), "revision "+phrase.ShortHash(plan.GetRevision()))
	effect := fmt.Sprintf("%d of them", changes)
	if settings > 0 {
		effect = fmt.Sprintf("the settings of %d and resources on %d of them", settings, changes)
	}
	return fmt.Sprintf("It applies %s to %s (%s), and would change %s.", what, phrase.Count(plan.GetCounts().GetTotal(), "node"), describeTargets(plan), effect)
}

func commentField() []field {
	return []field{{Name: "comment", Label: "Comment", Help: "Optional. It is kept with the plan, and in the audit trail."}}
}

func askApprove(r *request) (confirmation, error) {
	c, err := r.askAboutPlan("Approve")
	c.Summary += " Your approval changes no node yet: once the plan has all that it needs, any operator can apply it."
	c.Fields, c.Button = commentField(), "Approve the plan"
	return c.confirmation, err
}

func approve(r *request) (redirect, error) {
	resp, err := r.api.Policy.ApprovePlan(r.Context(), &suilv1.ApprovePlanRequest{RunId: r.PathValue("run"), Comment: r.param("comment")})
	return redirect(planURL(resp.GetPlan().GetId())), err
}

func askReject(r *request) (confirmation, error) {
	c, err := r.askAboutPlan("Reject")
	c.Summary += " A rejection is final: nobody can apply this plan afterwards, whoever has approved it."
	c.Template, c.Warnings, c.Fields, c.Button, c.Danger = "", nil, commentField(), "Reject the plan", true
	return c.confirmation, err
}

func reject(r *request) (redirect, error) {
	resp, err := r.api.Policy.RejectPlan(r.Context(), &suilv1.RejectPlanRequest{RunId: r.PathValue("run"), Comment: r.param("comment")})
	return redirect(planURL(resp.GetPlan().GetId())), err
}

func askApply(r *request) (confirmation, error) {
	c, err := r.askAboutPlan("Apply")
	c.Summary += " A node that needs a change which the plan does not show fails, and is left untouched."
	c.Nodes = slices.DeleteFunc(c.Nodes, c.skips)
	if a := c.plan.GetApproval(); a.GetMissing() > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("It still needs %s for %s.", phrase.Count(a.GetMissing(), "approval"), strings.Join(a.GetEnvironments(), " and ")))
	}
	if c.Button = "Apply the plan"; len(c.Nodes) > 0 {
		c.Button = "Change " + phrase.Count(len(c.Nodes), "node")
	}
	return c.confirmation, err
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
	if codeOf(err) == codes.FailedPrecondition {
		err = r.explainFreeze(plan, err)
	}
	return redirect(runURL(started.GetRun().GetId())), err
}

// explainFreeze gives the refusal of an apply during a freeze advice that can be followed in a browser.
func (r *request) explainFreeze(plan *suilv1.Run, refusal error) error {
	if s, err := withTimeline(r, plan, r.standingOf); err != nil || len(s.Frozen) == 0 {
		return refusal
	}
	return fault.Precondition.Errorf("%s", status.Convert(refusal).Message()).Hint("apply it when the freeze has ended or, in an emergency, ask an admin")
}
