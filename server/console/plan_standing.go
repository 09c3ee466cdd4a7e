package console

import (
	"slices"
	"time"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// A standing is what has become of a plan since it was made, and what is in the way of its apply now.
type standing struct {
	// Apply is the latest run that was bound to the plan, if any was.
	Apply *suilv1.Run
	// Revision is nil if the server no longer has it.
	Revision *suilv1.Revision
	Draft    bool
	// Frozen has those of its environments that are frozen, and OutOfScope those that the user's token does not cover.
	Frozen     []*suilv1.EnvironmentStatus
	OutOfScope []string
	// Pauses has one pause of each node that its apply would skip.
	Pauses []*suilv1.Pause
}

func (r *request) standingOf(t *timeline) (s standing, err error) {
	plan := t.run
	// The plan is worth showing without the name of who pushed its revision.
	revision, _ := r.api.Revisions.GetRevision(r.Context(), &suilv1.GetRevisionRequest{Revision: plan.GetRevision()})
	if s.Revision = revision.GetRevision(); s.Revision != nil && !s.Revision.GetCurrent() {
		if s.Draft, err = r.isDraft(s.Revision); err != nil {
			return s, err
		}
	}
	if !phrase.HasResult(plan) {
		return s, nil
	}
	if s.Apply, err = r.latestApply(plan); err != nil || checkOpen(plan) != nil {
		return s, err
	}
	if s.Pauses, err = r.pausesIn(t); err != nil {
		return s, err
	}
	return s, r.checkEnvironments(t, &s)
}

// isDraft reports whether a revision has been pushed only as a draft.
func (r *request) isDraft(revision *suilv1.Revision) (draft bool, _ error) {
	for req := (&suilv1.ListPushesRequest{PageSize: largestPage}); ; {
		resp, err := r.api.Revisions.ListPushes(r.Context(), req)
		for _, push := range resp.GetPushes() {
			switch {
			case push.GetRevision() != revision.GetId():
				if push.GetTime().AsTime().Before(revision.GetCreatedAt().AsTime().Add(-time.Hour)) { // Servers' clocks may differ.
					return draft, nil
				}
			case push.GetDraft():
				draft = true
			default:
				return false, nil
			}
		}
		if req.PageToken = resp.GetNextPageToken(); req.GetPageToken() == "" {
			return draft, err
		}
	}
}

// latestApply looks for a plan's apply among those since the plan. Only a plan that needs approval names its own.
func (r *request) latestApply(plan *suilv1.Run) (*suilv1.Run, error) {
	for req := (&suilv1.ListRunsRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY, PageSize: pageSize}); ; {
		resp, err := r.api.History.ListRuns(r.Context(), req)
		if err != nil {
			return nil, err
		}
		runs := resp.GetRuns()
		req.PageToken = resp.GetNextPageToken()
		// Ids sort by time.
		if slices.ContainsFunc(runs, func(run *suilv1.Run) bool { return run.GetPlanId() == plan.GetId() || run.GetId() < plan.GetId() }) || req.GetPageToken() == "" {
			return r.applyAmong(runs, plan)
		}
	}
}

// applyAmong returns the first of some runs that is bound to a plan, or else the apply that has used its approval, or nil.
func (r *request) applyAmong(runs []*suilv1.Run, plan *suilv1.Run) (*suilv1.Run, error) {
	if i := slices.IndexFunc(runs, func(run *suilv1.Run) bool { return !isPlan(run) && run.GetPlanId() == plan.GetId() }); i >= 0 {
		return runs[i], nil
	}
	id := plan.GetApproval().GetAppliedBy()
	if id == "" {
		return nil, nil
	}
	resp, err := r.api.History.GetRun(r.Context(), &suilv1.GetRunRequest{RunId: id})
	if codeOf(err) == codes.NotFound {
		return nil, nil
	}
	return resp.GetRun(), err
}

