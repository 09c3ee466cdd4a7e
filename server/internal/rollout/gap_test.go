package rollout_test

import (
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestAfterAGapANodeThatDiffersWaitsForAnApply(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Machine("n1").Edit("v2") // By a rollout that the store has lost.
		f.Outage(10 * time.Minute)
		_, err := f.Scheduler.Converge(f.Context(), fakefleet.As("user:ann"), "n1")
		f.Check(err)
		time.Sleep(6 * time.Minute)
		wantHolds(f, "n1", "v2")
		wantEnforcement(f, "unconfirmed", "unconfirmed")

		f.Apply()
		wantEnforcement(f, "on", "unconfirmed")
	})
}

func TestAfterAGapANodeThatMatchesIsEnforcedWithoutAnEvent(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		f.Push(fakefleet.NewSite("v2", 1, scheduled))
		f.Outage(time.Hour)
		time.Sleep(6 * time.Minute)
		wantEnforcement(f, "on")
		wantRepair(f, "n1", "v1")
	})
}

// heldWithUpgrade holds a node that has a package to upgrade, and then its file.
func heldWithUpgrade(f *fakefleet.Fleet) {
	f.Helper()
	f.Push(fakefleet.NewSite("v1", 1, scheduled).With("modules/motd/main.star",
		"def resources(config, node):\n    package('"+fakefleet.Outdated+"', state = 'latest')\n    file('/srv/motd', content = 'v1')\n"))
	wantEnd(f, f.Apply(), "succeeded, 1 changed")
	f.Machine("n1").OfferUpgrade()
}

func TestAfterAGapWorkThatIsNotDriftGoesOn(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		heldWithUpgrade(f)
		f.Outage(time.Hour)
		time.Sleep(16 * time.Minute)
		wantEnforcement(f, "on")
		if !f.Machine("n1").Upgraded() {
			f.Error("the package was not upgraded")
		}
	})
}

func TestAfterAGapAPendingUpgradeHidesNoDifference(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		heldWithUpgrade(f)
		f.Machine("n1").Edit("v2")
		f.Outage(time.Hour)
		time.Sleep(16 * time.Minute)
		wantEnforcement(f, "unconfirmed", "unconfirmed")
		wantHolds(f, "n1", "v2")
	})
}

func TestARestartIsNoGap(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		held(f)
		time.Sleep(6 * time.Minute)
		f.Outage(4 * time.Minute)
		wantRepair(f, "n1", "v1")
	})
}

func TestAFullDiskIsNoGap(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := &failingStore{Store: f.Store}
		f.Store = s
		f.Restart(nil)
		held(f)
		s.err.Store(new(error(syscall.ENOSPC)))
		time.Sleep(10 * time.Minute)
		s.err.Store(nil)
		wantRepair(f, "n1", "v1")
	})
}

func TestAStoreThatIsRolledBackUnderItsServerStopsItsRollouts(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, "rollout: {waves: [1], wave_wait: 1m}"))
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime + time.Second)
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
			calendar, err := tx.Calendar()
			if err != nil {
				return err
			}
			calendar.ServedAt = timestamppb.New(time.Now().Add(-time.Minute))
			return tx.PutCalendar(calendar)
		}))
		wantEnd(f, f.Wait(id), "interrupted, 1 changed, 1 untried")
	})
}
