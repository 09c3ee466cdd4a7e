package pace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
)

const apply = suilv1.RunMode_RUN_MODE_APPLY

func roles(letters string) *suilv1.Selector {
	return &suilv1.Selector{Roles: strings.Split(letters, "")}
}

// trace runs a run to its end, and returns the roles of the nodes that ran together, and how it ended.
func (w *world) trace(r *run) string {
	var groups []string
	for len(r.running) > 0 {
		var group string
		for range len(r.running) {
			group += r.running[0].GetRole()
			w.finish(r, 0)
		}
		groups = append(groups, group)
	}
	return strings.TrimSpace(fmt.Sprint(strings.Join(groups, " "), " ", strings.TrimPrefix(r.end.String(), "RUN_STATE_"), " ", r.progress.GetReason()))
}

func TestStages(t *testing.T) {
	one := sizes(count(1))
	for name, c := range map[string]struct {
		roles       string
		stages      []*suilv1.Stage
		flags, site *suilv1.Rollout
		want        string
	}{
		"each has its own waves, and the rest go last": {
			roles:  "cbbbbbaac",
			stages: []*suilv1.Stage{{Selector: role("a"), Waves: one}, {Selector: role("b"), Waves: sizes(count(1), percent(40))}},
			want:   "a a b bb bb cc SUCCEEDED",
		},
		"a node is in the first that selects it": {
			roles: "abab", stages: []*suilv1.Stage{{Selector: role("b")}, {Selector: role("z")}, {Selector: roles("ab")}}, want: "bb aa SUCCEEDED",
		},
		"one without waves has the rollout's": {
			roles: "aaabbb", stages: []*suilv1.Stage{{Selector: role("b")}}, site: &suilv1.Rollout{Waves: sizes(count(1), percent(100))}, want: "b bb a aa SUCCEEDED",
		},
		"a flag holds in every stage": {
			roles: "aabb", stages: []*suilv1.Stage{{Selector: role("b"), Waves: one}}, flags: &suilv1.Rollout{Waves: sizes(count(2))}, want: "bb aa SUCCEEDED",
		},
		"a flag leaves the other settings": {
			roles: "aabb", stages: []*suilv1.Stage{{Selector: role("b"), Parallel: 1}}, flags: &suilv1.Rollout{MaxFailures: count(2)}, want: "b b aa SUCCEEDED",
		},
		"its own budget spares the run's": {
			roles: "fabb", stages: []*suilv1.Stage{{Selector: roles("af"), Waves: one, MaxFailures: count(1)}}, site: &suilv1.Rollout{Waves: one}, want: "f a b b FAILED",
		},
		"its own budget halts": {
			roles: "ffab", stages: []*suilv1.Stage{{Selector: roles("af"), Waves: one, MaxFailures: percent(50)}}, site: &suilv1.Rollout{MaxFailures: count(9)},
			want: `f f HALTED 2 nodes of the stage "role a or f" failed, and its max_failures allows 1`,
		},
		"without one it has the run's": {
			roles: "afb", stages: []*suilv1.Stage{{Selector: roles("af")}}, want: "af HALTED 1 node failed, and max_failures allows 0",
		},
		"its unreachable nodes have a budget too": {
			roles: "aub", stages: []*suilv1.Stage{{Selector: roles("au"), MaxUnreachable: count(0)}},
			want: `au HALTED 1 node of the stage "role a or u" could not be reached, and its max_unreachable allows 0`,
		},
		"one that cannot be reached halts": {
			roles: "auub", stages: []*suilv1.Stage{{Selector: role("a")}, {Selector: role("u"), MaxUnreachable: percent(100)}},
			want: `a uu HALTED no node of the stage "role u" could be reached`,
		},
	} {
		site := pace.Override(&suilv1.Rollout{Stages: c.stages, Parallel: 50}, c.site)
		site.Stages = c.stages
		var w world
		if got := w.trace(w.add(apply, pace.Override(site, c.flags), fleet(c.roles))); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAnApplyGoesInTheWavesThatItsPlanShowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, settings := fleet(rapid.StringMatching(`[abcd]{1,20}`).Draw(t, "roles")), &suilv1.Rollout{Parallel: 50}
		for _, letters := range rapid.SliceOfN(rapid.StringMatching(`[abcz]{1,2}`), 0, 3).Draw(t, "stages") {
			waves := sizes(count(rapid.IntRange(1, 3).Draw(t, "first")), percent(float64(rapid.IntRange(1, 100).Draw(t, "rest"))))
			settings.Stages = append(settings.Stages, &suilv1.Stage{Selector: roles(letters), Waves: waves})
		}
		_, planned := pace.Arrange(&suilv1.Run{Mode: suilv1.RunMode_RUN_MODE_PLAN, Rollout: settings}, nodes, nil)
		var w world
		r := w.add(apply, settings, nodes)
		for _, wave := range pace.ApplyWaves(settings, namesOf(planned)) {
			if running := namesOf(r.running); !slices.Equal(running, wave.GetNodes()) {
				t.Fatalf("%v are running, and the plan showed %v", running, wave.GetNodes())
			}
			for range wave.GetNodes() {
				w.finish(r, 0)
			}
		}
		if r.end != suilv1.RunState_RUN_STATE_SUCCEEDED {
			t.Fatalf("the run is left as %v", r.progress)
		}
	})
}

func namesOf(nodes []*storev1.RunNode) (names []string) {
	for _, node := range nodes {
		names = append(names, node.GetNode())
	}
	return names
}

func TestADrainedNodeKeepsItsPlaceUnderALimit(t *testing.T) {
	for _, c := range []struct {
		max           int32
		drained, want string
	}{
		{2, "gone", "ab a a SUCCEEDED"},
		{1, "0002", "ab a a SUCCEEDED"},
		{2, "0002", "aab a SUCCEEDED"},
		{1, "gone", "b HALTED drained nodes fill the limit on role a (gone)"},
	} {
		w := world{claims: []*storev1.Claim{{Drained: c.drained, Role: "a"}}}
		r := w.add(apply, &suilv1.Rollout{Limits: []*suilv1.Limit{{Selector: role("a"), Max: c.max}}}, fleet("aaab"))
		if got := w.trace(r); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestARunWaitsWhileAnotherIsAtWorkOnTheDrainedNode(t *testing.T) {
	w, nodes := world{claims: []*storev1.Claim{{Drained: "0000", Role: "a"}}}, fleet("aa")
	settings := &suilv1.Rollout{Limits: []*suilv1.Limit{{Selector: role("a"), Max: 1}}}
	repair, waiting := w.add(apply, settings, nodes[:1]), w.add(apply, settings, nodes[1:])
	if got := w.trace(repair) + ", " + w.trace(waiting); got != "a SUCCEEDED, a SUCCEEDED" {
		t.Error(got)
	}
}
