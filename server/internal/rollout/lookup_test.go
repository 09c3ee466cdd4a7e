package rollout_test

import (
	"testing"
	"time"

	"suil.dev/suil/server/internal/testkit/fakefleet"
)

// peersSite has each node list the host names of all.
func peersSite() fakefleet.Site {
	return fakefleet.NewSite("", 3, "").With("data/modules/motd.yaml", "vars: {peers: !LOOKUP {field: facts.hostname, optional: true}}").With("modules/motd/main.star", `
def resources(config, node):
    file("/srv/motd", content = " ".join(node.vars.peers))
`)
}

func TestARunCollectsTheFactsThatItLooksUp(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(peersSite())
		wantEnd(f, f.Apply("n2"), "succeeded, 1 changed")
		if !f.Machine("n2").Holds("n1 n2 n3") {
			f.Error("the lookup left a node out")
		}
		wantWrites(f, start, "", "0", "")
	})
}

func TestALookupThatLacksFactsFailsItsNodeUntouched(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Machine("n3").SetDown(true)
		f.Push(peersSite().With("data/nodes/n1.yaml", "{role: web, vars: {peers: !replace [alone]}}"))
		wantEnd(f, f.Apply("n1", "n2"), "failed, 1 changed, 1 failed")
		wantWrites(f, start, "0", "", "")

		f.Machine("n3").SetDown(false)
		wantEnd(f, f.Apply("n2"), "succeeded, 1 changed")
	})
}
