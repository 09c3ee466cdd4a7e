package rollout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// A run meets the policy at four points, and each reads the one in force from the store:
//
//   - when it starts, for all its nodes and the hosts of their hooks (screening.go);
//   - at each node's turn (takeTurn);
//   - when a login shows that a node is another's machine (recognize);
//   - before a node's hooks begin, for their hosts (checkHosts).
//
// What a hook owes is paid whatever the policy says, and the schedule only restores (but see boot.go).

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
