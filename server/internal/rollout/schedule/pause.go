package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

const maxReason = 500

// Pause keeps applies off nodes, on behalf of an actor, and returns the pauses.
func (s *Scheduler) Pause(ctx context.Context, actor string, req *suilv1.PauseNodesRequest) ([]*suilv1.Pause, error) {
	switch reason := req.GetReason(); {
	case req.GetDuration().AsDuration() <= 0:
		return nil, fault.Invalid.Errorf("a pause needs a duration above zero")
	case strings.TrimSpace(reason) == "" || len(reason) > maxReason:
		return nil, fault.Invalid.Errorf("a pause needs a reason, of up to %d bytes", maxReason)
	}
	c, err := s.load(ctx, "")
	if err != nil {
		return nil, err
	}
	nodes, err := c.Select(req.GetTargets())
	if err != nil {
		return nil, err
	}
	now := time.Now()
	pauses := make([]*suilv1.Pause, len(nodes))
	for i, node := range nodes {
		pauses[i] = &suilv1.Pause{
			Node: node.Name, Reason: req.GetReason(), PausedBy: actor,
			PausedAt: timestamppb.New(now), Until: timestamppb.New(now.Add(req.GetDuration().AsDuration())),
		}
	}
	detail := fmt.Sprintf("for %s: %s", req.GetDuration().AsDuration(), req.GetReason())
	return pauses, s.Store.Update(ctx, func(tx store.Tx) error {
		for _, pause := range pauses {
			err := machine.Update(tx, pause.GetNode(), func(m *storev1.Machine) error {
				m.Pauses = append(machine.Pauses(m, now), pause)
				return errors.Join(machine.Announce(tx, m), store.AuditDetail(tx, actor, suilv1.AuditAction_AUDIT_ACTION_NODE_PAUSED, m.GetNode(), detail))
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Unpause ends all the pauses of nodes, on behalf of an actor, and returns them. A name may
// also be that of a paused node which the site no longer has.
func (s *Scheduler) Unpause(ctx context.Context, actor string, targets *suilv1.Selector) (ended []*suilv1.Pause, _ error) {
	c, err := s.load(ctx, "")
	if err != nil {
		return nil, err
	}
	err = s.Store.Update(ctx, func(tx store.Tx) error {
		ended = nil
		all, err := machine.All(tx)
		if err != nil {
			return err
		}
		var gone []string
		for _, m := range all {
			pauses := machine.Pauses(m, time.Now())
			if len(pauses) == 0 {
				continue
			}
			node, err := c.Node(m.GetNode())
			if err != nil {
				node, gone = &site.Node{Name: m.GetNode()}, append(gone, m.GetNode())
			}
			if !node.Matches(targets) {
				continue
			}
			ended, m.Pauses = append(ended, pauses...), nil
			if err := errors.Join(tx.PutMachine(m), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_NODE_UNPAUSED, m.GetNode())); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(targets.GetNodes(), func(name string) bool { return slices.Contains(gone, name) }) {
			return nil
		}
		_, err = c.Select(targets) // It refuses a typo.
		return err
	})
	return ended, err
}

// Pauses returns every pause in force, by node and then oldest first.
func Pauses(r store.MachineReader) (pauses []*suilv1.Pause, _ error) {
	all, err := machine.All(r)
	for _, m := range all {
		pauses = append(pauses, machine.Pauses(m, time.Now())...)
	}
	return pauses, err
}
