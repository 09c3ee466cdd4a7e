// Package compile turns a site into the catalogue of each node: it types the
// node's config, evaluates its modules, orders their resources and redacts
// whatever a secret went into.
package compile

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Options is what a compiler needs besides the site. Both fields may be nil.
type Options struct {
	// Builtin has a folder for each built-in module.
	Builtin fs.FS
	Keys    *secret.Keys
}

// Compiler compiles the nodes of one revision, which share its parsed programs
// and templates, its lookups and its decryptions. It is safe for concurrent use.
type Compiler struct {
	language *language
	vault    *vault
	site     *site.Site
	err      error

	online, offline *site.Resolver
}

// New reads a site. If the site has errors, [Compiler.Err] and every compile return them.
func New(snap *snapshot.Snapshot, o Options) *Compiler {
	var problems problem.List
	library, err := module.Load(snap, o.Builtin)
	problems.Add(err)
	var modules []site.Module
	for _, m := range library.All() {
		modules = append(modules, m.Module)
	}
	s, err := site.Load(snap, modules)
	problems.Add(err)
	c := &Compiler{language: newLanguage(library), vault: siteVault(s, o.Keys), site: s, err: problems.Err()}
	return c.WithFacts(nil)
}

// WithFacts returns a compiler whose lookups read these facts. It is cheap.
func (c *Compiler) WithFacts(facts site.Facts) *Compiler {
	derived := *c
	derived.online, derived.offline = c.site.Resolver(facts), c.site.OfflineResolver(facts)
	return &derived
}

// Err returns the mistakes that reading the site found, before any node was compiled.
func (c *Compiler) Err() error { return c.err }

// Site returns the site. Even if Err is not nil, it has the nodes that could be read.
func (c *Compiler) Site() *site.Site { return c.site }

// Target is a node to compile.
type Target struct {
	Node string
	// Facts is nil for a node that was never seen, or holds only the OS to assume for it.
	Facts *suilv1.Facts
	// Answers are the node's answers to [Compiler.Probes], in the same order.
	Answers []catalog.Answer
	// AnswersKey keys the digests of what is made from a sensitive answer.
	AnswersKey secret.Digester
	// PlainDigests leaves the digests in the catalogue without a key, unless the site has a
	// digest_key. Such a catalogue is only for comparing, and must not be shown or stored.
	PlainDigests bool
	// Modules, if there are any, are the only ones whose resources are wanted.
	Modules []string
	// Task, if set, is compiled in place of the node's modules. It needs AnswersKey for its secret params.
	Task *Task
}

// Probes returns what the node's modules must know of it before it can be compiled.
func (c *Compiler) Probes(ctx context.Context, t Target) ([]catalog.Probe, error) {
	b, err := c.begin(ctx, t, false)
	if err != nil {
		return nil, err
	}
	var probes []catalog.Probe
	for _, m := range b.modules {
		for _, q := range b.requests(ctx, m) {
			probes = append(probes, q.Probe)
		}
	}
	return probes, b.outcome(ctx)
}

// Unseen returns the nodes that the target's lookups leave out, because they have no facts.
func (c *Compiler) Unseen(t Target) []*site.Node {
	n, err := c.site.Node(t.Node)
	if err != nil {
		return nil
	}
	return c.online.Unseen(n, newFacts(t.Node, t.Facts).all.GetOs())
}

// Compile returns the node's catalogue, for a run. The mistakes of a site come
// as a *problem.Error.
func (c *Compiler) Compile(ctx context.Context, t Target) (*catalog.Catalog, error) {
	b, err := c.begin(ctx, t, false)
	if err != nil {
		return nil, err
	}
	wanted, err := c.wantedModules(t.Modules)
	if err != nil {
		return nil, err
	}
	compiled, err := b.catalog(ctx, wanted)
	if err != nil {
		return nil, err
	}
	if len(b.answers) > 0 {
		return nil, errAnswers
	}
	if t.Task != nil {
		c.learnOfNode(ctx, b, t)
		compiled.Scrubber = b.scrubber()
	}
	compiled.Config, err = b.shownConfig()
	return compiled, err
}

var errAnswers = errors.New("the answers from the node do not fit the probes of its modules")

// wantedModules returns the named modules, and those that each pseudo-module among them
// requires. For no names it returns nil, which means all.
func (c *Compiler) wantedModules(names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	library, wanted := c.language.library, map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		m := library.Get(queue[0])
		if m == nil {
			return nil, problem.Errorf(problem.Pos{}, "unknown module %q", queue[0]).Suggest(queue[0], library.Names())
		}
		if m.Pseudo && !wanted[m.Name] {
			queue = append(queue, m.Proto().GetRequires()...)
		}
		wanted[m.Name] = true
	}
	return wanted, nil
}

// begin starts a build, unless the site has errors.
func (c *Compiler) begin(ctx context.Context, t Target, offline bool) (*build, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.resolve(ctx, t, offline)
}

// resolve returns a build with the node's data merged.
func (c *Compiler) resolve(ctx context.Context, t Target, offline bool) (*build, error) {
	n, err := c.site.Node(t.Node)
	if err != nil {
		return nil, err
	}
	b := newBuild(c.language, c.vault, n, t.Facts)
	b.offline, b.answers, b.answersKey, b.plainDigests = offline, t.Answers, t.AnswersKey, t.PlainDigests
	resolver := c.online
	if offline {
		resolver = c.offline
	}
	if t.Task != nil && !c.readsConfig(n, t.Task) {
		b.modules = nil // None has anything to contribute, so none may keep the task from running.
	}
	err = b.mergeData(ctx, func(contributed []site.Contributed) (*yamltree.Value, error) {
		config, err := resolver.Resolve(n, b.facts.all.GetOs(), contributed...)
		if err != nil {
			return nil, err
		}
		b.report(config.Warnings)
		return config.Data, nil
	})
	if err != nil {
		b.report(err)
		return nil, b.outcome(ctx)
	}
	if t.Task != nil {
		if err := c.beginTask(b, t.Task, resolver); err != nil {
			b.report(err)
			return nil, b.problems.Err()
		}
	}
	return b, nil
}
