package rollout_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

const (
	drainOnLB  = "{for: {role: web}, run_on: {role: lb}, before: lb.drain, after: lb.enable}"
	oneAtATime = "limits: [{role: web, max: 1}], "
)

// says returns a task that writes a word and its subject's name to a machine's one file.
func says(word string) string {
	return fmt.Sprintf("def resources(config, node, params):\n    file('/srv/motd', content = '%s ' + node.subject.name)\n", word)
}

// balanced returns a site of web nodes and lb1, with some rollout settings and hooks.
func balanced(text string, nodes int, settings string, hooks ...string) fakefleet.Site {
	return fakefleet.NewSite(text, nodes, fmt.Sprintf("rollout: {%shooks: [%s]}", settings, strings.Join(hooks, ", "))).
		With("data/roles/web.yaml", "modules: [motd, lb]").With("data/roles/lb.yaml", "modules: [lb]").With("data/nodes/lb1.yaml", "role: lb").
		With("modules/lb/module.yaml", "tasks: {drain: {}, enable: {}, stop: {}, start: {}}").
		With("modules/lb/tasks/drain.star", says("drained")).With("modules/lb/tasks/enable.star", says("enabled")).
		With("modules/lb/tasks/stop.star", says("stopped")).With("modules/lb/tasks/start.star", says("started"))
}

// wantOrder checks which machines have been written to since a time, in order.
func wantOrder(f *fakefleet.Fleet, since time.Time, want string) {
	f.Helper()
	type write struct {
		at   time.Time
		name string
	}
	var writes []write
	for _, name := range []string{"lb1", "lb2", "n1", "n2", "n3"} {
		for _, at := range f.Machine(name).Writes() {
			if !at.Before(since) {
				writes = append(writes, write{at, name})
			}
		}
	}
	slices.SortStableFunc(writes, func(a, b write) int { return a.at.Compare(b.at) })
	var names []string
	for _, w := range writes {
		names = append(names, w.name)
	}
	if got := strings.Join(names, " "); got != want {
		f.Errorf("the writes went to %q, want %q", got, want)
	}
}

// wantOwed checks the hooks that a node is owed, and that it keeps a place under limits only for those.
func wantOwed(f *fakefleet.Fleet, node, want string) {
	f.Helper()
	var owed []string
	for _, hook := range machine.OwedHooks(fakefleet.Read(f, func(r store.Reader) (*storev1.Machine, error) { return machine.Get(r, node) })) {
		owed = append(owed, hook.GetId().GetName())
	}
	placed := slices.ContainsFunc(fakefleet.Read(f, store.Reader.Claims), func(c *storev1.Claim) bool { return c.GetDrained() == node })
	if got := strings.Join(owed, ", "); got != want || placed != (want != "") {
		f.Errorf("%s is owed %q (with a place: %t), want %q", node, got, placed, want)
	}
}

func wantHolds(f *fakefleet.Fleet, node, text string) {
	f.Helper()
	if !f.Machine(node).Holds(text) {
		f.Errorf("%s does not hold %q", node, text)
	}
}

// wantHooks checks the results of the hooks in a node's report.
func wantHooks(f *fakefleet.Fleet, run *suilv1.Run, node, want string) {
	f.Helper()
	report := fakefleet.Read(f, func(r store.Reader) (*suilv1.Report, error) { return history.FindReport(r, run.GetId(), node) })
	var results []string
	for _, r := range report.GetResources() {
		if r.GetId().GetKind() == machine.HookKind {
			results = append(results, r.GetId().GetName()+" "+strings.ToLower(strings.TrimPrefix(r.GetOutcome().String(), "OUTCOME_")))
		}
	}
	if got := strings.Join(results, ", "); got != want {
		f.Errorf("the hooks of %s are %q, want %q (%v)", node, got, want, report.GetFailure())
	}
}

