package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

const scheduled = "schedule: {interval: 5m}\n"

// held returns a scheduled site of one node, which has been applied.
func held(f *fakefleet.Fleet) fakefleet.Site {
	f.Helper()
	s := fakefleet.NewSite("v1", 1, scheduled)
	f.Push(s)
	wantEnd(f, f.Apply(), "succeeded, 1 changed")
	return s
}

// wantRepair edits a machine's file, and checks what it holds after two intervals.
func wantRepair(f *fakefleet.Fleet, address, want string) {
	f.Helper()
	f.Machine(address).Edit("drift")
	time.Sleep(11 * time.Minute)
	if !f.Machine(address).Holds(want) {
		f.Errorf("%s does not hold %q", address, want)
	}
}

// wantEnforcement checks n1's status, and the reasons of all events about enforcement so far.
func wantEnforcement(f *fakefleet.Fleet, want string, announced ...string) {
	f.Helper()
	machines, err := ledger.Machines(f.Context(), f.Store, f.Library, ledger.Question{Now: time.Now()})
	f.Check(err)
	n1 := machines[slices.IndexFunc(machines, func(m *suilv1.Machine) bool { return m.GetName() == "n1" })]
	if got := enumword.Of(n1.GetEnforcement()) + ": " + n1.GetEnforcementDetail(); !strings.HasPrefix(got, want) {
		f.Errorf("enforcement is %q, want %q", got, want)
	}
	var got []string
	for _, event := range fakefleet.Read(f, func(r store.Reader) ([]*suilv1.FleetEvent, error) {
		return r.FleetEvents(store.Page[int64]{Limit: 999})
	}) {
		if event.GetType() == events.Unenforced {
			got = append(got, enumword.Of(event.GetEnforcement()))
		}
	}
	if !slices.Equal(got, announced) {
		f.Errorf("the events announce %q, want %q", got, announced)
	}
}

func TestAPushedAddressDoesNotMoveTheSchedule(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(held(f).With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: other}\n"))
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on")

		f.Machine("n1").SetDown(true)
		wantRepair(f, "other", "drift")
		wantEnforcement(f, "other_machine", "other_machine")

		f.Machine("n1").SetDown(false)
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on", "other_machine")
	})
}

func TestTheScheduleFollowsAMachineToItsNewAddress(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := held(f)
		f.Machine("n1").SetDown(true)
		f.Machine("moved").SetIdentity("n1", "n1")
		f.Push(s.With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: moved}\n"))
		wantRepair(f, "moved", "v1")

		// The address that last worked now outlasts a wrong login too.
		f.Push(s.With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: moved, ssh_user: nobody}\n"))
		wantRepair(f, "moved", "v1")
		wantEnforcement(f, "on")
	})
}

func TestACloneIsAnotherMachine(t *testing.T) {
	for name, identity := range map[string][2]string{"same id": {"n1", "new"}, "same key": {"new", "n1"}} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				held(f)
				f.Machine("n1").SetIdentity(identity[0], identity[1])
				wantRepair(f, "n1", "drift")
				wantEnforcement(f, "other_machine", "other_machine")
				wantEnd(f, f.Apply(), "succeeded, 1 changed")
				wantRepair(f, "n1", "v1")
			})
		})
	}
}

func TestAPauseOutlivesItsNodesAbsence(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := held(f)
		f.Pause("user:bob", "n1", 99*time.Hour)
		f.Push(fakefleet.NewSite("v1", 0, scheduled))
		f.Push(s)
		wantRepair(f, "n1", "drift")
		f.Apply()
		wantHolds(f, "n1", "drift")
		wantEnforcement(f, "paused", "paused", "paused")

		f.Push(fakefleet.NewSite("v1", 0, scheduled))
		_, err := f.Scheduler.Unpause(f.Context(), "user:bob", &suilv1.Selector{Nodes: []string{"n1"}})
		f.Check(err)
		f.Push(s)
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
	})
}

func TestANodeThatComesBackAtItsHoldIsRepairedAgain(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Push(fakefleet.NewSite("v1", 0, scheduled))
		f.Push(fakefleet.NewSite("v2", 1, scheduled))
		time.Sleep(6 * time.Minute)
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on")
	})
}

