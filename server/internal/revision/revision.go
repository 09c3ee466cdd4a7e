// Package revision keeps the versions of a site. It stores each by its content, says
// which is current, and caches the ones in use, parsed and ready to compile.
package revision

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
)

// Revision is a snapshot of a site, ready to compile.
type Revision struct {
	ID, Commit string
	// Confined says that it was pushed, so it may not reach the server's own
	// files and programs.
	Confined bool
	// Warning, if not nil, says why the server's site folder has not replaced it as current.
	Warning error

	// fromFolder says that Commit was just read from the site folder, and not from the store.
	fromFolder bool
	*content
}

// content is what all uses of one revision share.
type content struct {
	snapshot *snapshot.Snapshot
	reads    *reads
	// stored makes the snapshot read from the store, and no longer from its
	// origin, which may change or go.
	stored            atomic.Bool
	withKeys, keyless func() *compile.Compiler
}

// withFacts returns stored content whose lookups read the facts.
func (c *content) withFacts(facts site.FactsMap) *content {
	with := &content{snapshot: c.snapshot, reads: c.reads, keyless: c.keyless}
	with.withKeys = sync.OnceValue(func() *compile.Compiler { return c.withKeys().WithFacts(facts) })
	with.stored.Store(true)
	return with
}

func newCompiler(snap *snapshot.Snapshot, options compile.Options) func() *compile.Compiler {
	return sync.OnceValue(func() *compile.Compiler { return compile.New(snap, options).WithHooksChecked() })
}

// Compiler returns the revision's compiler, or all that is wrong with the site
// if it does not load.
func (r *Revision) Compiler() (*compile.Compiler, error) { return loaded(r.withKeys()) }

// Site returns the revision's site, or the same error as Compiler.
func (r *Revision) Site() (*site.Site, error) {
	compiler, err := r.Compiler()
	if err != nil {
		return nil, err
	}
	return compiler.Site(), nil
}

func loaded(compiler *compile.Compiler) (*compile.Compiler, error) {
	if err := compiler.Err(); err != nil {
		return nil, err
	}
	return compiler, nil
}

// Targets pairs nodes with their known facts. A node never seen is given the
// assumed operating system, if there is one.
func Targets(nodes []*site.Node, known site.FactsMap, assumed *suilv1.OperatingSystem) []compile.Target {
	targets := make([]compile.Target, len(nodes))
	for i, node := range nodes {
		targets[i] = compile.Target{Node: node.Name, Facts: known[node.Name]}
		if targets[i].Facts == nil && assumed != nil {
			targets[i].Facts = &suilv1.Facts{Os: assumed}
		}
	}
	return targets
}

// Validate compiles the selected nodes. It returns every problem of the site,
// and the number of nodes.
func (r *Revision) Validate(ctx context.Context, selector *suilv1.Selector, known site.FactsMap, assumed *suilv1.OperatingSystem) (*problem.List, int, error) {
	var problems problem.List
	compiler := r.withKeys()
	nodes, err := compiler.Site().Select(selector)
	if err != nil && compiler.Err() == nil { // A node that did not load matches nothing.
		return nil, 0, err
	}
	hooks := compiler.HookTargets(nodes, func(n *site.Node) compile.Target { return Targets([]*site.Node{n}, known, assumed)[0] })
	found, err := compiler.WithFacts(known).Validate(ctx, append(Targets(nodes, known, assumed), hooks...))
	if err != nil {
		return nil, 0, err
	}
	problems.Add(&problem.Error{Problems: found})
	for _, node := range nodes {
		if r.Confined && node.Deployment.Transport == site.TransportLocal {
			problems.AddFor(node.Name, problem.Errorf(node.Deployment.Pos("transport"), "a pushed site may not use transport: local").
				Hint("reach the server's machine by SSH, like any node"))
		}
	}
	return &problems, len(nodes), nil
}

// Diff compares the catalogues of the nodes that pick chooses on each side. It
// decrypts nothing.
func Diff(ctx context.Context, older, newer *Revision, known site.FactsMap, assumed *suilv1.OperatingSystem, pick func(*site.Node) bool) ([]*suilv1.DiffCatalogsResponse, error) {
	var sides [2]compile.Side
	for i, revision := range []*Revision{older, newer} {
		compiler, err := loaded(revision.keyless())
		if err != nil {
			return nil, err
		}
		nodes := slices.DeleteFunc(slices.Clone(compiler.Site().Nodes()), func(node *site.Node) bool { return !pick(node) })
		sides[i] = compile.Side{Compiler: compiler.WithFacts(known), Targets: Targets(nodes, known, assumed)}
	}
	return compile.DiffSites(ctx, sides[0], sides[1])
}
