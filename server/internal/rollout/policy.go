package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// A run meets the policy at four points, and each reads the one in force from the store:
//
//   - when it starts, for all its nodes and the hosts of their hooks (screening);
//   - at each node's turn (takeTurn);
//   - when a login shows that a node is another's machine (recognize);
//   - before a node's hooks begin, for their hosts (checkHosts).
//
// What a hook owes is paid whatever the policy says, and the schedule only restores (but see boot.go).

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

// touched returns the nodes that a run over these may change: themselves, and the hosts of their hooks.
func touched(record *storev1.Run, s *site.Site, nodes ...*site.Node) (all []machine.Node) {
	seen := map[*site.Node]bool{}
	add := func(nodes ...*site.Node) {
		for _, node := range nodes {
			if !seen[node] {
				seen[node], all = true, append(all, machine.NodeOf(node))
			}
		}
	}
	if add(nodes...); isAdHoc(record) {
		return all
	}
	for _, node := range nodes {
		for _, hook := range s.HooksFor(node) {
			add(hook.Hosts(node)...)
		}
	}
	return all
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

func changeOf(record *storev1.Run) policy.Change {
	change := policy.Change{ConvergedOn: record.GetConvergedOn(), Approvals: record.GetApprovals()}
	if !isAdHoc(record) {
		change.Revision = record.GetInfo().GetRevision()
	}
	return change
}

// ruleReader is the part of a transaction that checking a run under way needs.
type ruleReader interface {
	environment.Reader
	approvalReader
}

// refusalOf returns why a run that is under way may not go to these nodes now, or nil if it may.
func refusalOf(r ruleReader, record *storev1.Run, nodes ...machine.Node) (refusal, _ error) {
	info := record.GetInfo()
	if record.GetScheduledUnder() != "" && !isBoot(record) || info.GetOverridePolicy() != "" {
		return nil, nil
	}
	p, err := r.Policy()
	if err != nil || p == nil && len(record.GetScope()) == 0 {
		return nil, err
	}
	members, err := environment.Of(r, p, nodes...)
	if err != nil {
		return nil, err
	}
	if refusal := environment.Within(record.GetScope(), members); refusal != nil || info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY || record.GetFetch() != nil {
		return refusal, nil
	}
	in, change := environment.Union(p, members), changeOf(record)
	if isBoot(record) {
		return in.CheckFreezes(time.Now()), nil
	}
	if change.Approvals, refusal, err = approvalsNow(r, record); refusal != nil || err != nil {
		return refusal, err
	}
	return in.Check(change, time.Now()), nil
}

func nodeInRun(node *storev1.RunNode) machine.Node {
	return machine.Node{Name: node.GetNode(), Labels: node.GetLabels(), Address: node.GetAddress()}
}

// CheckScope refuses a run that has a node outside a scope.
func CheckScope(r store.Reader, scope policy.Scope, run string) error {
	if len(scope) == 0 {
		return nil
	}
	parts, err := history.Nodes(r, run)
	nodes := make([]machine.Node, len(parts))
	for i, part := range parts {
		nodes[i] = nodeInRun(part)
	}
	return cmp.Or(err, environment.CheckScope(r, scope, nodes...))
}

// checkHosts refuses to begin a node's hooks if the run may not go to one of the other nodes that they run on.
func (h *hooks) checkHosts(ctx context.Context) error {
	t := h.job.target
	hosts := touched(t.record, t.compiler.Site(), t.node)[1:]
	if len(hosts) == 0 {
		return nil
	}
	refusal, err := store.Get(ctx, t.run.store, func(r store.Reader) (error, error) { return refusalOf(r, t.record, hosts...) })
	if refusal != nil {
		return fmt.Errorf("its hooks may not run: %w", refusal)
	}
	return err
}

// recognize notes if a login has reached the machine of another node, by whatever address.
// The node is then in that one's environments too, and the error says so if they refuse the run.
func (t *target) recognize(ctx context.Context, seen machine.Seen) error {
	node := machine.NodeOf(t.node)
	var sighting *storev1.Sighting
	var other string
	var news bool
	err := t.run.store.View(ctx, func(r store.Reader) error {
		if p, err := r.Policy(); p == nil || t.isScheduled() {
			return err
		}
		m, err := machine.Get(r, t.name)
		if err == nil {
			sighting, other, err = machine.Recognize(r, m, node, seen)
			news = !proto.Equal(sighting, m.GetSighting())
		}
		return err
	})
	if err == nil && news {
		err = t.run.store.Update(ctx, func(tx store.Tx) error {
			return machine.Update(tx, t.name, func(m *storev1.Machine) error {
				m.Sighting = sighting
				return nil
			})
		})
	}
	if err != nil || sighting == nil {
		return err
	}
	refusal, err := store.Get(ctx, t.run.store, func(r store.Reader) (error, error) { return refusalOf(r, t.record, node) })
	if refusal != nil {
		return converge.RefusalError{Cause: fault.Errorf("it is the machine of the node %s: %w", other, refusal).
			Hint("check its address; if that is right, the next run treats it as %s from the start", other)}
	}
	return err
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
