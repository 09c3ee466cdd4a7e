package console

import (
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// A rolloutSetting is one of the settings with which a plan is applied.
type rolloutSetting struct{ Name, Value string }

// rolloutSettings returns all of a rollout that is set.
func rolloutSettings(r *suilv1.Rollout) []rolloutSetting {
	all := paceSettings(&suilv1.Stage{
		Waves: r.GetWaves(), WaveWait: r.GetWaveWait(), MaxFailures: r.GetMaxFailures(), MaxUnreachable: r.GetMaxUnreachable(), Parallel: r.GetParallel(),
	})
	all = append(all,
		rolloutSetting{"Order", joinEach(r.GetOrder(), ", then ", describeSelector)},
		rolloutSetting{"Limits", joinEach(r.GetLimits(), "; ", func(l *suilv1.Limit) string {
			return fmt.Sprintf("%d at once of %s", l.GetMax(), describeSelector(l.GetSelector()))
		})},
	)
	if r.GetPrune() {
		all = append(all, rolloutSetting{"Prune", "removes what Suil created and the site no longer has"})
	}
	for _, stage := range r.GetStages() {
		if stage.GetSize() > 0 {
			own := joinEach(onlySet(paceSettings(stage)), "; ", func(s rolloutSetting) string { return strings.ToLower(s.Name) + " " + s.Value })
			all = append(all, rolloutSetting{"Stage " + stage.GetName(), own})
		}
	}
	return onlySet(all)
}

func paceSettings(s *suilv1.Stage) []rolloutSetting {
	var wait, parallel string
	if d := s.GetWaveWait(); d != nil {
		wait = phrase.Interval(d.AsDuration())
	}
	if s.GetParallel() > 0 {
		parallel = fmt.Sprint(s.GetParallel())
	}
	return []rolloutSetting{
		{"Waves", joinEach(s.GetWaves(), ", ", describeAmount)}, {"Wave wait", wait},
		{"Max failures", describeAmount(s.GetMaxFailures())}, {"Max unreachable", describeAmount(s.GetMaxUnreachable())}, {"Parallel", parallel},
	}
}

func onlySet(all []rolloutSetting) []rolloutSetting {
	return slices.DeleteFunc(all, func(s rolloutSetting) bool { return s.Value == "" })
}

func describeAmount(a *suilv1.Amount) string {
	switch kind := a.GetKind().(type) {
	case *suilv1.Amount_Count:
		return fmt.Sprint(kind.Count)
	case *suilv1.Amount_Percent:
		return fmt.Sprintf("%g%%", kind.Percent)
	}
	return ""
}

func describeSelector(s *suilv1.Selector) string { return describeTargets(&suilv1.Run{Targets: s}) }

func joinEach[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
