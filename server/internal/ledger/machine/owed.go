package machine

import (
	"cmp"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// OwesReboot reports whether a change has called for a reboot that the machine has not had.
func OwesReboot(m *storev1.Machine) bool {
	return slices.ContainsFunc(m.GetOwed(), func(o *storev1.Owed) bool { return o.GetId().GetKind() == "reboot" && !o.GetPaid() })
}

// Drained reports whether a hook may have taken a machine out of service, and none has put it back.
func Drained(m *storev1.Machine) bool { return len(m.GetOwedHooks()) > 0 }

// HookKind is the kind in a [HookID]. No resource has it.
const HookKind = "hook"

// HookID returns what events, reports and [Disown] call a hook's task on one node.
func HookID(task, runOn string) *suilv1.ResourceId {
	return &suilv1.ResourceId{Kind: HookKind, Name: task + " on " + runOn}
}

// OwedHooks returns what has yet to return a machine to service, as the API shows it.
func OwedHooks(m *storev1.Machine) (hooks []*suilv1.OwedHook) {
	for _, o := range slices.Backward(m.GetOwedHooks()) {
		if !slices.ContainsFunc(hooks, func(h *suilv1.OwedHook) bool { return h.GetTask() == o.GetTask() && h.GetRunOn() == o.GetRunOn() }) {
			hooks = append(hooks, &suilv1.OwedHook{
				Task: o.GetTask(), RunOn: o.GetRunOn(), RunId: o.GetRunId(), Id: HookID(o.GetTask(), o.GetRunOn()), UnfinishedTask: UnfinishedTask(m.GetOwedHooks()),
			})
		}
	}
	return hooks
}

// UnfinishedTask returns the task that may have broken a machine with these debts, or "" if there is none.
func UnfinishedTask(owed []*storev1.OwedHook) (task string) {
	for _, o := range owed {
		task = cmp.Or(task, o.GetUnfinishedTask())
	}
	return task
}

// SameHook reports whether two debts are to run one task of one revision on one node.
func SameHook(a, b *storev1.OwedHook) bool {
	return a.GetTask() == b.GetTask() && a.GetRunOn() == b.GetRunOn() && a.GetRevision() == b.GetRevision()
}

// OweHooks adds to what must run before a machine is back in service. Until then its
// node keeps a place under limits, which no run's end releases.
func OweHooks(tx store.ClaimTx, m *storev1.Machine, node *storev1.RunNode, owed []*storev1.OwedHook) error {
	for _, o := range owed {
		if !slices.ContainsFunc(m.GetOwedHooks(), func(other *storev1.OwedHook) bool { return SameHook(o, other) }) {
			m.OwedHooks = append(m.OwedHooks, o)
		}
	}
	return tx.PutClaim(&storev1.Claim{Drained: m.GetNode(), Role: node.GetRole(), Groups: node.GetGroups(), Labels: node.GetLabels()})
}

// ClearHooks forgets the owed hooks that are done. With the last, the node gives up its place under limits.
func ClearHooks(tx store.ClaimTx, m *storev1.Machine, done func(*storev1.OwedHook) bool) error {
	if m.OwedHooks = slices.DeleteFunc(m.GetOwedHooks(), done); Drained(m) {
		return nil
	}
	return tx.DeleteDrained(m.GetNode())
}
