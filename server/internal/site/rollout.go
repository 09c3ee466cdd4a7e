package site

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

const defaultParallel = 50

// MaxParallel is the most nodes that one run compiles or reaches at once, whatever it asks for.
const MaxParallel = 500

func defaultRollout() *suilv1.Rollout {
	return &suilv1.Rollout{
		Waves:       []*suilv1.Amount{{Kind: &suilv1.Amount_Percent{Percent: 100}}},
		MaxFailures: &suilv1.Amount{Kind: &suilv1.Amount_Count{}},
		Parallel:    defaultParallel,
	}
}

func (l *loader) readRollout(v *yamltree.Value) {
	f := readFields(v, "rollout", &l.problems,
		"waves", "wave_wait", "order", "limits", "max_failures", "max_unreachable", "parallel", "stages", "hooks", "prune", "auto")
	r := l.Rollout
	own := readPace(f)
	if len(own.GetWaves()) > 0 {
		r.Waves, l.HasWaves = own.GetWaves(), true
	}
	r.WaveWait, r.MaxUnreachable = own.GetWaveWait(), own.GetMaxUnreachable()
	r.MaxFailures, r.Parallel = cmp.Or(own.GetMaxFailures(), r.GetMaxFailures()), cmp.Or(own.GetParallel(), r.GetParallel())
	for _, item := range f.Get("order").AsList() {
		r.Order = append(r.Order, l.readSelector(readFields(item, "rollout.order", &l.problems, selectorKeys()...)))
	}
	for _, item := range f.Get("limits").AsList() {
		limit := readFields(item, "rollout.limits", &l.problems, selectorKeys("max")...)
		if !limit.has("max") {
			f.note("limits", problem.Errorf(item.Pos, `a limit needs a "max"`))
		}
		r.Limits = append(r.Limits, &suilv1.Limit{Selector: l.readSelector(limit), Max: int32(limit.positive("max", math.MaxInt32))})
	}
	for _, item := range f.Get("stages").AsList() {
		fields := readFields(item, "rollout.stages", &l.problems, selectorKeys("waves", "wave_wait", "max_failures", "max_unreachable", "parallel")...)
		stage := readPace(fields)
		stage.Selector = l.readSelector(fields)
		r.Stages, l.stagePos = append(r.Stages, stage), append(l.stagePos, item.Pos)
	}
	for _, item := range f.Get("hooks").AsList() {
		l.readHook(item)
	}
	if f.flag("prune") {
		r.Prune = new(true)
	}
	l.AutoRollout = f.flag("auto")
}

// readPace reads the settings that a stage shares with the whole rollout.
func readPace(f fields) *suilv1.Stage {
	pace := &suilv1.Stage{
		Waves:          slices.Concat(readList(f, "waves", asWaves)...),
		MaxFailures:    read(f, "max_failures", f.Get("max_failures"), asAmount),
		MaxUnreachable: read(f, "max_unreachable", f.Get("max_unreachable"), asAmount),
		Parallel:       int32(min(f.positive("parallel", math.MaxInt32), MaxParallel)),
	}
	if f.has("wave_wait") {
		pace.WaveWait = durationpb.New(f.duration("wave_wait"))
	}
	return pace
}

// warnOfEmptyStages warns of a stage that can have no node, since a typo in one would
// otherwise send its nodes last, and at the rollout's pace.
func (l *loader) warnOfEmptyStages() {
	left := slices.Clone(l.nodes)
	for i, stage := range l.Rollout.GetStages() {
		before := len(left)
		if left = slices.DeleteFunc(left, func(n *Node) bool { return n.Matches(stage.GetSelector()) }); len(left) == before {
			l.problems.Add(problem.Warnf(l.stagePos[i], "rollout.stages: no node is in this stage").Hint("a node is in the first stage that selects it"))
		}
	}
}

// asWaves reads one size, or several as the --waves flag takes them.
func asWaves(v *yamltree.Value) ([]*suilv1.Amount, error) {
	text, err := v.AsText()
	if err != nil {
		return nil, err
	}
	var waves []*suilv1.Amount
	for word := range strings.SplitSeq(text, ",") {
		size, err := asAmount(yamltree.NewText(v.Pos, word))
		if err != nil {
			return nil, err
		}
		if size.GetCount() == 0 && size.GetPercent() == 0 {
			return nil, problem.Errorf(v.Pos, "a wave cannot be empty")
		}
		waves = append(waves, size)
	}
	return waves, nil
}

func asAmount(v *yamltree.Value) (*suilv1.Amount, error) {
	text, err := asLine(v)
	if err != nil {
		return nil, err
	}
	if number, ok := strings.CutSuffix(text, "%"); ok {
		if percent, err := yamltree.NewText(v.Pos, number).AsFloat(); err == nil && 0 <= percent && percent <= 100 {
			return &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: percent}}, nil
		}
	} else if count, err := strconv.ParseUint(text, 10, 31); err == nil {
		return &suilv1.Amount{Kind: &suilv1.Amount_Count{Count: int32(count)}}, nil
	}
	return nil, problem.Errorf(v.Pos, "expected a number of nodes or a percentage up to 100%%, found %.60q", text)
}