func TestHooksRunAroundEachNodeThatChanges(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 3, oneAtATime, drainOnLB).With("data/nodes/lb2.yaml", "role: lb"))
		f.Machine("n2").Edit("v1")
		planned := f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan}))
		wantHooks(f, planned, "n1", "lb.drain on lb1 would_change, lb.drain on lb2 would_change, lb.enable on lb2 would_change, lb.enable on lb1 would_change")
		wantHooks(f, planned, "n2", "")
		wantOrder(f, start, "")

		f.Push(fakefleet.NewSite("v2", 3, "")) // The plan's revision has the hooks.
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: planned.GetId()})), "succeeded, 2 changed, 3 unchanged")
		wantOrder(f, start, "lb1 lb2 n1 lb1 lb2 lb1 lb2 n3 lb1 lb2")
		wantHolds(f, "lb2", "enabled n3")
		if claims := fakefleet.Read(f, store.Reader.Claims); len(claims) > 0 {
			f.Errorf("claims are left: %v", claims)
		}
	})
}

func TestHooksNestAndDoNotFireHooks(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 1, "", drainOnLB, "{for: {}, run_on: self, before: lb.stop, after: lb.start}"))
		planned := f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan, Targets: &suilv1.Selector{Nodes: []string{"n1"}}}))
		// The hook changes the file that the plan saw, and that counts as the run's own doing.
		run := f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: planned.GetId()}))
		wantHooks(f, run, "n1", "lb.drain on lb1 changed, lb.stop on n1 changed, lb.start on n1 changed, lb.enable on lb1 changed")
		wantOrder(f, start, "lb1 n1 n1 n1 lb1")
	})
}

func TestAFailedNodeStaysDrainedUntilItSucceeds(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 3, oneAtATime+"max_failures: 3, waves: [1], ", drainOnLB))
		f.Machine("n2").SetReadOnly(true)
		run := f.Apply("n*")
		wantEnd(f, run, "halted, 1 changed, 1 failed, 1 untried")
		if !strings.Contains(run.GetMessage(), "drained nodes fill the limit on role web (n2)") {
			f.Error(run.GetMessage())
		}
		wantHolds(f, "lb1", "drained n2")
		wantOwed(f, "n2", "lb.enable on lb1")
		wantEnd(f, f.Apply("n3"), "halted, 1 untried")

		// The site drops the hook and its module, and the node is mended by hand.
		f.Push(fakefleet.NewSite("v1", 3, "rollout: {"+oneAtATime+"waves: [1]}"))
		f.Machine("n2").Edit("v1")
		f.Restart(nil)
		run = f.Apply()
		wantEnd(f, run, "succeeded, 1 changed, 2 unchanged")
		wantHooks(f, run, "n2", "lb.enable on lb1 changed")
		wantHolds(f, "lb1", "enabled n2")
		wantOwed(f, "n2", "")
	})
}

func TestANodeWhoseBeforeFailsIsUntouchedAndPutBack(t *testing.T) {
	for name, spoil := range map[string]func(*fakefleet.Fleet){
		"unreachable": func(f *fakefleet.Fleet) { f.Machine("lb2").SetDown(true) },
		"paused":      func(f *fakefleet.Fleet) { f.Pause("user:bob", "lb2", time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				start := time.Now()
				f.Push(balanced("v1", 1, "", drainOnLB).With("data/nodes/lb2.yaml", "role: lb"))
				spoil(f)
				run := f.Apply("n1")
				wantEnd(f, run, "failed, 1 failed")
				wantHooks(f, run, "n1", "lb.drain on lb2 failed, lb.drain on lb1 changed, lb.enable on lb1 changed")
				wantOrder(f, start, "lb1 lb1")
				wantOwed(f, "n1", "")
			})
		})
	}
}

