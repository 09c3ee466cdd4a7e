package rollout

import (
	"fmt"
	"os"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// mayRunHere reports whether a run may treat this machine as the node with that name, whose
// transport is local. A site of kiosks, applied on a laptop, must not configure the laptop.
//
// The schedule names every node, so its naming counts only for a hold: an apply put that
// here, and heldRoute checks that it is still the same machine.
func mayRunHere(record *storev1.Run, name string, named bool) bool {
	if named && (record.GetScheduledUnder() == "" || record.GetOfHold()) {
		return true
	}
	host, _ := os.Hostname() // Without one, only the fixed names match.
	short, _, _ := strings.Cut(host, ".")
	return slices.ContainsFunc([]string{"local", "localhost", host, short}, func(own string) bool { return strings.EqualFold(own, name) })
}

// belongsElsewhere reports whether a node is local, but may be meant for another machine.
// A run neither probes nor changes such a node.
func belongsElsewhere(record *storev1.Run, node *storev1.RunNode) bool {
	return node.GetLocal() && !mayRunHere(record, node.GetNode(), node.GetNamed())
}

func howToName(node string) string {
	return fmt.Sprintf("it has transport: local, but not this machine's name; to run it here, name it exactly, as in `suilctl apply %s`", node)
}
