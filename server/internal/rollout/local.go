package rollout

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
)

// mayRunHere reports whether a run may treat this machine as the node with that name, whose
// transport is local. A site of kiosks, applied on a laptop, must not configure the laptop.
//
// The schedule names every node, so its naming counts only for a hold: an apply put that
// here, and heldRoute checks that it is still the same machine.
func mayRunHere(record *storev1.Run, name string, named bool) bool {
	if named && (record.GetScheduledUnder() == "" || isOfHold(record)) {
		return true
	}
	return route.NamesThisMachine(name)
}

// belongsElsewhere reports whether a node is local, but may be meant for another machine.
// A run neither probes nor changes such a node.
func belongsElsewhere(record *storev1.Run, node *storev1.RunNode) bool {
	return node.GetLocal() && !mayRunHere(record, node.GetNode(), node.GetNamed())
}

func isLocal(node *site.Node) bool { return node.Deployment.Transport == site.TransportLocal }