func TestANodeThatWasDrainedAlreadyIsNotPutBackByAFailure(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/nodes/lb2.yaml", "role: lb"))
		f.Machine("n1").SetReadOnly(true)
		f.Apply("n1")
		f.Machine("lb2").SetDown(true)
		f.Apply("n1")
		wantHolds(f, "lb1", "drained n1")
		wantOwed(f, "n1", "lb.enable on lb2, lb.enable on lb1")

		// The node now succeeds, but one balancer is gone for good.
		f.Machine("n1").Edit("v1")
		wantEnd(f, f.Apply("n1"), "failed, 1 failed")
		wantOwed(f, "n1", "lb.enable on lb2")
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
			_, err := machine.Disown(tx, "user:ann", "n1", []*suilv1.ResourceId{machine.HookID("lb.enable", "lb2")})
			return err
		}))
		wantOwed(f, "n1", "")
	})
}

func TestARunCanceledDuringBeforePutsTheNodeBack(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 1, "", drainOnLB))
		id := f.Start(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: []string{"n1"}}})
		time.Sleep(fakefleet.WriteTime / 2)
		wantOwed(f, "n1", "lb.enable on lb1")
		_, err := f.Engine.Cancel(f.Context(), "user:ann", id)
		f.Check(err)
		wantEnd(f, f.Wait(id), "canceled, 1 failed")
		wantOrder(f, start, "lb1 lb1")
		wantHolds(f, "lb1", "enabled n1")
		wantOwed(f, "n1", "")
	})
}

func TestADebtIsPaidOnceAndByAFixedTaskIfItsOwnFails(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 1, "", drainOnLB))
		f.Machine("n1").SetReadOnly(true)
		f.Apply("n1")
		f.Machine("n1").SetReadOnly(false)
		f.Push(balanced("v2", 1, "", drainOnLB))
		wantHooks(f, f.Apply("n1"), "n1", "lb.drain on lb1 unchanged, lb.enable on lb1 changed")

		const broken = "def resources(config, node, params):\n    package('absent')\n" // A fake machine has no packages.
		f.Push(balanced("v3", 1, "", drainOnLB).With("modules/lb/tasks/enable.star", broken))
		wantEnd(f, f.Apply("n1"), "failed, 1 failed")
		wantHolds(f, "n1", "v3")
		f.Push(balanced("v3", 1, "", drainOnLB))
		wantEnd(f, f.Apply("n1"), "succeeded, 1 unchanged")
		wantOwed(f, "n1", "")
	})
}

func TestANodeThatLeavesTheSiteGivesUpItsPlace(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 2, oneAtATime, drainOnLB))
		f.Machine("n2").SetReadOnly(true)
		f.Apply("n2")
		f.Push(balanced("v1", 1, oneAtATime, drainOnLB))
		wantEnd(f, f.Apply("n1"), "succeeded, 1 changed")
	})
}

func TestADrainedNodeThatComesBackHasItsPlaceAgain(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := balanced("v1", 2, oneAtATime, drainOnLB)
		f.Push(s)
		f.Machine("n2").SetReadOnly(true)
		f.Apply("n2")
		f.Push(balanced("v1", 1, oneAtATime, drainOnLB))
		f.Push(s)
		wantEnd(f, f.Apply("n1"), "halted, 1 untried")
	})
}

func TestANodeThatADrainedOneKeepsFromRepairsIsNotEnforced(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 2, oneAtATime, drainOnLB).With("data/nodes/n1.yaml", "role: web\n"+scheduled))
		f.Apply("n1")
		f.Machine("n2").SetReadOnly(true)
		f.Apply("n2")
		wantRepair(f, "n1", "drift")
		wantEnforcement(f, "limit_full", "limit_full")
		for range 5 { // Runs that may yet return the drained node change nothing.
			f.Apply("n2")
			wantEnforcement(f, "limit_full", "limit_full")
		}

		f.Machine("n2").SetReadOnly(false)
		f.Apply("n2")
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on", "limit_full")
	})
}

