package rollout

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// ScheduleTx is the part of a transaction that starting a scheduled run needs.
type ScheduleTx interface {
	Tx
	store.RevisionReader
}

// Scheduled describes a run of the schedule, which has one node.
type Scheduled struct {
	// Node is the node in the revision Current.
	Node    *site.Node
	Current string
	// Hold is what the run restores or audits. Without one, it audits the current revision.
	Hold    *storev1.Hold
	Mode    suilv1.RunMode
	Trigger suilv1.Trigger
	Actor   string
}

// Start starts the run on a node that no other run has claimed. It claims the node at once,
// so that no rollout can pass between choosing the revision and applying it.
func (s Scheduled) Start(tx ScheduleTx) (*suilv1.Run, error) {
	revision, err := tx.Revision(cmp.Or(s.Hold.GetRevision(), s.Current))
	if err != nil {
		return nil, err
	}
	record := &storev1.Run{
		ScheduledUnder: s.Current, Sort: siteSort(), LookedUp: s.Hold.GetLookedUp(), Builtins: s.Hold.GetBuiltins(),
		Info: &suilv1.Run{
			Id:          ledgerrow.NewID(),
			Mode:        s.Mode,
			State:       suilv1.RunState_RUN_STATE_RUNNING,
			Revision:    revision.GetInfo().GetId(),
			Commit:      revision.GetInfo().GetCommit(),
			Targets:     &suilv1.Selector{Nodes: []string{s.Node.Name}},
			Rollout:     &suilv1.Rollout{Parallel: 1},
			Trigger:     s.Trigger,
			TriggeredBy: s.Actor,
			StartedAt:   timestamppb.Now(),
		},
	}
	if s.Hold != nil {
		record.Sort = &storev1.Run_Hold{Hold: &storev1.HoldRun{}}
	}
	if err := auditIfFrozen(tx, record.GetInfo(), s.Node); err != nil {
		return nil, err
	}
	progress, nodes := pace.Arrange(record.GetInfo(), []*site.Node{s.Node}, nil)
	claim := claimOf(nodes[0], progress.GetApply())
	claim.Scheduled = true
	return history.Summarize(record, progress), errors.Join(create(tx, record, progress, nodes), tx.PutClaim(claim))
}

// Admit runs a transaction that may start runs, unless the server is stopping.
func (e *Engine) Admit(ctx context.Context, write func(store.Tx) error) error {
	e.gate.RLock()
	defer e.gate.RUnlock()
	if e.draining {
		return ErrStopping
	}
	return e.store.Update(ctx, write)
}
