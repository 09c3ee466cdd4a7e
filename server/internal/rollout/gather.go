package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// lendPerNode is how long gathered facts serve audits, for each node of the site. It
// is about a hundred times what gathering takes, which so stays a small part of the work.
const lendPerNode = 3 * time.Millisecond

// gathering is the facts that a revision's lookups read at one time.
type gathering struct {
	revision string
	at       time.Time
	content  store.Content
	// compiler looks up in them, and remembers its answers.
	compiler *compile.Compiler
}

// lender keeps the last gathering. The schedule audits nodes one by one, and they
// could not each afford to read the facts and answer the lookups of all.
type lender struct {
	mu   sync.Mutex
	last *gathering
}

// fixFacts fixes the facts that the run's lookups read.
func (p *preparation) fixFacts(ctx context.Context) error {
	if err := p.eachNode(ctx, p.meet); err != nil {
		return err
	}
	if err := p.journal.commit(ctx, nil); err != nil {
		return err
	}
	l := &p.run.lender
	l.mu.Lock()
	defer l.mu.Unlock()
	if !p.mayBorrow(ctx, l.last) {
		fresh, err := p.gather(ctx)
		if err != nil {
			return err
		}
		if l.last != nil && l.last.revision == fresh.revision && l.last.content.Sum == fresh.content.Sum {
			fresh.compiler = l.last.compiler
		}
		l.last = fresh
	}
	p.lookedUp, p.source.compiler = &l.last.content, l.last.compiler
	return nil
}

// mayBorrow lets an audit do with facts that are a little old, unless one of its
// lookups would fail on them: it may want the node that has just been met.
func (p *preparation) mayBorrow(ctx context.Context, g *gathering) bool {
	lasts := lendPerNode * time.Duration(len(p.source.compiler.Site().Nodes()))
	if g == nil || !p.source.holds() || g.revision != p.source.revision.ID || time.Since(g.at) > lasts {
		return false
	}
	// Asking for its probes answers its lookups, and compiles nothing.
	target := compile.Target{Node: p.nodes[0].GetNode()}
	var err error
	if target.Facts, err = p.run.knownFacts(ctx, target.Node); err == nil {
		_, err = g.compiler.Probes(ctx, target)
	}
	return err == nil
}

// gather keeps only what a lookup can read, so that one stored set serves until
// some of that changes.
func (p *preparation) gather(ctx context.Context) (*gathering, error) {
	var names []string
	for _, node := range p.source.compiler.Site().Nodes() {
		names = append(names, node.Name)
	}
	g := &gathering{revision: p.source.revision.ID, at: time.Now()}
	set := &storev1.FactSet{Facts: map[string]*suilv1.Facts{}}
	err := p.run.store.View(ctx, func(r store.Reader) error {
		for some := range slices.Chunk(names, 256) {
			known, err := r.FactsOf(some)
			if err != nil {
				return err
			}
			for name, facts := range known {
				set.Facts[name] = &suilv1.Facts{Hostname: facts.GetHostname(), Network: facts.GetNetwork(), SshHostKeys: facts.GetSshHostKeys()}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	g.compiler = p.source.compiler.WithFacts(site.FactsMap(set.GetFacts()))
	g.content, err = store.Encode(set)
	return g, err
}
