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

// reusePerNode is how long audits may reuse a factSet, for each node of the site. It is
// about a hundred times what reading one takes, so reading stays a small part of the work.
const reusePerNode = 3 * time.Millisecond

// factSet is the facts that a revision's lookups read at one time.
type factSet struct {
	revision string
	at       time.Time
	content  store.Content
	// compiler answers lookups from the facts, and remembers its answers.
	compiler *compile.Compiler
}

// lookupCache keeps the last factSet. The schedule audits nodes one by one, and reading
// the whole fleet's facts for each would cost too much.
type lookupCache struct {
	mu   sync.Mutex
	last *factSet
}

// pinFacts chooses the facts that all the run's lookups will read.
func (p *preparation) pinFacts(ctx context.Context) error {
	if err := p.journal.commit(ctx, nil); err != nil {
		return err
	}
	l := &p.run.lookups
	l.mu.Lock()
	defer l.mu.Unlock()
	if !p.mayReuse(ctx, l.last) {
		fresh, err := p.readFacts(ctx)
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

// mayReuse lets an audit use facts that are a little old, unless one of its lookups
// would fail on them: it may need a node that has only just reported.
func (p *preparation) mayReuse(ctx context.Context, facts *factSet) bool {
	lasts := reusePerNode * time.Duration(len(p.source.compiler.Site().Nodes()))
	if facts == nil || !p.source.isScheduled() || facts.revision != p.source.revision.ID || time.Since(facts.at) > lasts {
		return false
	}
	// Asking for its probes answers its lookups, and compiles nothing.
	target := compile.Target{Node: p.nodes[0].GetNode()}
	var err error
	if target.Facts, err = p.run.knownFacts(ctx, target.Node); err == nil {
		_, err = facts.compiler.Probes(ctx, target)
	}
	return err == nil
}

// readFacts keeps only what a lookup can read, so that one stored set serves until
// some of that changes.
func (p *preparation) readFacts(ctx context.Context) (*factSet, error) {
	var names []string
	for _, node := range p.source.compiler.Site().Nodes() {
		names = append(names, node.Name)
	}
	facts := &factSet{revision: p.source.revision.ID, at: time.Now()}
	set := &storev1.FactSet{Facts: map[string]*suilv1.Facts{}}
	err := p.run.store.View(ctx, func(r store.Reader) error {
		for some := range slices.Chunk(names, 256) {
			known, err := r.FactsOf(some)
			if err != nil {
				return err
			}
			for name, f := range known {
				set.Facts[name] = &suilv1.Facts{Hostname: f.GetHostname(), Network: f.GetNetwork(), SshHostKeys: f.GetSshHostKeys()}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	facts.compiler = p.source.compiler.WithFacts(site.FactsMap(set.GetFacts()))
	facts.content, err = store.Encode(set)
	return facts, err
}
