package pace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// World is what a decision needs besides the run's own progress.
type World struct {
	Now time.Time
	// Claims are those of every run.
	Claims []*storev1.Claim
	// Pending returns the first pending nodes of one of the run's lanes.
	Pending func(lane int32, limit int) ([]*storev1.RunNode, error)
	// Node returns a node's part in the run, or nil if it has none. It is asked only about drained nodes.
	Node func(name string) (*storev1.RunNode, error)
}

// Step is what a run does next.
type Step struct {
	// NewWave says that the wave now named in the progress starts.
	NewWave bool
	// Start has the nodes that start, in order.
	Start []*storev1.RunNode
	// Queued has the nodes that would start if another run did not have them.
	Queued []Queued
	// WakeAt, if not zero, is when to decide again even if nothing has happened.
	WakeAt time.Time
	// End, if set, is the state that the run ends in.
	End suilv1.RunState
}

// Queued is a node that waits for another run.
type Queued struct {
	Node   *storev1.RunNode
	Behind string // the other run's id
}

// Decide returns a run's next step, and counts it in the progress. Its cost
// grows with the running nodes, and not with the nodes that wait.
func Decide(p *storev1.Progress, world World) (Step, error) {
	var step Step
	if !p.GetPrepared() || p.GetOver() {
		return step, nil
	}
	p.Blocked = false
	if counts := p.GetCounts(); !stopped(p) && counts.GetPending() > 0 {
		if p.GetWavePending() == 0 && counts.GetRunning() == 0 {
			openWave(p, world.Now, &step)
		}
		if err := admit(p, world, &step); err != nil || !stopped(p) {
			return step, err
		}
	}
	if p.GetCounts().GetRunning() == 0 {
		p.Over, step.End = true, FinalState(p)
		if p.Reason = cmp.Or(p.GetReason(), missedTarget(p)); step.End == suilv1.RunState_RUN_STATE_SUCCEEDED {
			p.Reason = ""
		}
	}
	return step, nil
}

func stopped(p *storev1.Progress) bool {
	return p.GetEnding() != suilv1.RunState_RUN_STATE_UNSPECIFIED
}

// LeavesUntried reports whether a run's next step ends it with nodes that never started.
func LeavesUntried(p *storev1.Progress) bool {
	return stopped(p) && p.GetCounts().GetRunning() == 0 && p.GetCounts().GetPending() > 0
}

// openWave starts the next wave, or the pause before it.
func openWave(p *storev1.Progress, now time.Time, step *Step) {
	if missing := missingCanaries(p); wavesInStage(p) == 1 && missing > 0 && pendingInStage(p) > 0 {
		p.WavePending = min(missing, pendingInStage(p))
		p.WaveSize += p.GetWavePending()
		return
	}
	if p.GetWave() > 0 {
		if p.GetNextWaveAt() == nil {
			p.NextWaveAt = timestamppb.New(now.Add(p.GetPace().GetWaveWait().AsDuration()))
		}
		if at := p.GetNextWaveAt().AsTime(); now.Before(at) {
			step.WakeAt = at
			return
		}
	}
	if pendingInStage(p) == 0 {
		openStage(p)
	}
	size := waveSize(p.GetPace().GetWaveSizes(), int(wavesInStage(p)), pendingInStage(p))
	p.Wave, p.WaveSize, p.WavePending, p.WaveUnreachable, p.NextWaveAt = p.GetWave()+1, size, size, 0, nil
	step.NewWave = true
}

// missingCanaries returns how many more nodes a stage's first wave needs. A node that was skipped or had
// nothing to change has tested nothing. An unreachable one is replaced only if none has been tested.
func missingCanaries(p *storev1.Progress) int32 {
	counts := countsInStage(p)
	tested := counts.GetChanged() + counts.GetFailed()
	if tested == 0 {
		return p.GetCanaries()
	}
	return p.GetCanaries() - tested - counts.GetUnreachable()
}

// admit starts the nodes of the wave that have room, in their order. It halts a run that
// only drained nodes keep from going on, since no job's end would make room.
func admit(p *storev1.Progress, world World, step *Step) error {
	free := min(p.GetPace().GetParallel()-p.GetCounts().GetRunning(), p.GetWavePending())
	if free <= 0 {
		return nil
	}
	taken := takenFrom(p.GetRunId(), world.Claims)
	room := roomUnder(p.GetPace(), world.Claims)
	candidates, err := candidates(p, world, room, free, len(taken))
	if err != nil {
		return err
	}
	for _, node := range candidates {
		switch other := taken[node.GetNode()]; {
		case free == 0:
		case other != "":
			step.Queued = append(step.Queued, Queued{Node: node, Behind: other})
		case room.take(node):
			node.Wave = p.GetWave()
			step.Start = append(step.Start, node)
			free--
		}
	}
	started := int32(len(step.Start))
	p.Blocked = free > 0
	p.WavePending -= started
	p.Counts.Pending -= started
	p.Counts.Running += started
	if p.GetCounts().GetRunning() == 0 && len(step.Queued) == 0 {
		return haltIfDrainedOut(p, world)
	}
	return nil
}

// takenFrom returns the nodes that a run must wait for, each with the run that has it.
func takenFrom(run string, claims []*storev1.Claim) map[string]string {
	taken := map[string]string{}
	for _, claim := range claims {
		if hook := claim.GetHookOf(); hook != nil {
			taken[claim.GetNode()] = hook.GetRunId()
		} else if claim.GetDrained() == "" && claim.GetRunId() != run {
			taken[claim.GetNode()] = claim.GetRunId()
		}
	}
	return taken
}

