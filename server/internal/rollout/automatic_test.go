package rollout_test

import (
	"strings"
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

const automatic = "rollout: {auto: yes}\n"

// rollOut pushes a site, and returns its automatic rollout once that has ended.
func rollOut(f *fakefleet.Fleet, s fakefleet.Site) *suilv1.Run {
	f.Helper()
	f.Push(s)
	time.Sleep(time.Second)
	return f.Wait(fakefleet.Read(f, func(r store.Reader) (*suilv1.Run, error) { return history.Get(r, "latest") }).GetId())
}

func TestAnAutomaticRolloutChangesOneNodeFirst(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		wantEnd(f, rollOut(f, fakefleet.NewSite("v1", 3, automatic)), "succeeded, 3 changed")
		wantWrites(f, start, "0", "1", "1")
		f.Machine("n1").SetReadOnly(true)
		wantEnd(f, rollOut(f, fakefleet.NewSite("v2", 3, automatic)), "halted, 1 failed, 2 untried")
	})
}

func TestTheCanaryIsANodeThatTheRevisionChanges(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := fakefleet.NewSite("v1", 4, automatic)
		rollOut(f, s)
		f.Machine("n3").SetReadOnly(true)
		lastTwo := s.With("modules/motd/main.star", "def resources(config, node):\n    file('/srv/motd', content = 'v2' if node.name > 'n2' else 'v1')\n")
		wantEnd(f, rollOut(f, lastTwo), "halted, 1 failed, 3 untried")
	})
}

func TestARevisionThatChangesNothingNeedsNoCanary(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		rollOut(f, fakefleet.NewSite("v1", 3, automatic))
		run := rollOut(f, fakefleet.NewSite("v1", 3, automatic+"# a comment\n"))
		wantEnd(f, run, "succeeded, 3 unchanged")
		if wave := partOf(f, run.GetId(), "n3").GetWave(); wave != 2 {
			f.Errorf("n3 went in wave %d", wave)
		}
	})
}

func TestTheNodeThatFailedTheLastRolloutGoesFirst(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Machine("n1").SetReadOnly(true)
		wantEnd(f, rollOut(f, fakefleet.NewSite("bad", 2, automatic)), "halted, 1 failed, 1 untried")

		grown := fakefleet.NewSite("bad", 2, "rollout: {auto: yes, waves: [2]}").With("data/nodes/a1.yaml", "role: web\n")
		wantEnd(f, rollOut(f, grown), "halted, 1 failed, 2 untried")

		f.Pause("user:bob", "n1", 10*time.Minute)
		run := rollOut(f, grown.With("data/common.yaml", automatic))
		wantEnd(f, run, "halted, 1 skipped, 2 untried")
		if !strings.Contains(run.GetMessage(), "n1 failed the last rollout and must go first, but it is paused by user:bob") {
			f.Errorf("the run says %q", run.GetMessage())
		}

		time.Sleep(10 * time.Minute)
		f.Machine("n1").SetReadOnly(false)
		wantEnd(f, rollOut(f, fakefleet.NewSite("fixed", 2, automatic)), "succeeded, 2 changed")
		f.Pause("user:bob", "n1", time.Hour)
		wantEnd(f, rollOut(f, fakefleet.NewSite("next", 2, automatic)), "succeeded, 1 changed, 1 skipped")
	})
}
