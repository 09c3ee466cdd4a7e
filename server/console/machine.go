package console

import (
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/phrase"
)

// machineView is a machine, as Fleet and Node show it.
type machineView struct{ *suilv1.Machine }

// Flags returns the badges of all that is true of the machine besides its state. That it is behind is
// shown with its revision.
func (m machineView) Flags() (flags []badge) {
	for _, c := range condition.All() {
		implied := c == condition.NotEnforced && !m.NotEnforced()
		if !condition.IsState(c) && condition.Holds(c, m.Machine) && !implied && c != condition.Behind {
			flags = append(flags, conditionBadge(c))
		}
	}
	return flags
}

// NotEnforced reports whether the schedule leaves the machine's drift, for another reason than a pause.
func (m machineView) NotEnforced() bool {
	return condition.Holds(condition.NotEnforced, m.Machine) && m.GetEnforcement() != suilv1.Enforcement_ENFORCEMENT_PAUSED
}

// Badge returns the badge of the machine's state.
func (m machineView) Badge() badge {
	for _, c := range condition.All() {
		if condition.IsState(c) && condition.Holds(c, m.Machine) {
			return conditionBadge(c)
		}
	}
	return conditionBadge(condition.Unknown)
}

func conditionBadge(c suilv1.MachineCondition) badge {
	switch c {
	case condition.Pending:
		return badge{toneChanged, "pending"}
	case condition.Unknown:
		return badge{toneMuted, "unknown"}
	case condition.Stale:
		return badge{toneWarn, "silent"}
	case condition.Drained:
		return badge{toneFailed, "drained"}
	case condition.RebootOwed:
		return badge{toneWarn, "needs reboot"}
	case condition.NotEnforced:
		return badge{toneWarn, "not enforced"}
	}
	return stateBadge(c)
}

// FailingFor returns how long the machine has been failing. It is empty if that is not known.
func (m machineView) FailingFor() string {
	if m.GetFailingSince() == nil {
		return ""
	}
	return strings.TrimSuffix(ago(m.GetFailingSince()), " ago")
}

// Every returns how often the machine should run.
func (m machineView) Every() string { return phrase.Interval(m.GetInterval().AsDuration()) }

// Last returns the machine's last scheduled or real run.
func (m machineView) Last() rowView { return rowView{m.GetLastRun()} }

// rowView is a row of the ledger, which may be nil.
type rowView struct{ *suilv1.ConvergenceRun }

// URL returns that of the row's report. It is empty for another tool's row.
func (row rowView) URL() string {
	if row.GetTool() != suilv1.Tool_TOOL_SUIL {
		return ""
	}
	return reportURL(row.GetExternalRef(), row.GetNode())
}

// Badge says how the run ended.
func (row rowView) Badge() badge {
	if row.GetFinishedAt() == nil {
		return badge{toneRunning, "running"}
	}
	return stateBadge(row.GetStatus())
}

// Sort says what kind of run it was.
func (row rowView) Sort() string {
	scheduled := row.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL
	switch {
	case row.GetTool() != suilv1.Tool_TOOL_SUIL:
		return words(row.GetTool()) + " run"
	case row.GetAction() != "":
		return row.GetAction()
	case row.GetNoop() && scheduled:
		return "audit"
	case row.GetNoop():
		return "plan"
	case scheduled:
		return "scheduled run"
	}
	return "apply"
}
