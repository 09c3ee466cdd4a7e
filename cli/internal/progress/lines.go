package progress

import (
	"slices"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// fewNodes is the largest number of nodes for which the summary has a line for each.
const fewNodes = 20

// opening returns the lines that an event adds above the live frame.
func (s *State) opening(e *suilv1.Event, w view.Width) []styled.Line {
	switch kind := e.GetKind().(type) {
	case *suilv1.Event_RunStarted:
		return []styled.Line{view.Heading(kind.RunStarted.GetRun())}
	case *suilv1.Event_RunCompiled:
		if !s.isPlan() {
			return w.Waves(kind.RunCompiled.GetWaves())
		}
	}
	return nil
}

// logged returns the lines that stand for an event where there is no live frame.
func (s *State) logged(e *suilv1.Event) []styled.Line {
	about := func(id *suilv1.ResourceId) styled.Line {
		return styled.Plain.Text(e.GetNode() + ": " + phrase.Resource(id) + ": ")
	}
	var lines []styled.Line
	switch kind := e.GetKind().(type) {
	case *suilv1.Event_WaveStarted:
		if len(s.waves) > 1 {
			lines = append(lines, styled.Bold.Textf("wave %d of %d", s.wave, len(s.waves)))
		}
	case *suilv1.Event_NodeProgressed:
		if kind.NodeProgressed.GetPhase() == suilv1.Phase_PHASE_QUEUED {
			lines = append(lines, styled.Plain.Text(e.GetNode()+": queued"))
		}
	case *suilv1.Event_ObservationDelayed:
		lines = append(lines, styled.Plain.Text(e.GetNode()+": waiting for "+view.Observation(kind.ObservationDelayed.GetObservation())))
	case *suilv1.Event_ObservationFinished:
		if o := kind.ObservationFinished.GetObservation(); o.GetDuration() != nil {
			lines = append(lines, styled.Plain.Text(e.GetNode()+": "+view.Observation(o)+" "+view.Took(o)))
		}
	case *suilv1.Event_ResourcePrinted:
		for _, text := range phrase.OutputLines(kind.ResourcePrinted.GetText()) {
			lines = append(lines, styled.Join(about(kind.ResourcePrinted.GetId()), styled.Faint.Text("| "+text)))
		}
	case *suilv1.Event_ResourceFinished:
		if r := kind.ResourceFinished.GetResult(); !s.isPlan() && r.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED {
			lines = append(lines, styled.Join(about(r.GetId()), view.OutcomeStyle(r.GetOutcome()).Text(view.Words(r.GetOutcome()))))
		}
	case *suilv1.Event_NodeFinished:
		line := styled.Join(styled.Plain.Text(e.GetNode()+": "), view.NodeStatus(kind.NodeFinished.GetNode()))
		if effort := s.node(e.GetNode()).effort(); len(effort) > 0 {
			line = styled.Join(line, styled.Plain.Text("; "), effort)
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *State) isPlan() bool { return s.Run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN }

// closing returns the summary of a finished run. The most important part comes last, where it stays on
// the screen.
func (s *State) closing(w view.Width) []styled.Line {
	var remarks []string
	if !s.isPlan() {
		remarks = append(remarks, phrase.Count(s.operations, "operation")+" sent")
	}
	var waves []styled.Line
	if len(s.applyWaves) > 1 && s.Changed {
		waves = append([]styled.Line{nil, styled.Plain.Text("An apply would go in waves:")}, w.Waves(s.applyWaves)...)
	}
	var perNode []styled.Line
	if w > 0 && len(s.nodes) <= fewNodes {
		var rows [][]styled.Line
		for _, n := range s.byName() {
			rows = append(rows, []styled.Line{styled.Plain.Text(n.name), view.NodeStatus(n.final), n.effort()})
		}
		perNode = view.Align(rows)
	}
	return slices.Concat(
		s.found.Lines(w),
		w.Listing("Not targeted, but this revision also changes", s.alsoAffected),
		w.Listing("Never tried", s.untried),
		waves, []styled.Line{nil}, perNode,
		view.Summary(s.Run, remarks...))
}
