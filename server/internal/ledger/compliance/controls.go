package compliance

import (
	"context"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
)

const (
	doesNotCompile = "the node does not compile: `suilctl validate` says why"
	needsRun       = "its resources depend on what a run finds, and no run has had its present files and data"
)

// controls returns the resources that the request asks about, as the current revision wants
// them, and a stand-in for each module whose resources are not all known.
//
// A module's resources come from the latest run that had the same files and data for it, since
// only a run has the answers to its probes. The other modules are compiled here.
func (q *query) controls(ctx context.Context, h *history) (wanted []*suilv1.Resource, unknown []*suilv1.Control) {
	pending := slices.Clone(q.modules)
	if q.request.GetTag() != "" {
		pending = slices.Clone(h.node.Modules)
	}
	var found resourceSet
	for run := range h.runs(ctx) {
		covered, rest := partition(pending, run.catalog.GetModules())
		if len(covered) == 0 {
			continue
		}
		current, changed := partition(covered, q.unchanged(ctx, h, run))
		for _, module := range current {
			resources, err := q.storedResources(ctx, h, run, module)
			if err != nil {
				unknown = append(unknown, standIn(module, doesNotCompile))
			}
			found.add(resources...)
		}
		if pending = slices.Concat(rest, changed); len(pending) == 0 {
			break
		}
	}
	if len(pending) > 0 {
		unknown = append(unknown, q.sketch(ctx, h, pending, &found)...)
	}
	if tag := q.request.GetTag(); tag != "" {
		return slices.DeleteFunc(found.list, func(r *suilv1.Resource) bool { return !slices.Contains(r.GetTags(), tag) }), unknown
	}
	return found.list, unknown
}

// storedResources returns a module's resources in a run. An older catalogue names only the first
// module that declared each, so the module is also asked which of the others it shares.
func (q *query) storedResources(ctx context.Context, h *history, run *run, module string) (_ []*suilv1.Resource, err error) {
	all := run.catalog.GetResources()
	var declared []kind.ID
	if q.request.GetModule() != "" && slices.ContainsFunc(all, func(r *suilv1.Resource) bool { return !slices.Contains(q.modules, r.GetModule()) }) {
		declared, err = q.compiler.Declared(ctx, h.target(), module)
	}
	return resourcesOf(all, module, declared), err
}

// sketch adds the resources of modules that no run has had as they are now.
func (q *query) sketch(ctx context.Context, h *history, modules []string, found *resourceSet) (unknown []*suilv1.Control) {
	s, err := q.compiler.Sketch(ctx, h.target())
	for _, module := range modules {
		if err != nil {
			unknown = append(unknown, standIn(module, doesNotCompile))
			continue
		}
		found.replace(resourcesOf(s.Catalog.GetResources(), module, s.Declared[module])...)
		if slices.Contains(s.Guessed, module) && (q.request.GetTag() == "" || slices.Contains(s.Tagging, module)) {
			unknown = append(unknown, standIn(module, needsRun))
		}
	}
	return unknown
}

func standIn(module, why string) *suilv1.Control {
	return &suilv1.Control{Id: &suilv1.ResourceId{Kind: "module", Name: module}, Module: module, State: notSeen, Detail: why}
}

// resourcesOf returns the resources that a module declared first, and those that it also declared.
func resourcesOf(all []*suilv1.Resource, module string, declared []kind.ID) []*suilv1.Resource {
	shared := make(map[kind.ID]bool, len(declared))
	for _, id := range declared {
		shared[id] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(r *suilv1.Resource) bool {
		return r.GetModule() != module && !slices.Contains(r.GetOtherModules(), module) && !shared[kind.IDOf(r.GetId())]
	})
}

// inputs is what a run compiled from.
type inputs struct {
	revision string
	revision.Pins
}

// compilerOf returns the compiler that a run used.
func (q *query) compilerOf(ctx context.Context, run *run) (*compile.Compiler, error) {
	return q.earlier.Get(run.inputs, func() (*compile.Compiler, error) {
		stored, err := q.Library.OpenPinned(ctx, run.inputs.revision, run.inputs.Pins)
		if err != nil {
			return nil, err
		}
		return stored.Compiler()
	})
}

// unchanged returns the node's modules that had the same files and data in a run as they have
// now. It returns none if that cannot be told, as when this build refuses the run's revision.
func (q *query) unchanged(ctx context.Context, h *history, run *run) []string {
	earlier, err := q.compilerOf(ctx, run)
	if err != nil {
		return nil
	}
	if earlier == q.loaded {
		return h.node.Modules
	}
	modules, _ := q.compiler.Unchanged(ctx, earlier, h.target())
	return modules
}

func partition(names, among []string) (in, out []string) {
	for _, name := range names {
		if slices.Contains(among, name) {
			in = append(in, name)
		} else {
			out = append(out, name)
		}
	}
	return in, out
}

// resourceSet has each resource once, in the order first given.
type resourceSet struct {
	list  []*suilv1.Resource
	index map[kind.ID]int
}

// add keeps the version of a resource that the set has already.
func (s *resourceSet) add(resources ...*suilv1.Resource) {
	if s.index == nil {
		s.index = make(map[kind.ID]int, len(resources))
	}
	for _, r := range resources {
		if _, has := s.index[kind.IDOf(r.GetId())]; !has {
			s.index[kind.IDOf(r.GetId())], s.list = len(s.list), append(s.list, r)
		}
	}
}

func (s *resourceSet) replace(resources ...*suilv1.Resource) {
	s.add(resources...)
	for _, r := range resources {
		s.list[s.index[kind.IDOf(r.GetId())]] = r
	}
}