// pausesIn returns the longest pause of each node that a plan's apply would skip.
func (r *request) pausesIn(t *timeline) (pauses []*suilv1.Pause, _ error) {
	if t.run.GetOverridePause() {
		return nil, nil
	}
	longest := map[string]*suilv1.Pause{}
	for req := (&suilv1.ListPausesRequest{PageSize: largestPage}); ; {
		resp, err := r.api.Schedule.ListPauses(r.Context(), req)
		if err != nil {
			return nil, err
		}
		for _, p := range resp.GetPauses() {
			if p.GetUntil().AsTime().After(longest[p.GetNode()].GetUntil().AsTime()) {
				longest[p.GetNode()] = p
			}
		}
		if req.PageToken = resp.GetNextPageToken(); req.GetPageToken() == "" {
			break
		}
	}
	for _, n := range t.order {
		if p := longest[n.name]; p != nil {
			pauses = append(pauses, p)
		}
	}
	return pauses, nil
}

// skips reports whether the plan's apply would skip a node for its pause.
func (s standing) skips(node string) bool {
	return slices.ContainsFunc(s.Pauses, func(p *suilv1.Pause) bool { return p.GetNode() == node })
}

// checkEnvironments notes the environments of a plan that are frozen, or outside the user's scope.
func (r *request) checkEnvironments(t *timeline, s *standing) error {
	resp, err := r.api.Policy.ListEnvironments(r.Context(), &suilv1.ListEnvironmentsRequest{})
	scope := r.caller.GetEnvironments()
	for _, status := range resp.GetEnvironments() {
		name := status.GetEnvironment().GetName()
		frozen, outside := status.GetFreeze() != nil, len(scope) > 0 && !slices.Contains(scope, name)
		if !frozen && !outside {
			continue
		}
		touched, err := r.touches(t, status.GetEnvironment())
		if err != nil {
			return err
		}
		if touched && frozen {
			s.Frozen = append(s.Frozen, status)
		}
		if touched && outside {
			s.OutOfScope = append(s.OutOfScope, name)
		}
	}
	return err
}

// touches reports whether a plan is known to have a node in an environment. The server knows of more, such as the hosts of hooks.
func (r *request) touches(t *timeline, env *suilv1.Environment) (bool, error) {
	if t.run.GetEnvironment() == env.GetName() || slices.Contains(t.run.GetApproval().GetEnvironments(), env.GetName()) {
		return true, nil
	}
	for req := (&suilv1.ListNodesRequest{Revision: t.run.GetRevision(), Targets: &suilv1.Selector{Labels: env.GetLabels()}, PageSize: largestPage}); ; {
		resp, err := r.api.Nodes.ListNodes(r.Context(), req)
		switch {
		case codeOf(err) == codes.NotFound:
			return false, nil
		case slices.ContainsFunc(resp.GetNodes(), func(n *suilv1.Node) bool { return t.nodes[n.GetName()] != nil }):
			return true, nil
		}
		if req.PageToken = resp.GetNextPageToken(); req.GetPageToken() == "" {
			return false, err
		}
	}
}

// planBadge says in one badge how far a plan has come. It is empty if the run's state says all. Apply may be nil.
func planBadge(plan, apply *suilv1.Run) badge {
	b := approvalBadge(plan)
	switch failed := plan.GetCounts().GetFailed() + plan.GetCounts().GetUnreachable(); {
	case apply != nil && !isRejected(plan):
		return applyBadge(apply)
	case b.Text != "" && failed > 0 && checkOpen(plan) == nil:
		return badge{toneWarn, b.Text + " (" + phrase.Count(failed, "node") + " not planned)"}
	}
	return b
}

// applyBadge says how a plan's apply has ended.
func applyBadge(apply *suilv1.Run) badge {
	state := stateBadge(apply.GetState())
	switch skipped := apply.GetCounts().GetSkipped(); {
	case isRunning(apply):
		return badge{state.Tone, "being applied"}
	case apply.GetState() != suilv1.RunState_RUN_STATE_SUCCEEDED:
		return badge{state.Tone, "apply " + state.Text}
	case skipped > 0:
		return badge{toneWarn, "apply skipped " + phrase.Count(skipped, "node")}
	}
	return badge{toneOK, "applied"}
}
