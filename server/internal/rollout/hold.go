package rollout

import (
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

// Hold describes a run that keeps one node where applies have left it.
type Hold struct {
	// Node is the node in the revision Current, which supplies its deployment.
	Node    *site.Node
	Current string
	// Revision and LookedUp are what it is compiled from.
	Revision, LookedUp string
	Mode               suilv1.RunMode
	Trigger            suilv1.Trigger
	Actor              string
}

// Start starts the run on a node that no other run has claimed. It claims the node at once,
// so that no rollout can pass between choosing the revision and applying it.
func (h Hold) Start(tx store.Tx) (*suilv1.Run, error) {
	revision, err := tx.Revision(h.Revision)
	if err != nil {
		return nil, err
	}
	record := &storev1.Run{LookedUp: h.LookedUp, HeldUnder: h.Current, Info: &suilv1.Run{
		Id:          ledgerrow.NewID(),
		Mode:        h.Mode,
		State:       suilv1.RunState_RUN_STATE_RUNNING,
		Revision:    h.Revision,
		Commit:      revision.GetInfo().GetCommit(),
		Targets:     &suilv1.Selector{Nodes: []string{h.Node.Name}},
		Rollout:     &suilv1.Rollout{Parallel: 1},
		Trigger:     h.Trigger,
		TriggeredBy: h.Actor,
		StartedAt:   timestamppb.Now(),
	}}
	progress, nodes := pace.Arrange(record.GetInfo(), []*site.Node{h.Node}, nil)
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

// RollOut starts an apply of a stored revision, which nobody asked for.
// A second call with the same key returns the first one's run.
func (e *Engine) RollOut(ctx context.Context, revision string, nodes []string, key string) (*suilv1.Run, error) {
	req := &suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY, Revision: revision, IdempotencyKey: key}
	return e.start(ctx, "event:revision", req, func(store.Reader) (spec, error) {
		info := &suilv1.Run{Mode: req.GetMode(), Revision: revision, Trigger: suilv1.Trigger_TRIGGER_EVENT}
		return spec{record: &storev1.Run{Info: info}, nodes: nodes}, nil
	})
}

// Supersede lets a run start no further node, since a later one takes its place.
func Supersede(tx Tx, run, reason string) error {
	progress, err := store.Optional(tx.Progress(run))
	if progress == nil || progress.GetOver() {
		return err
	}
	pace.Stop(progress, suilv1.RunState_RUN_STATE_CANCELED, reason)
	return stop(tx, progress)
}
