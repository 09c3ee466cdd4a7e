// Package progress shows a run as it happens: as a live frame on a terminal, as
// plain lines in a pipe, or as JSON. All three keep the same State, which is a
// function of the run's events alone.
package progress

import (
	"maps"
	"slices"
	"time"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// State is where a run stands.
type State struct {
	// Run is the run as it started or, once it has finished, as it ended.
	Run *suilv1.Run
	// Changed says that some node changed or, in a plan, would.
	Changed bool

	plan *State // the plan that the user has just read, if any

	waves        []*wave
	wave         int // the current wave, counted from 1
	nodes        map[string]*node
	failed       []*node // in the order they failed
	counts       suilv1.NodeCounts
	operations   int32
	applyWaves   []*suilv1.Wave // in a plan
	alsoAffected []string
	untried      []string
	found        view.Results
}

// Plan returns what the run has found, if it is a plan.
func (s *State) Plan() view.Plan {
	plan := view.Plan{Run: s.Run, Changes: &s.found.Changes, Failures: &s.found.Failures, AlsoAffected: s.alsoAffected, Untried: s.untried}
	for _, n := range s.byName() {
		if n.final.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED {
			plan.Skipped = append(plan.Skipped, n.name)
		}
	}
	return plan
}

type wave struct {
	nodes        []*node
	done, failed int
}

type node struct {
	name     string
	wave     *wave
	phase    suilv1.Phase
	resource string    // the one being applied
	output   string    // its latest line
	since    time.Time // when it began that phase or resource
	delays   delays
	planned  map[string]bool
	final    *suilv1.RunNode
}

func (n *node) running() bool { return n.final == nil && n.phase != suilv1.Phase_PHASE_UNSPECIFIED }

func (s *State) node(name string) *node {
	if s.nodes == nil {
		s.nodes = map[string]*node{}
	}
	if s.nodes[name] == nil {
		s.nodes[name] = &node{name: name, wave: &wave{}, planned: map[string]bool{}}
	}
	return s.nodes[name]
}

func (s *State) byName() []*node {
	var nodes []*node
	for _, name := range slices.Sorted(maps.Keys(s.nodes)) {
		nodes = append(nodes, s.nodes[name])
	}
	return nodes
}

// record updates the state with an event that arrived at now. Frames use this machine's clock, since
// the server's may differ.
func (s *State) record(e *suilv1.Event, now time.Time) {
	switch kind := e.GetKind().(type) {
	case *suilv1.Event_RunStarted:
		s.Run = kind.RunStarted.GetRun()
	case *suilv1.Event_RunCompiled:
		s.compiled(kind.RunCompiled)
	case *suilv1.Event_WaveStarted:
		s.wave = int(kind.WaveStarted.GetWave())
	case *suilv1.Event_NodeProgressed:
		n := s.node(e.GetNode())
		n.phase, n.resource, n.output, n.since = kind.NodeProgressed.GetPhase(), "", "", now
	case *suilv1.Event_ObservationDelayed:
		s.node(e.GetNode()).delays.begin(kind.ObservationDelayed.GetObservation(), now)
	case *suilv1.Event_ObservationFinished:
		s.node(e.GetNode()).delays.end(kind.ObservationFinished.GetObservation())
	case *suilv1.Event_ResourceStarted:
		n := s.node(e.GetNode())
		n.resource, n.output, n.since = phrase.Resource(kind.ResourceStarted.GetId()), "", now
	case *suilv1.Event_ResourcePrinted:
		if lines := phrase.OutputLines(kind.ResourcePrinted.GetText()); len(lines) > 0 {
			s.node(e.GetNode()).output = lines[len(lines)-1]
		}
	case *suilv1.Event_ResourceFinished:
		s.resourceFinished(s.node(e.GetNode()), kind.ResourceFinished.GetResult())
	case *suilv1.Event_NodeFinished:
		s.nodeFinished(s.node(e.GetNode()), kind.NodeFinished)
	case *suilv1.Event_RunFinished:
		s.Run, s.untried = kind.RunFinished.GetRun(), kind.RunFinished.GetUntried()
	}
}

func (s *State) compiled(c *suilv1.RunCompiled) {
	s.applyWaves, s.alsoAffected = c.GetApplyWaves(), c.GetAlsoAffected()
	for _, planned := range c.GetWaves() {
		w := &wave{}
		for _, name := range planned.GetNodes() {
			n := s.node(name)
			n.wave, n.phase = w, suilv1.Phase_PHASE_UNSPECIFIED
			w.nodes = append(w.nodes, n)
			w.count(n.final)
		}
		s.waves = append(s.waves, w)
	}
}

func (w *wave) count(final *suilv1.RunNode) {
	if final != nil {
		w.done++
	}
	if final.GetRow().GetFailure() != nil {
		w.failed++
	}
}

func (s *State) resourceFinished(n *node, r *suilv1.ResourceResult) {
	id := phrase.Resource(r.GetId())
	show := true
	switch r.GetOutcome() {
	case suilv1.Outcome_OUTCOME_UNCHANGED:
		show = false
	case suilv1.Outcome_OUTCOME_WOULD_CHANGE:
		n.planned[id] = true
	case suilv1.Outcome_OUTCOME_CHANGED:
		s.Changed = true
		show = s.plan == nil || !s.plan.node(n.name).planned[id] || slices.ContainsFunc(r.GetTakeovers(), func(t *suilv1.Takeover) bool {
			return t.GetReason() == suilv1.TakeoverReason_TAKEOVER_REASON_UNSEEN
		})
	}
	if show {
		s.found.SetResult(n.name, r)
	} else {
		s.found.Withdraw(n.name, r.GetId())
	}
}

func (s *State) nodeFinished(n *node, f *suilv1.NodeFinished) {
	n.final = f.GetNode()
	n.wave.count(n.final)
	s.operations += f.GetOperationsSent()
	s.found.Changes.SetRemarks(n.name, f)
	s.found.SetEnd(n.final)

	row := n.final.GetRow()
	s.Changed = s.Changed || row.GetResourcesChanged() > 0
	if row.GetFailure() != nil {
		s.failed = append(s.failed, n)
	}
	switch {
	case n.final.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		s.counts.Skipped++
	case row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		s.counts.Unreachable++
	case row.GetFailure() != nil:
		s.counts.Failed++
	case row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED:
		s.counts.Unchanged++
	default:
		s.counts.Changed++
		s.Changed = true
	}
}