func TestANodeThatComesBackDoesNotUndoWhatItGotUnderAnotherName(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := held(f)
		f.Push(fakefleet.NewSite("v2", 0, scheduled).With("data/nodes/renamed.yaml", "role: web\ndeployment: {ssh_host: n1}\n"))
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
		f.Push(s)
		time.Sleep(11 * time.Minute)
		wantHolds(f, "n1", "v2")
		wantEnforcement(f, "unconfirmed", "unconfirmed")
	})
}

func TestAForgottenNodeComesBackWithoutAHold(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := held(f)
		f.Push(fakefleet.NewSite("v1", 0, scheduled))
		_, err := ledger.Forget(f.Context(), f.Store, f.Library, "user:bob", &suilv1.Selector{Nodes: []string{"n1"}})
		f.Check(err)
		f.Push(s)
		time.Sleep(6 * time.Minute)
		wantEnforcement(f, "never_applied", "never_applied")
	})
}

func TestARunThatOutlivesItsNodeLeavesAnUnconfirmedHold(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := fakefleet.NewSite("v1", 1, scheduled)
		f.Push(s)
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime / 2)
		f.Push(fakefleet.NewSite("v1", 0, scheduled))
		wantEnd(f, f.Wait(id), "succeeded, 1 changed")
		f.Push(s)
		wantRepair(f, "n1", "drift")
	})
}

func TestOnlyAnApplyThatChangedSomethingEndsEnforcement(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		partial := func() *suilv1.Run { return f.Wait(f.Start(&suilv1.StartRunRequest{Modules: []string{"motd"}})) }
		f.Push(held(f).With("data/common.yaml", scheduled+"# another revision\n"))
		wantEnd(f, partial(), "succeeded, 1 unchanged")
		planned := f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan}))
		f.Machine("n1").Edit("by hand")
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: planned.GetId()})), "failed, 1 failed")
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on")

		f.Push(fakefleet.NewSite("v2", 1, scheduled))
		wantEnd(f, partial(), "succeeded, 1 changed")
		wantRepair(f, "n1", "drift")
		wantEnforcement(f, "unfinished_apply", "unfinished_apply")
		f.Apply()
		wantRepair(f, "n1", "v2")
	})
}

func TestAHoldIsSuspendedBeforeTheFirstChange(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Push(fakefleet.NewSite("v2", 1, scheduled))
		f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime / 2)
		if m := recordOf(f); machine.Held(m) {
			f.Errorf("while the write is under way, the store has %v", m.GetHold())
		}
	})
}

func recordOf(f *fakefleet.Fleet) *storev1.Machine {
	return fakefleet.Read(f, func(r store.Reader) (*storev1.Machine, error) { return r.Machine("n1") })
}

func TestARestoredStoreOnlyAudits(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Check(f.Store.Update(f.Context(), rollout.AfterRestore))
		f.Restart(nil)
		wantRepair(f, "n1", "drift")
		wantEnforcement(f, "restored", "restored")
		f.Apply()
		f.Restart(nil)
		wantRepair(f, "n1", "v1")
	})
}

// builtin returns built-in modules that keep text in the file.
func builtin(text string) fstest.MapFS {
	return fstest.MapFS{
		"banner/module.yaml": {Data: []byte("description: Keeps a text.\n")},
		"banner/main.star":   {Data: fmt.Appendf(nil, "def resources(config, node):\n    file('/srv/motd', content = %q)\n", text)},
	}
}

func holdBuiltin(f *fakefleet.Fleet) {
	f.Restart(builtin("old"))
	f.Push(fakefleet.NewSite("", 1, scheduled).With("data/roles/web.yaml", "modules: [banner]\n"))
	wantEnd(f, f.Apply(), "succeeded, 1 changed")
}

func TestAnUpgradeIsNoRollout(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		holdBuiltin(f)
		f.Restart(builtin("new"))
		wantRepair(f, "n1", "old")
		wantEnforcement(f, "on")
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
		wantRepair(f, "n1", "new")
	})
}

// editHold changes n1's hold, as if another version had written it.
func editHold(f *fakefleet.Fleet, edit func(*storev1.Hold)) {
	m := recordOf(f)
	edit(m.GetHold())
	f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error { return tx.PutMachine(m) }))
}

