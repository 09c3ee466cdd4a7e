package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// source is what a run's catalogues are compiled from.
type source struct {
	record   *storev1.Run
	revision *revision.Revision
	// compiler is nil for a command or a fetch, whose site's modules may be broken. It has only inventory.
	compiler  *compile.Compiler
	inventory *site.Site
	// catalogs is by the run's sort.
	catalogs catalogSource
	// machine is set if the run is of a hold: the record as it was when the run was compiled.
	machine *storev1.Machine
}

func (r *activeRun) readSource(ctx context.Context) (_ *source, err error) {
	var s source
	err = r.store.View(ctx, func(reader store.Reader) (err error) {
		if s.record, err = reader.Run(r.id); isOfHold(s.record) {
			s.machine, err = machine.Get(reader, s.record.GetInfo().GetTargets().GetNodes()[0])
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case isOfHold(s.record) && !machine.Held(s.machine):
		return nil, errHoldGone
	}
	pins := revision.Pins{Facts: s.record.GetLookedUp(), Builtins: s.record.GetBuiltins()}
	if s.revision, err = r.library.OpenPinned(ctx, s.record.GetInfo().GetRevision(), pins); err != nil {
		return nil, err
	}
	if s.inventory, s.compiler, err = openSite(s.record, s.revision); err != nil {
		return nil, err
	}
	s.catalogs, err = r.catalogsOf(ctx, &s)
	return &s, err
}

// openSite returns as much of a revision as a run needs, or the mistakes in that.
func openSite(record *storev1.Run, rev *revision.Revision) (*site.Site, *compile.Compiler, error) {
	if isAdHoc(record) {
		inventory, err := rev.Inventory()
		return inventory, nil, err
	}
	compiler, err := rev.Compiler()
	if err != nil {
		return nil, nil, err
	}
	return compiler.Site(), compiler, nil
}

func (s *source) findNode(name string) (*site.Node, error) {
	if s.compiler == nil {
		return s.inventory.Node(name)
	}
	return s.compiler.Site().Node(name)
}

func (s *source) isScheduled() bool { return s.record.GetScheduledUnder() != "" }

func (s *source) applies() bool {
	return s.record.GetInfo().GetMode() == suilv1.RunMode_RUN_MODE_APPLY
}

func (s *source) purpose() transport.Purpose {
	info := s.record.GetInfo()
	return transport.Purpose{
		ReadOnly:      !s.applies(),
		Holder:        fmt.Sprintf("run %s by %s", info.GetId(), info.GetTriggeredBy()),
		Image:         info.GetImage(),
		BootstrapUser: s.record.GetBootstrapUser(),
	}
}

// target is one node of a run, ready to be reached and compiled.
type target struct {
	*source
	// catalogs is the source's, unless the node runs a task on another's behalf.
	catalogs catalogSource
	node     *site.Node
	route    route.Route
	modules  []string // those of the run that the node has
	name     string
	run      *activeRun
	// plainDigests is for [compile.Target].
	plainDigests bool
}

func (r *activeRun) target(ctx context.Context, s *source, name string, j *journal) (*target, error) {
	node, err := s.findNode(name)
	if err != nil {
		return nil, err
	}
	t := &target{source: s, catalogs: s.catalogs, node: node, run: r, name: name, modules: modulesOf(node, s.record.GetInfo().GetModules())}
	if isOfHold(s.record) && name == s.machine.GetNode() {
		t.route, err = r.heldRoute(ctx, s, name, j)
	} else {
		t.route, err = r.routes.Route(s.revision, node)
	}
	return t, err
}

// errNeedsNode says that a catalogue cannot be compiled without asking the node.
var errNeedsNode = errors.New("the node must be probed")

// compile returns the node's catalogue. If probe is nil and the node's modules
// collect something, or its facts are nil, it fails with errNeedsNode.
func (t *target) compile(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
	return t.catalogs.catalog(ctx, t, facts, probe)
}

// isDesiredState reports whether the node's catalogue is the site's, and so not one that is applied once.
func (t *target) isDesiredState() bool { return t.catalogs == programs{} }

// programs is the source of the catalogues that the site's programs declare: a task's, or else the node's modules'.
type programs struct{ task *compile.Task }

func (c programs) catalog(ctx context.Context, t *target, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
	compiled, err := c.compile(ctx, t, facts, probe)
	if err != nil || c.task == nil {
		return compiled, err
	}
	return compiled, t.keepPinned(ctx, compiled, facts, probe)
}

func (c programs) compile(ctx context.Context, t *target, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
	if facts == nil {
		return nil, errNeedsNode
	}
	key, err := t.run.storeKey(ctx)
	if err != nil {
		return nil, err
	}
	target := compile.Target{Node: t.name, Modules: t.modules, Task: c.task, Facts: facts, AnswersKey: key.Digester(), PlainDigests: t.plainDigests}
	probes, err := t.compiler.Probes(ctx, target)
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
		return t.compileAnswers(ctx, target, key)
	}
	return t.compiler.Compile(ctx, target)
}

// compileAnswers compiles a target that has answers. Those are sensitive that were read from
// where a secret has been, or where the catalogue itself turns out to put one.
func (t *target) compileAnswers(ctx context.Context, target compile.Target, key *secret.StoreKey) (*catalog.Catalog, error) {
	if !slices.ContainsFunc(target.Answers, func(a catalog.Answer) bool { return len(a.Read) > 0 }) {
		return t.compiler.Compile(ctx, target)
	}
	stored, err := store.Get(ctx, t.run.store, func(r store.Reader) (*storev1.MachineResources, error) {
		m, err := machine.Get(r, t.name)
		if err != nil {
			return nil, err
		}
		return machine.Resources(r, m, machine.Seen{})
	})
	if err != nil {
		return nil, err
	}
	places := converge.NewPlaces(key, stored.GetSensitivePaths())
	places.MarkAnswers(target.Answers)
	for {
		c, err := t.compiler.Compile(ctx, target)
		if err != nil {
			return nil, err
		}
		if places.Add(c); !places.MarkAnswers(target.Answers) {
			return c, nil
		}
	}
}
