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
				Task: o.GetTask(), RunOn: o.GetRunOn(), RunId: m.GetOwedHooks()[0].GetRunId(), Id: HookID(o.GetTask(), o.GetRunOn()),
				UnfinishedTask: UnfinishedIn(m.GetOwedHooks()).Task(),
			})
		}
	}
	return hooks
}

// Unfinished is the work that began to change a drained machine, and has not succeeded since.
// It holds the names of tasks, which have a dot, and [SiteWork].
type Unfinished []string

// SiteWork stands for an apply or a repair.
const SiteWork = "apply"

// UnfinishedIn returns the work that may have broken a machine with these debts.
func UnfinishedIn(owed []*storev1.OwedHook) (u Unfinished) {
	for _, o := range owed {
		u = u.With(o.GetUnfinished()...).With(o.GetUnfinishedTask())
	}
	return u
}

// SetUnfinished replaces what [UnfinishedIn] finds in a machine's debts.
func SetUnfinished(m *storev1.Machine, u Unfinished) {
	for _, o := range m.GetOwedHooks() {
		o.Unfinished, o.UnfinishedTask = u, ""
	}
}

// With returns u and more work, sorted.
func (u Unfinished) With(work ...string) Unfinished {
	all := slices.Concat(u, work).Without("")
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns the rest of u.
func (u Unfinished) Without(work string) Unfinished {
	return slices.DeleteFunc(slices.Clone(u), func(other string) bool { return other == work })
}

// Task returns one of the tasks, or "" if there is none.
func (u Unfinished) Task() string { return cmp.Or(u.Without(SiteWork)...) }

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