func TestAScheduledRepairHasTheHooksOfItsHold(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		const scheduled = "role: web\nschedule: {interval: 1h}"
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/nodes/n1.yaml", scheduled))
		f.Apply("n1")
		f.Push(balanced("v2", 1, "").With("data/nodes/n1.yaml", scheduled).With("data/nodes/lb1.yaml", "deployment: {ssh_host: lb2}\nrole: lb"))
		start := time.Now()
		f.Machine("n1").Edit("drift")
		time.Sleep(3 * time.Hour)
		wantOrder(f, start, "lb2 n1 lb2")
		wantHolds(f, "n1", "v1")
	})
}

func TestOnlySomeModulesDoNotReturnAFailedNodeToService(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/nodes/n1.yaml", "role: web\nmodules: [other]").
			With("modules/other/module.yaml", "").With("modules/other/main.star", "def resources(config, node):\n    pass\n"))
		f.Machine("n1").SetReadOnly(true)
		f.Apply("n1")
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY, Modules: []string{"other"}})), "succeeded, 1 unchanged")
		wantOwed(f, "n1", "lb.enable on lb1")
	})
}

func TestTheScheduleAuditsWhileDrainedNodesFillALimit(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 2, oneAtATime, drainOnLB).With("data/nodes/n1.yaml", "role: web\nschedule: {interval: 1h}"))
		f.Apply("n1")
		f.Machine("n2").SetReadOnly(true)
		f.Apply("n2")
		f.Machine("n1").Edit("drift")
		time.Sleep(3 * time.Hour)
		wantHolds(f, "n1", "drift")
		rows, err := store.Get(f.Context(), f.Store, func(r store.Reader) ([]*suilv1.ConvergenceRun, error) { return r.Rows(store.Page[string]{Limit: 1}) })
		if f.Check(err); rows[0].GetNode() != "n1" || rows[0].GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP {
			f.Errorf("the latest row is %v", rows[0])
		}
	})
}

func TestHooksQueueOnTheirNodeWithoutDeadlock(t *testing.T) {
	for name, settings := range map[string]string{
		"all at once": "",
		"the balancer waits for a place that its subject fills": "limits: [{nodes: '*', max: 1}], order: [{role: web}], ",
		"the balancer goes first":                               "order: [{role: lb}], ",
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				f.Push(balanced("v1", 3, settings, drainOnLB).With("data/roles/lb.yaml", "modules: [motd, lb]"))
				wantEnd(f, f.Apply(), "succeeded, 4 changed")
				writes := f.Machine("lb1").Writes()
				for i := range writes[1:] {
					if writes[i+1].Sub(writes[i]) < fakefleet.WriteTime {
						f.Errorf("two writes to lb1 overlap: %v", writes)
					}
				}
				if len(writes) != 7 {
					f.Errorf("lb1 had %d writes, want its own and six hooks", len(writes))
				}
			})
		})
	}
}

// narrowStore works on one node at a time, as PostgreSQL does for a server with that capacity.
type narrowStore struct {
	store.Store
	last string // a node whose job is taken up late
}

func (s narrowStore) Work(ctx context.Context, handle func(store.Job)) {
	capacity := make(chan struct{}, 1)
	s.Store.Work(ctx, func(job store.Job) {
		if job.Node == s.last {
			time.Sleep(time.Second)
		}
		if job.Kind == store.JobNode {
			capacity <- struct{}{}
			defer func() { <-capacity }()
		}
		handle(job)
	})
}

func TestAHookDoesNotWaitForAJobThatWaitsForCapacity(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Store, f.Shared = narrowStore{f.Store, "lb1"}, true
		f.Restart(nil)
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/roles/lb.yaml", "modules: [motd, lb]"))
		wantEnd(f, f.Apply(), "succeeded, 2 changed")
		wantOrder(f, start, "lb1 n1 lb1 lb1")
		wantHolds(f, "lb1", "v1")
	})
}