// candidates returns, in order, enough of the wave's pending nodes to fill the
// free places, even if the nodes that other runs have taken are all among them.
func candidates(p *storev1.Progress, world World, room room, free int32, taken int) ([]*storev1.RunNode, error) {
	var nodes []*storev1.RunNode
	for lane := range int32(len(p.GetPace().GetLanes())) {
		places := room.in(lane, free)
		if places <= 0 {
			continue
		}
		first, err := world.Pending(lane, int(places)+taken+len(room.drained))
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, first...)
	}
	for name := range room.drained { // They need no room, so their lanes may have been passed over.
		node, err := world.Node(name)
		if err != nil {
			return nil, err
		}
		if node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_PENDING {
			nodes = append(nodes, node)
		}
	}
	lastOfWave := p.GetCounts().GetTotal() - p.GetCounts().GetPending() + p.GetWavePending()
	nodes = slices.DeleteFunc(nodes, func(n *storev1.RunNode) bool { return n.GetPosition() > lastOfWave })
	slices.SortFunc(nodes, func(a, b *storev1.RunNode) int { return cmp.Compare(a.GetPosition(), b.GetPosition()) })
	return slices.CompactFunc(nodes, func(a, b *storev1.RunNode) bool { return a.GetNode() == b.GetNode() }), nil
}

// Count notes how a running node ended, and halts an apply that has gone over a budget.
func Count(p *storev1.Progress, row *suilv1.ConvergenceRun) {
	counts := p.GetCounts()
	counts.Running--
	switch {
	case row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		counts.Unreachable++
		p.WaveUnreachable++
		if currentStage(p).MaxUnreachable != nil {
			p.UnreachableInStages++
		}
	case row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED:
		counts.Failed++
		if currentStage(p).MaxFailures != nil {
			p.FailedInStages++
		}
	case row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED:
		counts.Unchanged++
	default:
		counts.Changed++
	}
	haltIfOverBudget(p)
}

// CountSkipped notes that a node which was to start is left out instead. Named
// says that the run's targets give its very name.
func CountSkipped(p *storev1.Progress, node string, named bool) {
	if named {
		p.SkippedTarget = cmp.Or(p.GetSkippedTarget(), node)
	}
	p.Counts.Running--
	p.Counts.Skipped++
	p.WaveSize--
	haltIfOverBudget(p)
}

func haltIfOverBudget(p *storev1.Progress) {
	counts, pace := p.GetCounts(), p.GetPace()
	stage, inStage := currentStage(p), countsInStage(p)
	failed, unreachable := counts.GetFailed()-p.GetFailedInStages(), counts.GetUnreachable()-p.GetUnreachableInStages()
	halt := func(format string, args ...any) {
		Stop(p, suilv1.RunState_RUN_STATE_HALTED, fmt.Sprintf(format, args...))
	}
	switch {
	case counts.GetPending() == 0: // There is nothing left to halt.
	case inStage.GetUnreachable() > 0 && inStage.GetUnreachable()+inStage.GetSkipped() == stage.GetSize():
		halt("no node of the stage %q could be reached", stage.GetName())
	case stage.MaxFailures != nil && inStage.GetFailed() > stage.GetMaxFailures():
		halt("%s of the stage %q failed, and its max_failures allows %d", phrase.Count(inStage.GetFailed(), "node"), stage.GetName(), stage.GetMaxFailures())
	case stage.MaxUnreachable != nil && inStage.GetUnreachable() > stage.GetMaxUnreachable():
		halt("%s of the stage %q could not be reached, and its max_unreachable allows %d", phrase.Count(inStage.GetUnreachable(), "node"), stage.GetName(), stage.GetMaxUnreachable())
	case failed > pace.GetMaxFailures():
		halt("%s failed, and max_failures allows %d", phrase.Count(failed, "node"), pace.GetMaxFailures())
	case unreachable > pace.GetMaxUnreachable():
		halt("%s could not be reached, and max_unreachable allows %d", phrase.Count(unreachable, "node"), pace.GetMaxUnreachable())
	case p.GetWaveUnreachable() > 0 && p.GetWaveUnreachable() == p.GetWaveSize():
		halt("no node of wave %d could be reached", p.GetWave())
	}
}

// Stop lets no further node start. The run ends in the first state it is given.
func Stop(p *storev1.Progress, state suilv1.RunState, reason string) {
	if !stopped(p) {
		p.Ending, p.Reason = state, reason
	}
}

// Refuse halts a run that may not go to a node, even if that is its last. The caller must also count the node as skipped.
func Refuse(p *storev1.Progress, node, reason string) {
	p.SkippedTarget = cmp.Or(p.GetSkippedTarget(), node)
	Stop(p, suilv1.RunState_RUN_STATE_HALTED, reason)
}

// FinalState tells how a run with no running node ends. A stop that came too
// late to keep any node from converging leaves no mark.
func FinalState(p *storev1.Progress) suilv1.RunState {
	counts := p.GetCounts()
	switch {
	case counts.GetPending()+counts.GetFailed()+counts.GetUnreachable() == 0 &&
		p.GetEnding() != suilv1.RunState_RUN_STATE_REJECTED && missedTarget(p) == "":
		return suilv1.RunState_RUN_STATE_SUCCEEDED
	case stopped(p):
		return p.GetEnding()
	default:
		return suilv1.RunState_RUN_STATE_FAILED
	}
}

// missedTarget says how skipping nodes has kept a run from doing what it was asked, if it has.
func missedTarget(p *storev1.Progress) string {
	switch counts := p.GetCounts(); {
	case p.GetSkippedTarget() != "":
		return p.GetSkippedTarget() + " was skipped"
	case counts.GetSkipped() > 0 && counts.GetSkipped() == counts.GetTotal():
		return "every node was skipped"
	}
	return ""
}
