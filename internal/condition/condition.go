// Package condition says which states and flags a machine has, so that the server's counts,
// the terminal and the console agree.
package condition

import suilv1 "suil.dev/suil/gen/suil/v1"

// The conditions. A machine is in one of the first five, and in any number of the others.
const (
	Converged   = suilv1.MachineCondition_MACHINE_CONDITION_CONVERGED
	Drifted     = suilv1.MachineCondition_MACHINE_CONDITION_DRIFTED
	Failed      = suilv1.MachineCondition_MACHINE_CONDITION_FAILED
	Pending     = suilv1.MachineCondition_MACHINE_CONDITION_PENDING
	Unknown     = suilv1.MachineCondition_MACHINE_CONDITION_UNKNOWN
	Stale       = suilv1.MachineCondition_MACHINE_CONDITION_STALE
	Paused      = suilv1.MachineCondition_MACHINE_CONDITION_PAUSED
	Behind      = suilv1.MachineCondition_MACHINE_CONDITION_BEHIND
	Drained     = suilv1.MachineCondition_MACHINE_CONDITION_DRAINED
	RebootOwed  = suilv1.MachineCondition_MACHINE_CONDITION_REBOOT_OWED
	NotEnforced = suilv1.MachineCondition_MACHINE_CONDITION_NOT_ENFORCED
)

// All returns every condition, the states first.
func All() []suilv1.MachineCondition {
	return []suilv1.MachineCondition{Converged, Drifted, Failed, Pending, Unknown, Stale, Paused, Behind, Drained, RebootOwed, NotEnforced}
}

// IsState tells a state from a flag.
func IsState(c suilv1.MachineCondition) bool { return Converged <= c && c <= Unknown }

// Holds reports whether a machine is in a condition. One that is not set holds for every machine.
func Holds(c suilv1.MachineCondition, m *suilv1.Machine) bool {
	switch c {
	case Converged:
		return m.GetState() == suilv1.MachineState_MACHINE_STATE_CONVERGED
	case Drifted:
		return m.GetState() == suilv1.MachineState_MACHINE_STATE_DRIFTED
	case Failed:
		return m.GetState() == suilv1.MachineState_MACHINE_STATE_FAILED
	case Pending:
		return m.GetState() == suilv1.MachineState_MACHINE_STATE_PENDING
	case Unknown:
		return m.GetState() == suilv1.MachineState_MACHINE_STATE_UNSPECIFIED
	case Stale:
		return m.GetStale()
	case Paused:
		return m.GetPaused()
	case Behind:
		return m.GetBehind()
	case Drained:
		return len(m.GetOwedHooks()) > 0
	case RebootOwed:
		return m.GetRebootOwed()
	case NotEnforced:
		return m.GetEnforcement() > suilv1.Enforcement_ENFORCEMENT_UNSCHEDULED
	}
	return c == suilv1.MachineCondition_MACHINE_CONDITION_UNSPECIFIED
}

// Count counts the machines in each condition.
func Count(machines []*suilv1.Machine) *suilv1.MachineCounts {
	counts := &suilv1.MachineCounts{Total: int32(len(machines))}
	for _, c := range All() {
		count := &suilv1.ConditionCount{Condition: c}
		for _, m := range machines {
			if Holds(c, m) {
				count.Machines++
			}
		}
		counts.Conditions = append(counts.Conditions, count)
	}
	return counts
}