func TestANodeIsDrainedForAPruneAndForNothingElse(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 1, "", drainOnLB))
		f.Machine("n1").Remove()
		f.Apply("n1")
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/roles/web.yaml", "modules: [lb]"))
		wantHooks(f, f.Apply("n1"), "n1", "")
		pruned := f.Wait(f.Start(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: []string{"n1"}}, Rollout: &suilv1.Rollout{Prune: new(true)}}))
		wantHooks(f, pruned, "n1", "lb.drain on lb1 changed, lb.enable on lb1 changed")
	})
}

func TestStagesHoldForAutomaticAndResumedRuns(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Machine("n3").SetReadOnly(true)
		id := f.Push(fakefleet.NewSite("v1", 3, "rollout: {stages: [{nodes: n3}, {nodes: n2}]}"))
		run, err := f.Engine.RollOut(f.Context(), id, []string{"n1", "n2", "n3"}, "key")
		f.Check(err)
		wantEnd(f, f.Wait(run.GetId()), "halted, 1 failed, 2 untried")
		f.Machine("n3").SetReadOnly(false)
		run, err = f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: run.GetId(), Mode: apply})
		f.Check(err)
		wantEnd(f, f.Wait(run.GetId()), "succeeded, 3 changed")
		wantWrites(f, start, "3", "2", "1")
	})
}

func TestATaskForOneNodeOfAStageHasItsHooks(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 3, "stages: [{role: web}], ", drainOnLB).With("modules/lb/tasks/stop.star",
			"def resources(config, node, params):\n    file('/srv/motd', content = 'once')\n"))
		run, err := f.Engine.StartTask(f.Context(), fakefleet.As("user:ann"), &suilv1.StartTaskRequest{
			Run: &suilv1.StartRunRequest{Mode: apply}, Task: &suilv1.TaskCall{Name: "lb.stop", One: true},
		})
		f.Check(err)
		wantEnd(f, f.Wait(run.GetId()), "succeeded, 1 changed")
		wantOrder(f, start, "lb1 n1 lb1")
	})
}

func TestTwoRunsMayHookOntoEachOthersTargets(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		var ids []string
		for _, pair := range [][2]string{{"n1", "n2"}, {"n2", "n1"}} {
			// Each is still in its first hook when the other begins.
			f.Push(balanced("v1", 2, "", drainOnLB, fmt.Sprintf("{for: {nodes: %s}, run_on: {nodes: %s}, before: lb.stop}", pair[0], pair[1])))
			ids = append(ids, f.Start(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: pair[:1]}}))
			time.Sleep(time.Second)
		}
		for _, id := range ids {
			wantEnd(f, f.Wait(id), "succeeded, 1 changed")
		}
		wantOrder(f, start, "lb1 n2 n1 lb1 lb1 n1 n2 lb1")
	})
}

func TestASiteWhoseHooksCannotRunIsRefused(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		good := balanced("v1", 1, "", drainOnLB)
		for want, site := range map[string]fakefleet.Site{
			`rollout.hooks: unknown task "lb.drian"`:                        balanced("v1", 1, "", "{for: {role: web}, run_on: self, before: lb.drian}"),
			"lb.drain cannot run on lb1, which does not have the module lb": good.With("data/roles/lb.yaml", ""),
			"a hook cannot reboot":                                          balanced("v1", 1, "", "{for: {role: web}, run_on: self, before: system.reboot}"),
			"port":                                                          good.With("modules/lb/module.yaml", "tasks: {drain: {params: {required: [port]}}, enable: {}}"),
			"backend":                                                       good.With("modules/lb/tasks/enable.star", "def resources(config, node, params):\n    node.subject.vars['backend']\n"),
		} {
			snap, err := snapshot.FromMap(site)
			f.Check(err)
			if _, err := f.Library.Push(f.Context(), snap, nil, "user:ann"); err == nil || !strings.Contains(err.Error(), want) {
				f.Errorf("got %v, want an error with %q", err, want)
			}
		}
	})
}

