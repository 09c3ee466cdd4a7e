package ledger

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/store"
)

// worstMachines is how many machines a drifting resource names.
const worstMachines = 10

// Drifting adds up by resource the runs that [Drift] lists. The result is sorted by [DriftingKey].
func Drifting(ctx context.Context, s store.Store, library *revision.Library, req DriftQuery) ([]*suilv1.DriftingResource, error) {
	var all []*suilv1.DriftingResource
	times := map[kind.ID]map[string]int32{} // by machine
	// It keeps no run, so its memory does not grow with their number.
	_, err := search{req, store.Page[string]{Limit: 1}, true, func(c *suilv1.RunChanges) bool {
		for _, change := range driftedAs(req.GetResource(), c) {
			id := kind.IDOf(change.GetId())
			if times[id] == nil {
				times[id] = map[string]int32{}
				all = append(all, &suilv1.DriftingResource{Id: change.GetId(), LastAt: c.GetRun().GetStartedAt()})
			}
			times[id][c.GetRun().GetNode()]++
		}
		return false
	}}.run(ctx, s, library)
	for _, resource := range all {
		addMachines(resource, times[kind.IDOf(resource.GetId())])
	}
	slices.SortFunc(all, func(a, b *suilv1.DriftingResource) int { return strings.Compare(DriftingKey(a), DriftingKey(b)) })
	return all, err
}

func addMachines(resource *suilv1.DriftingResource, times map[string]int32) {
	machines := make([]*suilv1.DriftingMachine, 0, len(times))
	for name, n := range times {
		machines = append(machines, &suilv1.DriftingMachine{Name: name, Times: n})
		resource.Times += n
	}
	slices.SortFunc(machines, func(a, b *suilv1.DriftingMachine) int {
		return cmp.Or(cmp.Compare(b.GetTimes(), a.GetTimes()), strings.Compare(a.GetName(), b.GetName()))
	})
	resource.MachineCount, resource.Machines = int32(len(machines)), machines[:min(len(machines), worstMachines)]
}

// DriftingKey sorts the resource that drifted most often first.
func DriftingKey(r *suilv1.DriftingResource) string {
	return fmt.Sprintf("%010d %s %s", math.MaxInt32-r.GetTimes(), r.GetId().GetKind(), r.GetId().GetName())
}
