package rollout_test

import (
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestNodesThatAPlanLeavesAloneDoNotWaitForEachOther(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := fakefleet.NewSite("v1", 6, "rollout: {waves: [1, 100%]}")
		f.Push(s)
		f.Apply()
		f.Push(s.With("modules/motd/main.star", "def resources(config, node):\n    file('/srv/motd', content = 'v2' if node.name > 'n3' else 'v1')\n"))
		run := func(req *suilv1.StartRunRequest) *suilv1.Run {
			started, err := f.Engine.Start(f.Context(), fakefleet.As("user:ann"), req)
			f.Check(err)
			return f.Wait(started.GetId())
		}
		planned := run(&suilv1.StartRunRequest{Mode: plan})
		f.Machine("n4").SetReadOnly(true)
		applied := run(&suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()})
		wantEnd(f, applied, "halted, 3 unchanged, 1 failed, 2 untried")

		progress, err := store.Get(f.Context(), f.Store, func(r store.Reader) (*storev1.Progress, error) { return r.Progress(applied.GetId()) })
		f.Check(err)
		if together := progress.GetPace().GetWaveSizes()[0]; together != 3 {
			f.Errorf("%d nodes started together", together)
		}
	})
}
