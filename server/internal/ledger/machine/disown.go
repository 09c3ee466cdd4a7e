package machine

import (
	"errors"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

// DisownTx is the part of a transaction that disowning needs.
type DisownTx interface {
	store.MachineTx
	store.ContentTx
	store.AuditTx
	store.RunReader
	store.ClaimTx
}

// Disown forgets some of a machine's resources, with their parts, so that nothing of them is listed or removed.
// It returns all that it forgot. One that is still declared comes back with the next apply, as something that was there before.
// An id may also be that of an owed hook, which is then given up.
func Disown(tx DisownTx, actor, node string, ids []*suilv1.ResourceId) (forgotten []*suilv1.ResourceId, _ error) {
	claims, err := tx.Claims()
	if err != nil {
		return nil, err
	}
	// The run would store the record as it read it.
	if slices.ContainsFunc(claims, func(c *storev1.Claim) bool { return c.GetNode() == node }) {
		return nil, fault.Precondition.Errorf("a run is at work on %q", node).Hint("try again when it has ended")
	}
	err = Update(tx, node, func(m *storev1.Machine) error {
		resources, err := recorded(tx, m)
		if err != nil {
			return err
		}
		asked, found := make(map[kind.ID]bool), make(map[kind.ID]bool)
		for _, id := range ids {
			asked[kind.IDOf(id)] = true
		}
		for i, a := range resources.GetResources() {
			if id, whole := kind.IDOf(a.GetId()), kind.IDOf(a.GetPartOf()); asked[id] || a.GetPartOf() != nil && asked[whole] {
				found[id], found[whole], forgotten = true, true, append(forgotten, a.GetId())
				resources.Resources[i] = &storev1.MachineResource{Id: a.GetId(), Disowned: true}
				err = errors.Join(err, store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_RESOURCE_DISOWNED, node+" "+id.String()))
			}
		}
		for _, id := range ids {
			if owed := func(o *storev1.OwedHook) bool { return kind.IDOf(HookID(o.GetTask(), o.GetRunOn())) == kind.IDOf(id) }; slices.ContainsFunc(m.GetOwedHooks(), owed) {
				found[kind.IDOf(id)], forgotten = true, append(forgotten, id)
				err = errors.Join(err, ClearHooks(tx, m, owed), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_RESOURCE_DISOWNED, node+" "+kind.IDOf(id).String()))
			}
			if !found[kind.IDOf(id)] {
				return fault.NotFound.Errorf("Suil has no record of %s on %q", kind.IDOf(id), node).Hint("`suilctl plan NODE` lists what is no longer managed")
			}
		}
		return errors.Join(err, SetResources(tx, m, resources))
	})
	return forgotten, err
}
