package events

import (
	"cmp"
	"maps"
	"math"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// addWithNodes adds an event about a whole run, with what a receiver needs to route it.
func addWithNodes(tx RunTx, event *suilv1.FleetEvent) error {
	nodes, err := tx.RunNodes(event.GetRun().GetId(), store.Page[int32]{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetNode()
	}
	slices.Sort(names)
	event.Nodes = names[:min(len(names), maxNodes)]
	event.Labels, event.MixedLabels = labelsOf(nodes)
	return add(tx, event)
}

// labelsOf returns the labels that all the nodes have and, as "name=value", those that only some do.
// A name comes with all its values or not at all, so that no team is left out in favour of another.
func labelsOf(nodes []*storev1.RunNode) (shared map[string]string, mixed []string) {
	counts := map[string]map[string]int{} // by name and value
	for _, node := range nodes {
		for name, value := range node.GetLabels() {
			if counts[name] == nil {
				counts[name] = map[string]int{}
			}
			counts[name][value]++
		}
	}
	shared = map[string]string{}
	fewestValues := func(a, b string) int { return cmp.Or(len(counts[a])-len(counts[b]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(counts), fewestValues) {
		fits := len(mixed)+len(counts[name]) <= maxMixedLabels
		for value, n := range counts[name] {
			if n == len(nodes) {
				shared[name] = value
			} else if fits {
				mixed = append(mixed, clip(name+"="+value))
			}
		}
	}
	slices.Sort(mixed)
	return shared, mixed
}
