// Package pace is the logic of a rollout: the order and waves of its nodes,
// which of them may start now, and when it is over. It has no effects. A caller
// reads a run's progress, decides, and writes it back in one transaction, so any
// server that shares the store reaches the same decision.
package pace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/site"
)

// Override returns base with each setting that over has in its place, also in base's stages.
// The result's parallel is at most [site.MaxParallel].
func Override(base, over *suilv1.Rollout) *suilv1.Rollout {
	settings := proto.CloneOf(base)
	for field, value := range proto.CloneOf(over).ProtoReflect().Range {
		settings.ProtoReflect().Set(field, value)
		if len(over.GetStages()) == 0 {
			clearInStages(settings.GetStages(), field.Name())
		}
	}
	settings.Parallel = min(settings.GetParallel(), site.MaxParallel)
	return settings
}

// Validate checks the settings of a request, where any may be unset.
func Validate(settings *suilv1.Rollout) error {
	for _, size := range settings.GetWaves() {
		if !valid(size) || size.GetCount() == 0 && size.GetPercent() == 0 {
			return errors.New("the size of a wave must be a count above 0, or a percentage above 0 and up to 100")
		}
	}
	for _, budget := range []*suilv1.Amount{settings.GetMaxFailures(), settings.GetMaxUnreachable()} {
		if budget != nil && !valid(budget) {
			return errors.New("max_failures and max_unreachable must be a count from 0, or a percentage from 0 to 100")
		}
	}
	for _, limit := range settings.GetLimits() {
		if limit.GetMax() < 1 {
			return errors.New("the max of a limit must be at least 1")
		}
	}
	if wait := settings.GetWaveWait(); wait != nil && (!wait.IsValid() || wait.AsDuration() < 0) {
		return errors.New("wave_wait must not be negative")
	}
	if settings.GetParallel() < 0 {
		return errors.New("parallel must be at least 1")
	}
	for i, stage := range settings.GetStages() {
		if err := Validate(ownSettings(stage)); err != nil {
			return fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return nil
}

func valid(amount *suilv1.Amount) bool {
	return amount.GetKind() != nil && amount.GetCount() >= 0 && amount.GetPercent() >= 0 && amount.GetPercent() <= 100
}

// Place takes a node out of the order that a rollout's settings give, but not out of its stage.
type Place int

// The places, in order. The zero value leaves a node where it is.
const (
	First Place = iota - 3
	Early
	Drained
	_
	Last
)

// Retries reports whether the place is that of a node which failed the last automatic rollout.
func (p Place) Retries() bool { return p == First || p == Early }

// Arrange lays out a run over nodes: its first progress, and the nodes in the
// order they start. A plan is one wave, with no limit and no budget.
// It also fills in what the run's stages say of themselves.
func Arrange(run *suilv1.Run, nodes []*site.Node, places map[string]Place) (*storev1.Progress, []*storev1.RunNode) {
	total, settings := int32(len(nodes)), run.GetRollout()
	progress := &storev1.Progress{
		RunId:         run.GetId(),
		Apply:         run.GetMode() == suilv1.RunMode_RUN_MODE_APPLY,
		OverridePause: run.GetOverridePause(),
		Counts:        &suilv1.NodeCounts{Total: total, Pending: total},
		Pace:          &storev1.Pace{WaveSizes: []int32{total}, Parallel: settings.GetParallel(), MaxFailures: total, MaxUnreachable: total},
	}
	pace := progress.GetPace()
	nodes = inStages(inOrder(nodes, settings.GetOrder(), places), settings.GetStages(), places)
	waves := [][]*site.Node{nodes}
	if progress.GetApply() {
		pace.WaveSizes, pace.WaveWait, pace.Limits = waveSizes(settings, total), settings.GetWaveWait(), settings.GetLimits()
		if waves = inWaves(nodes, settings); len(settings.GetStages()) > 0 {
			pace.Stages = stagesOf(settings, total)
		} else {
			progress.Canaries = pace.GetWaveSizes()[0]
		}
		pace.MaxFailures = share(settings.GetMaxFailures(), total, math.Floor)
		if settings.GetMaxUnreachable() != nil {
			pace.MaxUnreachable = share(settings.GetMaxUnreachable(), total, math.Floor)
		}
	}

	var arranged []*storev1.RunNode
	lanes, named := map[string]int32{}, Named(run)
	for wave, members := range waves {
		for _, node := range members {
			arranged = append(arranged, &storev1.RunNode{
				RunId:    run.GetId(),
				Node:     node.Name,
				Role:     node.Role,
				Labels:   node.Labels,
				Address:  machine.NodeOf(node).Address,
				Groups:   node.Groups,
				Local:    node.Deployment.Transport == site.TransportLocal,
				Named:    named[node.Name],
				Position: int32(len(arranged)) + 1,
				Wave:     int32(wave) + 1,
				Lane:     laneOf(node, pace, lanes),
				State:    suilv1.RunNodeState_RUN_NODE_STATE_PENDING,
			})
		}
	}
	return progress, arranged
}

// Named returns the names that a run's targets give outright.
func Named(run *suilv1.Run) map[string]bool {
	named := map[string]bool{}
	for _, name := range run.GetTargets().GetNodes() {
		named[name] = true
	}
	return named
}

// AutomaticWaves returns the waves of an automatic rollout to total nodes, of which failed
// failed the last one. With no waves set, one node goes first. Either way the first
// wave has room for no other node while there are failed ones.
func AutomaticWaves(settings *suilv1.Rollout, total, failed int32) []*suilv1.Amount {
	count := func(n int32) *suilv1.Amount { return &suilv1.Amount{Kind: &suilv1.Amount_Count{Count: n}} }
	switch waves := settings.GetWaves(); {
	case len(waves) == 0:
		return []*suilv1.Amount{count(1), {Kind: &suilv1.Amount_Percent{Percent: 100}}}
	case 0 < failed && failed < waveSizes(settings, total)[0]:
		return append([]*suilv1.Amount{count(failed)}, waves...)
	default:
		return waves
	}
}

// ApplyWaves returns the waves that an apply has over nodes that Arrange has ordered.
func ApplyWaves(settings *suilv1.Rollout, nodes []string) []*suilv1.Wave {
	var waves []*suilv1.Wave
	for _, members := range inWaves(nodes, settings) {
		waves = append(waves, &suilv1.Wave{Nodes: members})
	}
	return waves
}

func inOrder(nodes []*site.Node, order []*suilv1.Selector, places map[string]Place) []*site.Node {
	ranks := make(map[*site.Node]int, len(nodes))
	for _, node := range nodes {
		if ranks[node] = slices.IndexFunc(order, node.Matches); ranks[node] < 0 {
			ranks[node] = len(order)
		}
	}
	return slices.SortedFunc(slices.Values(nodes), func(a, b *site.Node) int {
		return cmp.Or(cmp.Compare(places[a.Name], places[b.Name]), cmp.Compare(ranks[a], ranks[b]), cmp.Compare(a.Name, b.Name))
	})
}

func waveSizes(settings *suilv1.Rollout, total int32) []int32 {
	var sizes []int32
	for _, size := range settings.GetWaves() {
		sizes = append(sizes, max(1, share(size, total, math.Ceil)))
	}
	if sizes == nil {
		return []int32{total}
	}
	return sizes
}

// waveSize returns the size of the wave with that index, given how many nodes are left.
func waveSize(sizes []int32, index int, left int32) int32 {
	return min(sizes[min(index, len(sizes)-1)], left)
}

// inWaves divides ordered nodes into the waves of an apply, stage by stage.
func inWaves[T any](nodes []T, settings *suilv1.Rollout) (waves [][]T) {
	for _, stage := range stagesOf(settings, int32(len(nodes))) {
		waves, nodes = append(waves, split(nodes[:stage.GetSize()], stage.GetWaveSizes())...), nodes[stage.GetSize():]
	}
	return waves
}

func split[T any](nodes []T, sizes []int32) [][]T {
	var waves [][]T
	for len(nodes) > 0 {
		size := waveSize(sizes, len(waves), int32(len(nodes)))
		waves, nodes = append(waves, nodes[:size:size]), nodes[size:]
	}
	return waves
}

// share returns an amount as a number of nodes.
func share(amount *suilv1.Amount, total int32, round func(float64) float64) int32 {
	if _, isPercent := amount.GetKind().(*suilv1.Amount_Percent); !isPercent {
		return amount.GetCount()
	}
	// Without the first rounding, 1.1% of 1000 would be a hair above 11.
	return int32(round(math.Round(amount.GetPercent()*float64(total)*1e4) / 1e6))
}

// laneOf returns the lane for a node's limits, adding it to the pace if it is new.
func laneOf(node *site.Node, pace *storev1.Pace, lanes map[string]int32) int32 {
	var limits []int32
	for i, limit := range pace.GetLimits() {
		if node.Matches(limit.GetSelector()) {
			limits = append(limits, int32(i))
		}
	}
	key := fmt.Sprint(limits)
	if _, known := lanes[key]; !known {
		lanes[key] = int32(len(pace.GetLanes()))
		pace.Lanes = append(pace.Lanes, &storev1.Lane{Limits: limits})
	}
	return lanes[key]
}