func TestBeforeDoesNotRunIfAfterCannotBeCompiled(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 1, "", drainOnLB).With("modules/lb/tasks/enable.star",
			"def resources(config, node, params):\n    if node.facts.cpus == 7:\n        fail('seven')\n"))
		f.Machine("lb1").SetCPUs(7)
		wantEnd(f, f.Apply("n1"), "failed, 1 failed")
		wantOrder(f, start, "")
		wantOwed(f, "n1", "")
	})
}

func TestAMistakeInAHookRejectsTheRunBeforeAnyStage(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(balanced("v1", 1, "stages: [{role: lb}], ", drainOnLB).With("data/roles/lb.yaml", "modules: [motd, lb]").With("modules/lb/tasks/enable.star",
			"def resources(config, node, params):\n    if node.facts.cpus == 7:\n        fail('seven')\n"))
		f.Machine("lb1").SetCPUs(7)
		wantEnd(f, f.Apply(), "rejected, 1 failed, 1 untried")
		wantOrder(f, start, "")
	})
}

func TestAnAutomaticRolloutChoosesACanaryInEachStage(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		site := fakefleet.NewSite("v1", 4, "rollout: {stages: [{nodes: [n1, n2]}]}")
		f.Push(site)
		f.Apply("n1", "n2", "n3")
		run, err := f.Engine.RollOut(f.Context(), f.Push(site), []string{"n1", "n2", "n3", "n4"}, "key")
		f.Check(err)
		wantEnd(f, f.Wait(run.GetId()), "succeeded, 1 changed, 3 unchanged")
		nodes := fakefleet.Read(f, func(r store.Reader) ([]*storev1.RunNode, error) { return history.Nodes(r, run.GetId()) })
		if nodes[2].GetNode() != "n4" {
			f.Errorf("the second stage began with %s, and not with the one node that would change", nodes[2].GetNode())
		}
	})
}

func TestOnlyAPersonReturnsANodeThatAFailedTaskLeftDrained(t *testing.T) {
	for name, earlier := range map[string]func(*fakefleet.Fleet){
		"in service":          func(*fakefleet.Fleet) {},
		"drained by an apply": func(f *fakefleet.Fleet) { f.Machine("n1").Edit("drift"); f.Apply("n1") },
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				site := func(text, settings string) fakefleet.Site {
					return withScribble(balanced(text, 1, settings, drainOnLB)).With("data/nodes/n1.yaml", "role: web\n"+scheduled)
				}
				f.Push(site("v1", ""))
				f.Apply("n1")
				f.Machine("n1").SetReadOnly(true)
				earlier(f)
				wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}), "failed, 1 failed")
				f.Machine("n1").SetReadOnly(false)

				wantRepair(f, "n1", "v1")
				f.Push(site("v2", "auto: yes, "))
				time.Sleep(5 * fakefleet.WriteTime)
				wantHolds(f, "n1", "v2")
				wantHolds(f, "lb1", "drained n1")
				if owed := machine.OwedHooks(recordOf(f)); len(owed) != 1 || owed[0].GetUnfinishedTask() != "motd.scribble" {
					f.Errorf("n1 is owed %v", owed)
				}

				// Once somebody has applied, only the hook is left to try again.
				f.Machine("lb1").SetDown(true)
				wantEnd(f, f.Apply("n1"), "failed, 1 failed")
				f.Machine("lb1").SetDown(false)
				time.Sleep(6 * time.Minute)
				wantHolds(f, "lb1", "enabled n1")
			})
		})
	}
}

