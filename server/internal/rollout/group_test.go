package rollout_test

import (
	"testing"
	"time"

	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestALimitOnAGroupCountsItsRunningNodes(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		const grouped = "role: web\ngroups: [eu]\n"
		f.Push(fakefleet.NewSite("v1", 3, "rollout: {limits: [{group: eu, max: 1}]}").
			With("data/groups/eu.yaml", "").With("data/nodes/n1.yaml", grouped).With("data/nodes/n2.yaml", grouped))
		start := time.Now()
		first := f.Start(onNodes("n1"))
		time.Sleep(time.Second)
		wantEnd(f, f.Apply("n2", "n3"), "succeeded, 2 changed")
		wantEnd(f, f.Wait(first), "succeeded, 1 changed")
		wantWrites(f, start, "0", "1", "0")
	})
}
