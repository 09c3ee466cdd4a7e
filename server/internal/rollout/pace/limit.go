package pace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site"
)

// room is how many more nodes may change under each of a run's limits.
type room struct {
	lanes []*storev1.Lane
	left  []int32
	// drained has the nodes that have a place already, whichever run comes for them.
	drained map[string]bool
}

func roomUnder(pace *storev1.Pace, claims []*storev1.Claim) room {
	r := room{lanes: pace.GetLanes(), drained: map[string]bool{}}
	for _, limit := range pace.GetLimits() {
		r.left = append(r.left, limit.GetMax()-int32(len(occupants(limit, claims))))
	}
	for _, claim := range claims {
		if claim.GetDrained() != "" && len(pace.GetLimits()) > 0 {
			r.drained[claim.GetDrained()] = true
		}
	}
	return r
}

// occupants returns, by name, the nodes that have a place under a limit: those that are changing or drained.
func occupants(limit *suilv1.Limit, claims []*storev1.Claim) (names []string) {
	for _, claim := range claims {
		node := site.Node{Name: cmp.Or(claim.GetDrained(), claim.GetNode()), Role: claim.GetRole(), Groups: claim.GetGroups(), Labels: claim.GetLabels()}
		if (claim.GetChanging() || claim.GetDrained() != "") && node.Matches(limit.GetSelector()) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasRoom reports whether a node may start to change under the limits.
func HasRoom(node *site.Node, limits []*suilv1.Limit, claims []*storev1.Claim) bool {
	if slices.ContainsFunc(claims, func(c *storev1.Claim) bool { return c.GetDrained() == node.Name }) {
		return true
	}
	return !slices.ContainsFunc(limits, func(limit *suilv1.Limit) bool {
		return node.Matches(limit.GetSelector()) && len(occupants(limit, claims)) >= int(limit.GetMax())
	})
}

// DrainedOut reports whether a node would have no room even once all the work of other runs had ended well.
func DrainedOut(node *site.Node, limits []*suilv1.Limit, claims []*storev1.Claim) bool {
	return !HasRoom(node, limits, idleDrained(claims))
}

// idleDrained returns the claims of the drained nodes on which no run is at work.
func idleDrained(claims []*storev1.Claim) []*storev1.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(claim *storev1.Claim) bool {
		return claim.GetDrained() == "" || slices.ContainsFunc(claims, func(c *storev1.Claim) bool {
			return c.GetChanging() && c.GetNode() == claim.GetDrained()
		})
	})
}

// in returns how many of the wanted places a lane has.
func (r room) in(lane, wanted int32) int32 {
	for _, limit := range r.lanes[lane].GetLimits() {
		wanted = min(wanted, r.left[limit])
	}
	return wanted
}

// take gives a node its place, if there is one.
func (r room) take(node *storev1.RunNode) bool {
	if r.drained[node.GetNode()] {
		return true
	}
	if r.in(node.GetLane(), 1) <= 0 {
		return false
	}
	for _, limit := range r.lanes[node.GetLane()].GetLimits() {
		r.left[limit]--
	}
	return true
}

// haltIfDrainedOut halts a run that could start no node, if it could not either once
// all the work of other runs had ended well.
func haltIfDrainedOut(p *storev1.Progress, world World) error {
	idle := idleDrained(world.Claims)
	if len(idle) == 0 {
		return nil
	}
	room := roomUnder(p.GetPace(), idle)
	if could, err := candidates(p, world, room, 1, 0); len(could) > 0 || err != nil {
		return err
	}
	var full []string
	for i, limit := range p.GetPace().GetLimits() {
		if room.left[i] <= 0 {
			full = append(full, fmt.Sprintf("%s (%s)", site.DescribeSelector(limit.GetSelector()), strings.Join(occupants(limit, idle), ", ")))
		}
	}
	Stop(p, suilv1.RunState_RUN_STATE_HALTED, fmt.Sprintf(
		"drained nodes fill the limit on %s, so no other may change; `suilctl status` says how to return them to service", strings.Join(full, " and on ")))
	p.Blocked = false
	return nil
}
