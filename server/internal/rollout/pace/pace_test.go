package pace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
)

func count(n int) *suilv1.Amount {
	return &suilv1.Amount{Kind: &suilv1.Amount_Count{Count: int32(n)}}
}

func percent(p float64) *suilv1.Amount {
	return &suilv1.Amount{Kind: &suilv1.Amount_Percent{Percent: p}}
}

func sizes(amounts ...*suilv1.Amount) []*suilv1.Amount { return amounts }

func role(name string) *suilv1.Selector { return &suilv1.Selector{Roles: []string{name}} }

// fleet has a node for each letter, which is its role.
func fleet(roles string) []*site.Node {
	nodes := make([]*site.Node, len(roles))
	for i := range nodes {
		nodes[i] = &site.Node{Name: fmt.Sprintf("%04d", i), Role: roles[i : i+1]}
	}
	return nodes
}

// world stands in for the store.
type world struct {
	now    time.Time
	claims []*storev1.Claim
	runs   []*run
}

type run struct {
	progress *storev1.Progress
	pending  []*storev1.RunNode
	running  []*storev1.RunNode
	wakeAt   time.Time
	end      suilv1.RunState
	read     int // pending nodes that decisions have asked for
}

func (w *world) add(mode suilv1.RunMode, settings *suilv1.Rollout, nodes []*site.Node) *run {
	r := &run{}
	settings = pace.Override(&suilv1.Rollout{Parallel: 50}, settings)
	r.progress, r.pending = pace.Arrange(&suilv1.Run{Id: fmt.Sprint("run", len(w.runs)), Mode: mode, Rollout: settings}, nodes, nil)
	r.progress.Prepared = true
	w.runs = append(w.runs, r)
	w.decide(r)
	return r
}

func (w *world) decide(r *run) {
	step, _ := pace.Decide(r.progress, pace.World{Now: w.now, Claims: w.claims, Pending: r.firstPending, Node: r.pendingNode})
	for _, node := range step.Start {
		r.pending = slices.DeleteFunc(r.pending, func(n *storev1.RunNode) bool { return n == node })
		r.running = append(r.running, node)
		w.claims = append(w.claims, &storev1.Claim{Node: node.GetNode(), Role: node.GetRole(), RunId: node.GetRunId(), Changing: r.progress.GetApply()})
	}
	r.wakeAt, r.end = step.WakeAt, step.End
}

func (r *run) firstPending(lane int32, limit int) (nodes []*storev1.RunNode, _ error) {
	for _, node := range r.pending {
		if node.GetLane() == lane && len(nodes) < limit {
			nodes = append(nodes, node)
		}
	}
	r.read += len(nodes)
	return nodes, nil
}

func (r *run) pendingNode(name string) (node *storev1.RunNode, _ error) {
	if i := slices.IndexFunc(r.pending, func(n *storev1.RunNode) bool { return n.GetNode() == name }); i >= 0 {
		node = r.pending[i]
	}
	return node, nil
}

// finish ends a running node. Role f fails, and role u is unreachable. Any other is returned to service.
func (w *world) finish(r *run, index int) {
	node := r.running[index]
	r.running = slices.Delete(r.running, index, index+1)
	w.claims = slices.DeleteFunc(w.claims, func(c *storev1.Claim) bool { return c.GetNode() == node.GetNode() })
	row := &suilv1.ConvergenceRun{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED}
	switch node.GetRole() {
	case "f":
	case "u":
		row.Failure = &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_UNREACHABLE}
	default:
		row.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
		w.claims = slices.DeleteFunc(w.claims, func(c *storev1.Claim) bool { return c.GetDrained() == node.GetNode() })
	}
	pace.Count(r.progress, row)
	for _, other := range w.runs {
		if other == r || other.progress.GetBlocked() {
			w.decide(other)
		}
	}
}

func TestBudgets(t *testing.T) {
	const plan, apply = suilv1.RunMode_RUN_MODE_PLAN, suilv1.RunMode_RUN_MODE_APPLY
	for name, c := range map[string]struct {
		mode     suilv1.RunMode
		roles    string
		settings *suilv1.Rollout
		want     string
	}{
		"one failure halts by default":         {apply, "afaa", &suilv1.Rollout{Parallel: 1}, "HALTED 2"},
		"a failure at the end halts nothing":   {apply, "aaaf", &suilv1.Rollout{Parallel: 1}, "FAILED 0"},
		"a budget spans waves":                 {apply, "fafaaa", &suilv1.Rollout{Waves: sizes(count(2)), MaxFailures: count(1)}, "HALTED 2"},
		"a percentage of few nodes allows one": {apply, "faa", &suilv1.Rollout{Parallel: 1, MaxFailures: percent(34)}, "FAILED 0"},
		"a percentage rounds down":             {apply, "faa", &suilv1.Rollout{Parallel: 1, MaxFailures: percent(33)}, "HALTED 2"},
		"100% lets a whole wave fail":          {apply, "ffaa", &suilv1.Rollout{Waves: sizes(count(2)), MaxFailures: percent(100)}, "FAILED 0"},
		"unreachable is not failed":            {apply, "uuaa", &suilv1.Rollout{Parallel: 1}, "FAILED 0"},
		"unreachable has its own budget":       {apply, "uuaa", &suilv1.Rollout{Parallel: 1, MaxUnreachable: count(1)}, "HALTED 2"},
		"an unreachable wave halts":            {apply, "uauuaa", &suilv1.Rollout{Waves: sizes(count(2))}, "HALTED 2"},
		"order picks the canary":               {apply, "aaf", &suilv1.Rollout{Waves: sizes(count(1)), Order: []*suilv1.Selector{role("f")}}, "HALTED 2"},
		"a plan never halts":                   {plan, "uffa", &suilv1.Rollout{Parallel: 1, Waves: sizes(count(1)), MaxUnreachable: count(0)}, "FAILED 0"},
	} {
		var w world
		r := w.add(c.mode, c.settings, fleet(c.roles))
		for len(r.running) > 0 {
			w.finish(r, 0)
		}
		if got := fmt.Sprint(r.end, " ", len(r.pending)); got != "RUN_STATE_"+c.want {
			t.Errorf("%s: the state and untried nodes are %s, want %s", name, got, c.want)
		}
	}
}