func TestATaskDoesNotReturnANodeThatHasSinceFailedACheck(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := withScribble(balanced("v1", 1, "", drainOnLB))
		f.Push(s.With("modules/motd/main.star", s["modules/motd/main.star"]+"    check('up', tcp = '127.0.0.1:80')\n"))
		id := f.Start(&suilv1.StartRunRequest{Mode: apply, Targets: &suilv1.Selector{Nodes: []string{"n1"}}})
		time.Sleep(fakefleet.WriteTime * 3 / 2)
		f.Machine("lb1").SetDown(true) // So only the after task fails.
		wantEnd(f, f.Wait(id), "failed, 1 failed")
		f.Machine("lb1").SetDown(false)

		f.Machine("n1").SetReadOnly(true) // That fails a check too.
		wantEnd(f, f.Apply("n1"), "failed, 1 failed")
		f.Machine("n1").SetReadOnly(false)
		wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}), "succeeded, 1 changed")
		wantHolds(f, "lb1", "drained n1")
	})
}

func TestAPlanFromBeforeATaskFailedDoesNotReturnTheNode(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(withScribble(balanced("v1", 1, "", drainOnLB)))
		f.Apply("n1")
		plan := func() string {
			return f.Wait(f.Start(&suilv1.StartRunRequest{Mode: suilv1.RunMode_RUN_MODE_PLAN, Targets: &suilv1.Selector{Nodes: []string{"n1"}}})).GetId()
		}
		early := plan()
		f.Machine("n1").SetReadOnly(true)
		wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}), "failed, 1 failed")
		f.Machine("n1").SetReadOnly(false)

		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Mode: apply, PlanId: early})), "succeeded, 1 unchanged")
		wantHolds(f, "lb1", "drained n1")
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Mode: apply, PlanId: plan()})), "succeeded, 1 unchanged")
		wantHolds(f, "lb1", "enabled n1")
	})
}

func TestATaskReturnsANodeOnlyIfNothingElseHasFailedThere(t *testing.T) {
	type step func(*fakefleet.Fleet) *suilv1.Run
	task := func(name string) step {
		return func(f *fakefleet.Fleet) *suilv1.Run {
			run, err := f.Engine.StartTask(f.Context(), fakefleet.As("user:ann"), &suilv1.StartTaskRequest{
				Run: &suilv1.StartRunRequest{Mode: apply}, Task: &suilv1.TaskCall{Name: "motd." + name},
			})
			f.Check(err)
			return f.Wait(run.GetId())
		}
	}
	site := func(f *fakefleet.Fleet) *suilv1.Run { f.Machine("n1").Edit("drift"); return f.Apply("n1") }
	for name, tt := range map[string]struct {
		// Only the last of those that succeed is to return the node.
		fail, succeed []step
	}{
		"the same task":      {fail: []step{task("a")}, succeed: []step{task("b"), task("a")}},
		"both tasks":         {fail: []step{task("a"), task("b")}, succeed: []step{task("b"), task("a")}},
		"an apply":           {fail: []step{site}, succeed: []step{task("a"), site}},
		"an apply, and then": {fail: []step{site, task("a")}, succeed: []step{task("a"), site}},
		"a task, and then":   {fail: []step{task("a"), site}, succeed: []step{task("a"), site}},
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				s := balanced("v1", 1, "", drainOnLB).With("modules/motd/module.yaml", "tasks: {a: {}, b: {}}")
				for _, name := range []string{"a", "b"} {
					s = s.With("modules/motd/tasks/"+name+".star", "def resources(config, node, params):\n    file('/srv/"+name+"', content = '"+name+"', mode = 644)\n")
				}
				f.Push(s)
				f.Apply("n1")
				f.Machine("n1").SetReadOnly(true)
				for _, run := range tt.fail {
					wantEnd(f, run(f), "failed, 1 failed")
				}
				f.Machine("n1").SetReadOnly(false)
				for _, run := range tt.succeed {
					wantHolds(f, "lb1", "drained n1")
					wantEnd(f, run(f), "succeeded, 1 changed")
				}
				wantHolds(f, "lb1", "enabled n1")
			})
		})
	}
}