func TestAHoldThatCompilesDifferentlyIsOnlyAudited(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		holdBuiltin(f)
		editHold(f, func(hold *storev1.Hold) { hold.Builtins = "" })
		f.Restart(builtin("new"))
		wantRepair(f, "n1", "drift")
		wantEnforcement(f, "compiles_differently: this version of Suil compiles its held revision differently: file[/srv/motd] differs", "compiles_differently")
		f.Restart(builtin("old"))
		wantRepair(f, "n1", "old")
		wantEnforcement(f, "on", "compiles_differently")
	})
}

func TestNeitherNewFactsNorANewDigestStopRepairs(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("", 1, scheduled).
			With("modules/motd/main.star", "def resources(config, node):\n    file('/srv/motd', content = str(node.facts.cpus))\n"))
		f.Apply()
		f.Machine("n1").SetCPUs(2)
		f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan})) // The server now knows the new fact.
		editHold(f, func(hold *storev1.Hold) { hold.Compiled.Digest, hold.Compiled.Version = "sha256:other", "older" })
		wantRepair(f, "n1", "2")
		wantEnforcement(f, "on")
	})
}

func TestTheRecordSaysWhatSuilCreatedOnThatMachine(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		want := func(created bool) {
			f.Helper()
			f.Apply()
			var stored storev1.MachineResources
			sum := recordOf(f).GetResources()
			f.Check(f.Store.View(f.Context(), func(r store.Reader) error { return store.Decode(r, sum, &stored) }))
			if got := stored.GetResources(); len(got) != 1 || kind.Created(got[0]) != created {
				f.Errorf("the record has %v, want created %t", got, created)
			}
		}
		f.Push(fakefleet.NewSite("v1", 1, ""))
		f.Machine("n1").Remove()
		want(true)
		f.Machine("n1").Edit("drift")
		want(true)
		f.Machine("n1").SetIdentity("n1", "new")
		want(false)
		f.Machine("n1").Remove() // What Suil only restores is not its own.
		want(false)
	})
}

func TestAnotherMachinesFactsDoNotStopRepairs(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := fakefleet.NewSite("", 1, scheduled).With("modules/motd/main.star", `
def resources(config, node):
    if node.facts.hostname == "other":
        fail("not here")
    file("/srv/motd", content = "v1")
`)
		f.Push(s)
		f.Apply()
		f.Push(s.With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: other}\n"))
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan})), "failed, 1 failed")
		wantRepair(f, "n1", "v1")
	})
}

func TestAnApplyThatFailsBeforeAnyChangeKeepsTheHold(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Push(fakefleet.NewSite("v2", 1, scheduled))
		f.Machine("n1").SetReadOnly(true)
		wantEnd(f, f.Apply(), "failed, 1 failed")
		f.Machine("n1").SetReadOnly(false)
		wantRepair(f, "n1", "v1")
		wantEnforcement(f, "on")
	})
}

func TestAnIdleApplyAtAWrongAddressKeepsTheHold(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(held(f).With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: other}\n"))
		f.Machine("other").Edit("v1")
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Modules: []string{"motd"}})), "succeeded, 1 unchanged")
		wantRepair(f, "n1", "v1")
	})
}

func TestAHoldWithNoIdentityIsNotRestoredAfterAMove(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := held(f)
		m := recordOf(f)
		m.Identity = nil
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error { return tx.PutMachine(m) }))
		f.Push(s.With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: other}\n"))
		wantRepair(f, "n1", "drift")
		wantEnforcement(f, "other_machine: its address has changed", "other_machine")
		f.Push(s)
		wantRepair(f, "n1", "v1")
	})
}

func TestARunFromBeforeARestoreIsNotResumedUnseen(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("old", 1, ""))
		f.Pause("user:bob", "n1", time.Minute)
		skipped := f.Apply()
		time.Sleep(time.Minute)
		f.Check(f.Store.Update(f.Context(), rollout.AfterRestore))
		f.Restart(nil)
		resumed, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: skipped.GetId(), Mode: apply})
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "failed, 1 skipped")
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
	})
}
