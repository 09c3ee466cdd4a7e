package console

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/grouping"
	"suil.dev/suil/internal/phrase"
)

// A timeline is where a run stands after its events so far. The zero value is ready to use.
type timeline struct {
	run      *suilv1.Run
	sequence int64
	ended    bool
	wave     int32

	nodes map[string]*runNode
	// order has the nodes as they are to start. It is empty until the run has compiled.
	order        []*runNode
	alsoAffected []string

	changes, failures grouping.Remarks[finding]
}

// A runNode is one node's part in a run.
type runNode struct {
	name string
	// plannedWave is its wave in the apply, also if the run is a plan.
	plannedWave int32
	// startedIn is the wave in which it did start. That is an earlier one if it took the place of a canary.
	startedIn int32
	phase     suilv1.Phase
	// busyWith is the resource that it is changing, and output the end of what that has printed.
	busyWith, output string
	failed           []string // resources
	untried          bool
	final            *suilv1.RunNode
}

// liveOutput is how many bytes of a running operation's output are kept.
const liveOutput = 2000

func isRunning(run *suilv1.Run) bool { return run.GetState() == suilv1.RunState_RUN_STATE_RUNNING }

func isPlan(run *suilv1.Run) bool { return run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN }

func (t *timeline) node(name string) *runNode {
	if t.nodes == nil {
		t.nodes = map[string]*runNode{}
	}
	if t.nodes[name] == nil {
		t.nodes[name] = &runNode{name: name}
	}
	return t.nodes[name]
}

func (t *timeline) record(e *suilv1.Event) {
	t.sequence = e.GetSequence()
	switch kind := e.GetKind().(type) {
	case *suilv1.Event_RunCompiled:
		t.compiled(kind.RunCompiled)
	case *suilv1.Event_WaveStarted:
		t.wave = kind.WaveStarted.GetWave()
	case *suilv1.Event_NodeProgressed:
		n := t.node(e.GetNode())
		n.phase, n.startedIn, n.busyWith, n.output = kind.NodeProgressed.GetPhase(), t.wave, "", ""
	case *suilv1.Event_ResourceStarted:
		n := t.node(e.GetNode())
		n.busyWith, n.output = phrase.Resource(kind.ResourceStarted.GetId()), ""
	case *suilv1.Event_ResourcePrinted:
		n := t.node(e.GetNode())
		n.output = strings.Clone(lastPart(n.output+screenText(kind.ResourcePrinted.GetText()), liveOutput))
	case *suilv1.Event_ResourceFinished:
		t.resourceFinished(t.node(e.GetNode()), kind.ResourceFinished.GetResult())
	case *suilv1.Event_NodeFinished:
		t.nodeFinished(t.node(e.GetNode()), kind.NodeFinished)
	case *suilv1.Event_RunFinished:
		t.run, t.ended = kind.RunFinished.GetRun(), true
		for _, name := range kind.RunFinished.GetUntried() {
			t.node(name).untried = true
		}
	}
}

func (t *timeline) compiled(c *suilv1.RunCompiled) {
	t.alsoAffected = c.GetAlsoAffected()
	waves := c.GetWaves()
	if len(c.GetApplyWaves()) > 0 {
		waves = c.GetApplyWaves()
	}
	for i, wave := range waves {
		for _, name := range wave.GetNodes() {
			n := t.node(name)
			n.plannedWave, n.phase = int32(i+1), suilv1.Phase_PHASE_UNSPECIFIED // It may have been asked for its facts.
			t.order = append(t.order, n)
		}
	}
}

func (t *timeline) resourceFinished(n *runNode, r *suilv1.ResourceResult) {
	id := phrase.Resource(r.GetId())
	t.changes.Withdraw(n.name, id) // A later result replaces an earlier one.
	n.failed = slices.DeleteFunc(n.failed, func(other string) bool { return other == id })
	switch {
	case wentWrong(r):
		n.failed = append(n.failed, id)
		t.failures.Set(n.name, id, grouping.OfResult(n.name, r), finding{result: r})
		return
	case r.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED:
		r = withoutOwnName(n.name, r)
		t.changes.Set(n.name, id, grouping.OfResult(n.name, r), finding{result: r})
	}
	t.failures.Withdraw(n.name, id)
}

// withoutOwnName renames a hook that runs on its own node, so that it is the same for every node.
func withoutOwnName(node string, r *suilv1.ResourceResult) *suilv1.ResourceResult {
	task, own := strings.CutSuffix(r.GetId().GetName(), " on "+node)
	if !own || !isHook(r) {
		return r
	}
	r = proto.CloneOf(r)
	r.Id.Name = task + " on the node itself"
	return r
}

func wentWrong(r *suilv1.ResourceResult) bool {
	return slices.Contains([]suilv1.Outcome{suilv1.Outcome_OUTCOME_FAILED, suilv1.Outcome_OUTCOME_REVERTED, suilv1.Outcome_OUTCOME_UNKNOWN}, r.GetOutcome())
}

func (t *timeline) nodeFinished(n *runNode, f *suilv1.NodeFinished) {
	n.final, n.busyWith, n.output = f.GetNode(), "", ""
	if n.final.GetRow() != nil {
		n.startedIn = n.final.GetWave()
	}
	if failure := n.final.GetRow().GetFailure(); failure != nil && !n.resultExplains(failure) {
		t.failures.Set(n.name, "failure", grouping.OfFailure(n.name, failure), finding{failure: failure})
	}
	for _, c := range n.final.GetSettings() {
		key := grouping.Exactly("setting", c.GetAttribute(), c.GetBefore(), c.GetAfter(), c.GetDiff())
		t.changes.Set(n.name, "setting "+c.GetAttribute(), key, finding{setting: c})
	}
	for _, l := range phrase.Leftovers(f) {
		id := phrase.Resource(l.GetId())
		t.changes.Set(n.name, "leftover "+id, grouping.Exactly("leftover", id, phrase.Stays(l), l.GetReason()), finding{leftover: l})
	}
	warnings := &t.changes
	if n.final.GetRow().GetFailure() != nil {
		warnings = &t.failures // They say in what state it was left, such as drained.
	}
	for _, warning := range f.GetWarnings() {
		warnings.Set(n.name, "warning "+warning, grouping.Exactly("warning", warning), finding{warning: warning})
	}
}

// resultExplains reports whether a node's failure only repeats that of one of its resources.
func (n *runNode) resultExplains(f *suilv1.Failure) bool {
	ordinary := slices.Contains([]suilv1.FailureReason{
		suilv1.FailureReason_FAILURE_REASON_APPLY, suilv1.FailureReason_FAILURE_REASON_VERIFY, suilv1.FailureReason_FAILURE_REASON_CHECK,
	}, f.GetReason())
	return ordinary && f.GetHint() == "" && slices.ContainsFunc(n.failed, func(id string) bool { return strings.HasPrefix(f.GetMessage(), id) })
}

// restore adds a node of a run whose events have expired.
func (t *timeline) restore(node *suilv1.RunNode) {
	n := t.node(node.GetNode())
	n.plannedWave, n.untried = node.GetWave(), node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_PENDING
	if t.order = append(t.order, n); !n.untried {
		t.nodeFinished(n, &suilv1.NodeFinished{Node: node})
	}
}
