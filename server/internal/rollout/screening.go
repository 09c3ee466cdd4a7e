package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// screening is the check of a run that is about to start. It completes the record, and may drop nodes.
type screening struct {
	spec
	req   request
	site  *site.Site
	nodes []*site.Node
	// halt, if set, is why an automatic rollout may take none of its nodes. It is recorded all the same.
	halt string
}

// screen returns the nodes that a run may start with.
func (e *Engine) screen(ctx context.Context, s *screening) ([]*site.Node, error) {
	err := e.store.View(ctx, s.run)
	if unapproved, ok := errors.AsType[*unapprovedError](err); ok {
		return nil, e.leaveWaiting(ctx, unapproved)
	}
	return s.nodes, err
}

func (s *screening) run(r store.Reader) error {
	info := s.record.GetInfo()
	p, err := r.Policy()
	if err != nil || p == nil {
		return cmp.Or(err, environment.CheckScope(r, s.record.GetScope(), machine.NodesOf(s.nodes)...))
	}
	members, err := environment.Of(r, p, touched(s.record, s.site, s.nodes...)...)
	if err != nil {
		return err
	}
	in := environment.Union(p, members)
	s.record.Environments = in.Names()
	if err := s.checkScope(members); err != nil || s.record.GetFetch() != nil {
		return err
	}
	if !isAdHoc(s.record) {
		if s.record.ConvergedOn, err = environment.ConvergedOn(r, p, info.GetRevision(), machine.NodesOf(s.site.Nodes())); err != nil {
			return err
		}
	}
	switch {
	case s.record.GetAutomatic():
		s.keepAllowed(p, members)
		return nil
	case info.GetMode() == suilv1.RunMode_RUN_MODE_PLAN:
		info.Approval = in.Approval(info)
		if err := s.checkRules(p, members); err != nil && !errors.Is(err, policy.ErrNeedsApproval) && s.req.GetOverridePolicy() == "" {
			info.PolicyRefuses = true
			warn(info, "policy would refuse to apply this now: %s", err)
		}
		return nil
	case s.req.GetOverridePolicy() != "":
		info.OverridePolicy = s.req.GetOverridePolicy()
		return nil
	}
	return s.checkApply(r, p, members)
}

func (s *screening) checkApply(r approvalReader, p *suilv1.Policy, members []environment.Member) error {
	info, in := s.record.GetInfo(), environment.Union(p, members)
	named, err := s.takeApprovals(r, in)
	if err != nil {
		return err
	}
	err = s.checkRules(p, members)
	switch {
	case !errors.Is(err, policy.ErrNeedsApproval):
		return err
	case named:
		return &unapprovedError{plan: info.GetPlanId(), in: in, cause: err}
	case isAdHoc(s.record):
		return fault.Precondition.Errorf("%w, and a command has no plan to approve", err).Hint("make it a task, or pass --override-policy REASON")
	case !s.req.GetRequestApproval():
		return fault.Precondition.Errorf("%w", err).Hint("make a plan, have it approved, and apply that")
	}
	info.Mode, info.PlanId, s.record.LookedUp, s.record.Approvals = suilv1.RunMode_RUN_MODE_PLAN, "", "", nil
	info.Approval = in.Approval(info)
	info.Approval.Requested = true
	return nil
}

// keepAllowed leaves an automatic rollout the nodes that it may change at once, with the hosts of their hooks.
func (s *screening) keepAllowed(p *suilv1.Policy, members []environment.Member) {
	refusals := map[string]error{}
	for _, m := range members {
		refusals[m.Machine.GetNode()] = m.In.Check(changeOf(s.record), time.Now())
	}
	var reasons []string
	left := map[string]int{}
	allowed := slices.DeleteFunc(slices.Clone(s.nodes), func(node *site.Node) bool {
		for _, n := range touched(s.record, s.site, node) {
			if refusal := refusals[n.Name]; refusal != nil {
				if n.Name != node.Name {
					refusal = fmt.Errorf("%s: %w", describeHook(s.site, n.Name, node), refusal)
				}
				if left[refusal.Error()]++; left[refusal.Error()] == 1 {
					reasons = append(reasons, refusal.Error())
				}
				return true
			}
		}
		return false
	})
	if len(allowed) == 0 {
		s.halt = "the policy allows no node at once: " + reasons[0]
		return
	}
	s.nodes = allowed
	kept := map[string]bool{}
	for _, n := range touched(s.record, s.site, s.nodes...) {
		kept[n.Name] = true
	}
	members = slices.DeleteFunc(members, func(m environment.Member) bool { return !kept[m.Machine.GetNode()] })
	s.record.Environments = environment.Union(p, members).Names()
	for _, reason := range reasons {
		warn(s.record.GetInfo(), "it leaves out %d of the nodes: %s", left[reason], reason)
	}
}

func warn(run *suilv1.Run, format string, args ...any) {
	run.Problems = append(run.Problems, problem.Warnf(problem.Pos{}, format, args...).Problems...)
}

// inEnvironment returns those of the nodes that are in an environment, and have not left the site.
func inEnvironment(r environment.Reader, name string, nodes []*site.Node) (in []*site.Node, _ error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	if _, err := policy.Find(p, name); err != nil {
		return nil, err
	}
	members, err := environment.Of(r, p, machine.NodesOf(nodes)...)
	for i, m := range members {
		if m.Own.Has(name) && !m.Machine.GetRetired() {
			in = append(in, nodes[i])
		}
	}
	if len(in) == 0 && err == nil {
		return nil, fault.NotFound.Errorf("no target is in %s", name)
	}
	return in, err
}

// recordOverride audits and announces a run that overrides the policy.
func recordOverride(tx Tx, run *suilv1.Run) error {
	reason := run.GetOverridePolicy()
	if reason == "" {
		return nil
	}
	return errors.Join(
		audit.Run(tx, run.GetTriggeredBy(), suilv1.AuditAction_AUDIT_ACTION_POLICY_OVERRIDDEN, run.GetId(), reason),
		events.PolicyOverridden(tx, run, reason),
	)
}
