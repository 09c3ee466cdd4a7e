package schedule

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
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
	now := time.Now()
	return s.changePauses(ctx, req.GetTargets(), func(tx store.Tx, node string) (*suilv1.Pause, error) {
		pause := &suilv1.Pause{
			Node: node, Reason: req.GetReason(), PausedBy: actor,
			PausedAt: timestamppb.New(now), Until: timestamppb.New(now.Add(req.GetDuration().AsDuration())),
		}
		return pause, errors.Join(tx.PutPause(pause), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_NODE_PAUSED, node))
	})
}

// Unpause ends the pauses of nodes, on behalf of an actor, and returns them.
func (s *Scheduler) Unpause(ctx context.Context, actor string, targets *suilv1.Selector) ([]*suilv1.Pause, error) {
	return s.changePauses(ctx, targets, func(tx store.Tx, node string) (*suilv1.Pause, error) {
		pause, err := ledger.PauseOf(tx, node, time.Now())
		if pause == nil {
			return nil, err
		}
		return pause, errors.Join(tx.DeletePause(node), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_NODE_UNPAUSED, node))
	})
}

// changePauses changes all the targets or none, and gathers the pauses that change returns.
func (s *Scheduler) changePauses(ctx context.Context, targets *suilv1.Selector, change func(store.Tx, string) (*suilv1.Pause, error)) (changed []*suilv1.Pause, _ error) {
	c, err := s.load(ctx, "")
	if err != nil {
		return nil, err
	}
	nodes, err := c.Select(targets)
	if err != nil {
		return nil, err
	}
	err = s.Store.Update(ctx, func(tx store.Tx) error {
		changed = nil
		for _, node := range nodes {
			pause, err := change(tx, node.Name)
			if err != nil {
				return err
			}
			if pause != nil {
				changed = append(changed, pause)
			}
		}
		return nil
	})
	return changed, err
}