func TestWaveSizesRoundUpAndTheLastRepeats(t *testing.T) {
	for want, c := range map[string]struct {
		nodes int
		waves []*suilv1.Amount
	}{
		"[20]":     {20, nil},
		"[1 5 14]": {20, sizes(count(1), percent(25), percent(100))},
		"[1 1 1]":  {3, sizes(percent(10))},
		"[1 4 2]":  {7, sizes(count(1), percent(50))},
		"[11 989]": {1000, sizes(percent(1.1), count(5000))},
	} {
		var got []int
		for _, wave := range pace.ApplyWaves(&suilv1.Rollout{Waves: c.waves}, make([]string, c.nodes)) {
			got = append(got, len(wave.GetNodes()))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("got waves of %v, want %s", got, want)
		}
	}
}

func TestWaitingNodesAreNotScanned(t *testing.T) {
	var w world
	limits := []*suilv1.Limit{{Selector: role("a"), Max: 1}}
	r := w.add(suilv1.RunMode_RUN_MODE_APPLY, &suilv1.Rollout{Limits: limits}, fleet(strings.Repeat("ab", 1000)))
	for len(r.running) > 0 {
		w.finish(r, 0)
	}
	if r.end != suilv1.RunState_RUN_STATE_SUCCEEDED || r.read > 2*2000 {
		t.Errorf("the run ended %v after reading %d pending nodes", r.end, r.read)
	}
}

func TestConcurrentRunsKeepTheRulesAndAllEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w world
		nodes := fleet(rapid.StringMatching(`[aaabbcfu]{1,12}`).Draw(t, "roles"))
		small := rapid.IntRange(1, 4)
		limits := []*suilv1.Limit{
			{Selector: role("a"), Max: int32(small.Draw(t, "max a"))},
			{Selector: &suilv1.Selector{Roles: []string{"a", "b"}}, Max: int32(small.Draw(t, "max ab"))},
		}
		for range small.Draw(t, "runs") {
			w.add(suilv1.RunMode_RUN_MODE_APPLY, &suilv1.Rollout{
				Waves:       sizes(count(small.Draw(t, "first")), count(3*small.Draw(t, "rest"))),
				WaveWait:    durationpb.New(time.Duration(small.Draw(t, "wait") - 1)),
				Parallel:    int32(small.Draw(t, "parallel")),
				MaxFailures: count(small.Draw(t, "budget")),
				Limits:      limits,
			}, nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, "from"):])
		}
		for {
			w.checkRules(t, limits)
			busy := slices.DeleteFunc(slices.Clone(w.runs), func(r *run) bool { return len(r.running) == 0 && r.wakeAt.IsZero() })
			if len(busy) == 0 {
				break
			}
			if r := busy[rapid.IntRange(0, len(busy)-1).Draw(t, "run")]; len(r.running) > 0 {
				w.finish(r, rapid.IntRange(0, len(r.running)-1).Draw(t, "node"))
			} else {
				w.now = w.now.Add(1)
				w.decide(r)
			}
		}
		for _, r := range w.runs {
			if !r.progress.GetOver() || (len(r.pending) > 0) != (r.end == suilv1.RunState_RUN_STATE_HALTED) {
				t.Fatalf("a run is left as %v with %d untried: %v", r.end, len(r.pending), r.progress)
			}
		}
	})
}

func (w *world) checkRules(t *rapid.T, limits []*suilv1.Limit) {
	claimed, byRole := map[string]bool{}, map[string]int32{}
	for _, claim := range w.claims {
		if claimed[claim.GetNode()] {
			t.Fatalf("two runs have node %s", claim.GetNode())
		}
		claimed[claim.GetNode()] = true
		byRole[claim.GetRole()]++
	}
	if byRole["a"] > limits[0].GetMax() || byRole["a"]+byRole["b"] > limits[1].GetMax() {
		t.Fatalf("%v are changing, beyond the limits", byRole)
	}
	for _, r := range w.runs {
		if len(r.running) > int(r.progress.GetPace().GetParallel()) || len(r.pending) != int(r.progress.GetCounts().GetPending()) {
			t.Fatalf("%d running and %d pending: %v", len(r.running), len(r.pending), r.progress)
		}
		for _, node := range r.running {
			if node.GetWave() != r.running[0].GetWave() || len(r.pending) > 0 && r.pending[0].GetWave() < node.GetWave() {
				t.Fatalf("node %s started before an earlier wave had ended", node.GetNode())
			}
		}
	}
}
