package rollout

import (
	"context"
	"errors"
	"fmt"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// source is what a run's catalogues are compiled from.
type source struct {
	record   *storev1.Run
	revision *revision.Revision
	compiler *compile.Compiler
	// deployed says how nodes are reached. It differs from revision only in a [Hold].
	deployed *revision.Revision
}

func (r *activeRun) readSource(ctx context.Context) (_ *source, err error) {
	var s source
	if s.record, err = store.Get(ctx, r.store, func(reader store.Reader) (*storev1.Run, error) { return reader.Run(r.id) }); err != nil {
		return nil, err
	}
	if s.revision, err = r.library.OpenWithFacts(ctx, s.record.GetInfo().GetRevision(), s.record.GetLookedUp()); err != nil {
		return nil, err
	}
	if s.compiler, err = s.revision.Compiler(); err != nil {
		return nil, err
	}
	if s.deployed = s.revision; s.isHold() {
		s.deployed, err = r.library.Open(ctx, s.record.GetHeldUnder())
	}
	return &s, err
}

func (s *source) isHold() bool { return s.record.GetHeldUnder() != "" }

func (s *source) applies() bool {
	return s.record.GetInfo().GetMode() == suilv1.RunMode_RUN_MODE_APPLY
}

func (s *source) purpose() transport.Purpose {
	info := s.record.GetInfo()
	return transport.Purpose{
		ReadOnly:      !s.applies(),
		Holder:        fmt.Sprintf("run %s by %s", info.GetId(), info.GetTriggeredBy()),
		BootstrapUser: s.record.GetBootstrapUser(),
	}
}

// target is one node of a run, ready to be reached and compiled.
type target struct {
	*source
	route   route.Route
	modules []string // those of the run that the node has
	name    string
}

func (r *activeRun) target(s *source, name string) (*target, error) {
	deployed, err := s.deployed.Site()
	if err != nil {
		return nil, err
	}
	node, err := deployed.Node(name)
	if err != nil {
		return nil, err
	}
	route, err := r.routes.Route(s.deployed, node)
	return &target{source: s, route: route, name: name, modules: modulesOf(node, s.record.GetInfo().GetModules())}, err
}

// errNeedsNode says that a catalogue cannot be compiled without asking the node.
var errNeedsNode = errors.New("the node must be probed")

// compile returns the node's catalogue. If probe is nil and the node's modules
// collect something, or its facts are nil, it fails with errNeedsNode.
func (s *target) compile(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
	if facts == nil {
		return nil, errNeedsNode
	}
	target := compile.Target{Node: s.name, Modules: s.modules, Facts: facts}
	probes, err := s.compiler.Probes(ctx, target)
	if err != nil {
		return nil, err
	}
	if len(probes) > 0 {
		if probe == nil {
			return nil, errNeedsNode
		}
		if target.Answers, err = probe(ctx, probes); err != nil {
			return nil, err
		}
	}
	return s.compiler.Compile(ctx, target)
}
