package rollout

import (
	"cmp"
	"context"
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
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
	Hold *storev1.Hold
	// Hosts are the other nodes that the hold's hooks run on. Only a boot needs them.
	Hosts   []machine.Node
	Mode    suilv1.RunMode
	Trigger suilv1.Trigger
	Caller  policy.Caller
}

// Start starts the run on a node that no other run has claimed. It claims the node at once,
// so that no rollout can pass between choosing the revision and applying it.
func (s Scheduled) Start(tx ScheduleTx) (*suilv1.Run, error) {
	revision, err := tx.Revision(cmp.Or(s.Hold.GetRevision(), s.Current))
	if err != nil {
		return nil, err
	}
	record := &storev1.Run{
		ScheduledUnder: s.Current, Sort: siteSort(), LookedUp: s.Hold.GetLookedUp(), Builtins: s.Hold.GetBuiltins(), Scope: s.Caller.Scope,
		Info: &suilv1.Run{
			Id:          ledgerrow.NewID(),
			Mode:        s.Mode,
			State:       suilv1.RunState_RUN_STATE_RUNNING,
			Revision:    revision.GetInfo().GetId(),
			Commit:      revision.GetInfo().GetCommit(),
			Targets:     &suilv1.Selector{Nodes: []string{s.Node.Name}},
			Rollout:     &suilv1.Rollout{Parallel: 1},
			Trigger:     s.Trigger,
			TriggeredBy: s.Caller.Actor,
			StartedAt:   timestamppb.Now(),
		},
	}
	if s.Hold != nil {
		record.Sort = &storev1.Run_Hold{Hold: &storev1.HoldRun{}}
	}
	if isBoot(record) {
		if err := s.screenBoot(tx, record); err != nil {
			return nil, err
		}
	}
	progress, nodes := pace.Arrange(record.GetInfo(), []*site.Node{s.Node}, nil)
	claim := claimOf(nodes[0], progress.GetApply())
	claim.Scheduled = true
	run := history.Summarize(record, progress)
	if err := errors.Join(create(tx, record, progress, nodes), tx.PutClaim(claim)); err != nil || !isBoot(record) {
		return run, err
	}
	return run, audit.RunStarted(tx, run)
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
