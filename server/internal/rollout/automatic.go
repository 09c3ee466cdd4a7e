package rollout

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// RollOut starts the automatic rollout of a stored revision. A second call with the
// same key returns the first one's run. The key must not start with an actor, as callers' keys do.
// It takes only the nodes that policy allows at once, and halts before the first if there are none.
func (e *Engine) RollOut(ctx context.Context, revision string, nodes []string, key string) (*suilv1.Run, error) {
	req := &suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY, Revision: revision, IdempotencyKey: key}
	return e.start(ctx, policy.Caller{Actor: "event:revision"}, key, req, func(store.Reader) (spec, error) {
		info := &suilv1.Run{Mode: req.GetMode(), Revision: revision, Trigger: suilv1.Trigger_TRIGGER_EVENT}
		return spec{record: &storev1.Run{Info: info, Sort: siteSort(), Automatic: true}, nodes: nodes}, nil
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

// chooseCanaries is chooseAmong for each stage. It returns the nodes' new order.
func (p *preparation) chooseCanaries(tx Tx, progress *storev1.Progress) (_ []*storev1.RunNode, err error) {
	nodes := slices.Clone(p.nodes)
	if len(progress.GetPace().GetStages()) == 0 {
		progress.Canaries, err = p.chooseAmong(tx, nodes, progress.GetCanaries())
		return nodes, err
	}
	rest := nodes
	for _, stage := range progress.GetPace().GetStages() {
		if stage.Canaries, err = p.chooseAmong(tx, rest[:stage.GetSize()], stage.GetCanaries()); err != nil {
			return nil, err
		}
		rest = rest[stage.GetSize():]
	}
	return nodes, nil
}

// chooseAmong moves to the first wave, in place, the nodes that the revision is likely to change.
// Any other would only be passed over, one after another, until such a node came up.
// It returns how many canaries are needed: none, if the rollout spreads nothing new.
func (p *preparation) chooseAmong(tx Tx, nodes []*storev1.RunNode, wanted int32) (int32, error) {
	machines, err := tx.MachinesOf(names(nodes))
	if err != nil {
		return 0, err
	}
	likely := func(node *storev1.RunNode) bool {
		m := machines[node.GetNode()]
		return m.GetFailedRollout() || !machine.Held(m) || p.digests[node.GetPosition()-1] != m.GetHold().GetCompiled().GetDigest()
	}
	if !slices.ContainsFunc(nodes, likely) {
		return 0, nil
	}
	if len(p.source.record.GetInfo().GetRollout().GetOrder()) > 0 {
		return wanted, nil // The site has said which nodes go first.
	}
	ready := func(node *storev1.RunNode) bool {
		return likely(node) && node.GetFailure() == nil && len(machine.Pauses(machines[node.GetNode()], time.Now())) == 0
	}
	n := min(int(wanted), len(nodes))
	canaries, rest := nodes[:n], nodes[n:]
	for i, node := range canaries {
		if likely(node) {
			continue
		}
		j := slices.IndexFunc(rest, ready)
		if j < 0 {
			break
		}
		if err := tx.SwapRunNodes(proto.CloneOf(node), proto.CloneOf(rest[j])); err != nil { // The transaction may run again.
			return 0, err
		}
		canaries[i], rest[j], rest = rest[j], node, rest[j+1:]
	}
	return wanted, nil
}
