package converge

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// moduleDigests returns a digest of each module's resources, wherever they are written.
func (a *approval) moduleDigests(c *suilv1.Catalog) (digests []*suilv1.ModuleDigest) {
	parts := make(map[string][]string)
	for _, res := range c.GetResources() {
		if parts[res.GetModule()] == nil {
			digests = append(digests, &suilv1.ModuleDigest{Name: res.GetModule()})
			parts[res.GetModule()] = []string{"module", a.node}
		}
		res = proto.CloneOf(res)
		res.Position = nil
		encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(res) // The catalogue has been saved.
		parts[res.GetModule()] = append(parts[res.GetModule()], string(encoded))
	}
	for _, module := range digests {
		module.Digest = a.key.Digest(parts[module.GetName()]...)
	}
	return digests
}

// mismatch says where a catalogue differs from the plan's.
func (a *approval) mismatch(c *suilv1.Catalog, all resources) string {
	declared := make(map[kind.ID]bool)
	for _, res := range all {
		if _, planned := a.outcomes[res.id]; !planned && !res.added {
			return fmt.Sprintf("the module %s now declares %s", res.Module, res.id)
		}
		declared[res.id] = true
	}
	for _, result := range a.plan.GetResources() {
		if id := kind.IDOf(result.GetId()); !declared[id] {
			return fmt.Sprintf("the module %s no longer declares %s", result.GetModule(), id)
		}
	}
	for _, now := range a.moduleDigests(c) {
		if !slices.ContainsFunc(a.plan.GetBinding().GetModules(), func(then *suilv1.ModuleDigest) bool { return proto.Equal(then, now) }) {
			return fmt.Sprintf("the module %s now declares its resources differently", now.GetName())
		}
	}
	return "its modules, or their order, have changed"
}
