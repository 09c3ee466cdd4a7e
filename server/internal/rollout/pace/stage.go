package pace

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
)

// lastStage names the nodes that no stage selects.
const lastStage = "the rest"

// ownSettings returns the settings that a stage has itself.
func ownSettings(s *suilv1.Stage) *suilv1.Rollout {
	return &suilv1.Rollout{
		Waves: s.GetWaves(), WaveWait: s.GetWaveWait(), Parallel: s.GetParallel(),
		MaxFailures: s.GetMaxFailures(), MaxUnreachable: s.GetMaxUnreachable(),
	}
}

// clearInStages makes the stages follow the rollout in one setting.
func clearInStages(stages []*suilv1.Stage, setting protoreflect.Name) {
	for _, stage := range stages {
		if field := stage.ProtoReflect().Descriptor().Fields().ByName(setting); field != nil {
			stage.ProtoReflect().Clear(field)
		}
	}
}

// inStages sorts ordered nodes by stage, and gives each stage its name and size.
func inStages(nodes []*site.Node, stages []*suilv1.Stage, places map[string]Place) []*site.Node {
	members, retries := make([][]*site.Node, len(stages)+1), make([]int32, len(stages)+1)
	for _, node := range nodes {
		i := slices.IndexFunc(stages, func(s *suilv1.Stage) bool { return node.Matches(s.GetSelector()) })
		if i < 0 {
			i = len(stages)
		}
		if members[i] = append(members[i], node); places[node.Name].Retries() {
			retries[i]++
		}
	}
	for i, stage := range stages {
		stage.Name, stage.Size = site.DescribeSelector(stage.GetSelector()), int32(len(members[i]))
		if len(stage.GetWaves()) > 0 {
			stage.Waves = AutomaticWaves(ownSettings(stage), stage.GetSize(), retries[i])
		}
	}
	return slices.Concat(members...)
}

// stagesOf returns the pace of each stage that has nodes, once inStages has counted them.
func stagesOf(settings *suilv1.Rollout, total int32) (paces []*storev1.Stage) {
	rest := &suilv1.Stage{Name: lastStage, Size: total}
	for _, stage := range settings.GetStages() {
		rest.Size -= stage.GetSize()
	}
	stages := append(slices.Clip(settings.GetStages()), rest)
	if rest.GetSize() < 0 { // The run has been narrowed to one node since.
		stages = []*suilv1.Stage{{Name: lastStage, Size: total}}
	}
	for _, stage := range stages {
		size := stage.GetSize()
		if size == 0 {
			continue
		}
		sizes := waveSizes(settings, size)
		if len(stage.GetWaves()) > 0 {
			sizes = waveSizes(ownSettings(stage), size)
		}
		paces = append(paces, &storev1.Stage{
			Name: stage.GetName(), Size: size, WaveSizes: sizes, Canaries: sizes[0],
			WaveWait:    cmp.Or(stage.GetWaveWait(), settings.GetWaveWait()),
			Parallel:    min(cmp.Or(stage.GetParallel(), settings.GetParallel()), site.MaxParallel),
			MaxFailures: ownBudget(stage.GetMaxFailures(), size), MaxUnreachable: ownBudget(stage.GetMaxUnreachable(), size),
		})
	}
	return paces
}

func ownBudget(amount *suilv1.Amount, size int32) *int32 {
	if amount == nil {
		return nil
	}
	return new(share(amount, size, math.Floor))
}

// openStage begins the next stage.
func openStage(p *storev1.Progress) {
	p.Stage, p.BeforeStage, p.WavesBeforeStage = p.GetStage()+1, proto.CloneOf(p.GetCounts()), p.GetWave()
	stage := currentStage(p)
	p.Pace.WaveSizes, p.Pace.WaveWait, p.Pace.Parallel = stage.GetWaveSizes(), stage.GetWaveWait(), stage.GetParallel()
	p.Canaries = stage.GetCanaries()
}

// currentStage returns the stage under way, or one with no node and no setting.
func currentStage(p *storev1.Progress) *storev1.Stage {
	if p.GetStage() == 0 {
		return &storev1.Stage{}
	}
	return p.GetPace().GetStages()[p.GetStage()-1]
}

// The functions below treat a run without stages as one stage.

func wavesInStage(p *storev1.Progress) int32 { return p.GetWave() - p.GetWavesBeforeStage() }

func pendingInStage(p *storev1.Progress) int32 {
	pending := p.GetCounts().GetPending()
	for _, later := range p.GetPace().GetStages()[p.GetStage():] {
		pending -= later.GetSize()
	}
	return pending
}

// countsInStage counts the nodes that have ended.
func countsInStage(p *storev1.Progress) *suilv1.NodeCounts {
	now, before := p.GetCounts(), p.GetBeforeStage()
	return &suilv1.NodeCounts{
		Changed:     now.GetChanged() - before.GetChanged(),
		Failed:      now.GetFailed() - before.GetFailed(),
		Unreachable: now.GetUnreachable() - before.GetUnreachable(),
		Skipped:     now.GetSkipped() - before.GetSkipped(),
	}
}
