package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/phrase"
)

type machine = *suilv1.Machine

// machineTable returns a table with the columns node and tools, followed by the given ones.
func machineTable(columns ...Column[machine]) Table[machine] {
	return append(Table[machine]{
		textColumn("node", machine.GetName),
		toolsColumn(machine.GetTools),
	}, columns...)
}

func intervalColumn() Column[machine] {
	return textColumn("interval", func(m machine) string {
		if m.GetInterval() == nil {
			return ""
		}
		return phrase.Interval(m.GetInterval().AsDuration())
	})
}

func lastRunColumn() Column[machine] {
	return Column[machine]{Name: "last_run", Cell: func(m machine) styled.Line { return rowStatus(m.GetLastRun()) }}
}

// Stale is the table of machines that have gone silent.
func Stale() Table[machine] {
	return machineTable(intervalColumn(), timeColumn("last_success", machine.GetLastSuccessAt), lastRunColumn())
}

// Coverage is the table of whether machines keep to their schedules.
func Coverage() Table[machine] {
	return machineTable(wordColumn("coverage", machine.GetCoverage), intervalColumn(), timeColumn("last_reached", machine.GetCoveredAt), lastRunColumn())
}

// Matches is the table of the machines that a query found.
func Matches() Table[machine] {
	return machineTable(
		textColumn("role", machine.GetRole),
		textColumn("os", func(m machine) string { return osName(m.GetOs()) }),
		listColumn("labels", func(m machine) []string { return Labels(&suilv1.Node{Labels: m.GetLabels()}) }),
		listColumn("resources", func(m machine) []string { return resources(m.GetResources()) }),
	)
}

// MachineStates is the table behind Status, for CSV.
func MachineStates() Table[machine] {
	flag := func(name string, set func(machine) bool) Column[machine] {
		return csvOnly(name, func(m machine) string { return strconv.FormatBool(set(m)) })
	}
	return machineTable(
		csvOnly("state", func(m machine) string { return cmp.Or(plain.Word(m.GetState()), "unknown") }),
		flag("stale", machine.GetStale), flag("paused", machine.GetPaused), flag("behind", machine.GetBehind),
		csvOnly("revision", machine.GetRevision), timeColumn("last_success", machine.GetLastSuccessAt),
		csvOnly("enforcement", func(m machine) string { return plain.Word(m.GetEnforcement()) }),
		flag("drained", isDrained), flag("reboot_owed", machine.GetRebootOwed),
	)
}

// A Group is the machines that are in one state, or have one flag such as stale.
type Group struct {
	Name  string // as JSON has it
	Nodes []string

	style styled.Style
	// rare says that the group is shown only if it has nodes.
	rare bool
}

// Groups returns a group for each state and for each flag. A machine has one state, and any number of
// flags.
func Groups(machines []*suilv1.Machine) []Group {
	group := func(c suilv1.MachineCondition, style styled.Style) Group {
		g := Group{Name: plain.Word(c), style: style, rare: c == condition.Drained || c == condition.RebootOwed}
		for _, m := range machines {
			if condition.Holds(c, m) {
				g.Nodes = append(g.Nodes, m.GetName())
			}
		}
		return g
	}
	return []Group{
		group(condition.Converged, styled.Green),
		group(condition.Drifted, styled.Yellow),
		group(condition.Failed, styled.Red),
		group(condition.Pending, styled.Yellow),
		group(condition.Unknown, styled.Faint),
		group(condition.Stale, styled.Red),
		group(condition.Paused, styled.Cyan),
		group(condition.Behind, styled.Yellow),
		group(condition.Drained, styled.Red),
		group(condition.RebootOwed, styled.Yellow),
	}
}

func isDrained(m machine) bool { return condition.Holds(condition.Drained, m) }

// Status shows a fleet of any size on one screen.
func (w Width) Status(machines []*suilv1.Machine) []styled.Line {
	lines := []styled.Line{styled.Bold.Text(phrase.Count(len(machines), "machine"))}
	digits := len(fmt.Sprint(len(machines)))
	for _, g := range Groups(machines) {
		label := fmt.Sprintf("  %-9s %*d", strings.ReplaceAll(g.Name, "_", " "), digits, len(g.Nodes))
		if len(g.Nodes) > 0 {
			lines = append(lines, w.names(g.style.Text(label+" "), styled.Plain, g.Nodes, 1)...)
		} else if !g.rare {
			lines = append(lines, styled.Faint.Text(label))
		}
	}
	return slices.Concat(lines, w.notEnforced(machines), drained(machines))
}

// drained says what the first few drained nodes wait for, and what to do about it.
func drained(machines []*suilv1.Machine) (lines []styled.Line) {
	const most = 5
	machines = slices.DeleteFunc(slices.Clone(machines), func(m machine) bool { return !isDrained(m) })
	for _, m := range machines[:min(len(machines), most)] {
		var owed []string
		for _, hook := range m.GetOwedHooks() {
			owed = append(owed, phrase.Resource(hook.GetId()))
		}
		since := phrase.ShortRun(m.GetOwedHooks()[0].GetRunId())
		lines = append(lines, styled.Join(styled.Red.Text(m.GetName()+" is drained"), styled.Plain.Text(" by run "+since+", and is owed "+strings.Join(owed, ", "))))
		if task := m.GetOwedHooks()[0].GetUnfinishedTask(); task != "" {
			lines = append(lines, styled.Plain.Textf("  The task %s has not succeeded there, so the schedule leaves it drained. Run the task again, or check the node before you apply to it.", task))
		}
	}
	if len(lines) > 0 {
		lines = append(lines, styled.Faint.Text("  A node's next successful apply returns it to service."),
			styled.Faint.Text("  `suilctl disown NODE 'hook[...]'` gives a hook up."))
	}
	return lines
}

// notEnforced lists the scheduled nodes whose drift is not repaired, by the reason.
func (w Width) notEnforced(machines []*suilv1.Machine) (lines []styled.Line) {
	byReason := map[suilv1.Enforcement][]*suilv1.Machine{}
	for _, m := range machines {
		if condition.Holds(condition.NotEnforced, m) {
			byReason[m.GetEnforcement()] = append(byReason[m.GetEnforcement()], m)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		var names []string
		for _, m := range byReason[reason] {
			names = append(names, m.GetName())
		}
		first := byReason[reason][0]
		lines = append(lines, w.names(styled.Yellow.Text("not enforced ("+Words(reason)+"): "), styled.Plain, names, 1)...)
		lines = append(lines, styled.Indent(2, styled.Faint.Block(first.GetName()+": "+first.GetEnforcementDetail())...)...)
	}
	return lines
}

// Forgotten is the table of what was forgotten of machines.
func Forgotten() Table[*suilv1.ForgottenMachine] {
	return Table[*suilv1.ForgottenMachine]{
		textColumn("node", (*suilv1.ForgottenMachine).GetName),
		toolsColumn((*suilv1.ForgottenMachine).GetTools),
	}
}

func toolsColumn[T any](tools func(T) []suilv1.Tool) Column[T] {
	return listColumn("tools", func(row T) (words []string) {
		for _, tool := range tools(row) {
			words = append(words, plain.Word(tool))
		}
		return words
	})
}
