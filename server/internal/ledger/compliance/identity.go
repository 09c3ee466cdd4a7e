package compliance

import (
	"context"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

const (
	endReplaced = "no run has observed it on the machine that now has this name"
	endMoved    = "no run has observed it at the node's present address"
)

// identity is what tells whether a run was on the machine that now has the node's name.
type identity struct {
	// facts are those of the machine that was reached last.
	facts *suilv1.Facts
	// record is about the machine that was applied to last.
	record *storev1.Machine
	// digest is that machine's in a plan's binding, once one is known.
	digest string
}

// elsewhere says why the next earlier run may have been on another machine, or returns "".
func (h *history) elsewhere(ctx context.Context, r *run) (why string, err error) {
	if len(h.read) == 0 && h.moved(ctx, r) {
		return endMoved, nil
	}
	var same bool
	digest := r.report.GetBinding().GetMachineDigest()
	switch {
	case len(h.read) == 0 && !r.row.GetFinishedAt().AsTime().Before(h.facts.GetCollectedAt().AsTime()):
		same = true // The facts are this run's.
	case digest != "":
		same = digest == h.digest || h.planSaw(r)
	case h.replaced():
	case h.record.GetHold() != nil: // A hold is dropped when an apply meets another machine.
		same = true
	default:
		same, err = h.remembers(ctx, r)
	}
	if !same {
		return endReplaced, err
	}
	if digest != "" {
		h.digest = digest
	}
	return "", nil
}

// moved reports whether the site has given the node another address since a run.
func (h *history) moved(ctx context.Context, r *run) bool {
	if r.row.GetSiteRevision() == h.query.revision || r.scheduledUnder == h.query.revision {
		return false
	}
	earlier, err := h.query.compilerOf(ctx, r)
	if err != nil {
		return false
	}
	then, err := earlier.Site().Node(h.node.Name)
	return err == nil && (then.Deployment.SSHHost != h.node.Deployment.SSHHost || then.Deployment.Transport != h.node.Deployment.Transport)
}

func (h *history) planSaw(r *run) bool {
	key, err := h.query.key()
	return err == nil && converge.SawMachine(r.report, key, h.facts, h.record.GetIdentity().GetHostKey())
}

// replaced reports whether the machine that was reached last is not the one that was applied to.
func (h *history) replaced() bool {
	id, keys := h.record.GetIdentity(), h.facts.GetSshHostKeys()
	otherKey := id.GetHostKey() != "" && len(keys) > 0 && !slices.Contains(keys, id.GetHostKey())
	return id != nil && (id.GetMachineId() != h.facts.GetMachineId() || otherKey)
}

// remembers reports whether the machine's record has a resource that an apply, and no later
// one, put there. The record starts afresh on another machine.
func (h *history) remembers(ctx context.Context, r *run) (bool, error) {
	if h.record.GetResources() == "" {
		return false, nil
	}
	var managed storev1.MachineResources
	_, err := store.Optional(store.Get(ctx, h.query.Store, func(reader store.Reader) (struct{}, error) {
		return struct{}{}, store.Decode(reader, h.record.GetResources(), &managed)
	}))
	return slices.ContainsFunc(managed.GetResources(), func(resource *storev1.MachineResource) bool {
		id := kind.IDOf(resource.GetId())
		return r.declared[id] != nil && !slices.ContainsFunc(h.read, func(later *run) bool { return !later.row.GetNoop() && later.declared[id] != nil })
	}), err
}
