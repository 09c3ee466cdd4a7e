package pace

import (
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// WouldDeadlock reports whether a node's job, if its hooks may wait for the nodes that
// it needs, could come to wait for itself through the jobs that have begun.
func WouldDeadlock(node string, needs []string, claims []*storev1.Claim) bool {
	waitsFor := make(map[string][]string, len(claims))
	for _, claim := range claims {
		waitsFor[claim.GetNode()] = claim.GetNeeds()
	}
	for queue := slices.Clone(needs); len(queue) > 0; queue = queue[1:] {
		if queue[0] == node {
			return true
		}
		queue = append(queue, waitsFor[queue[0]]...)
		delete(waitsFor, queue[0])
	}
	return false
}
