package rollout

import (
	"context"
	"slices"
	"sync"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// keptEditions has room for a fleet that is held at several revisions.
const keptEditions = 16

// edition is a revision with the facts that its lookups read.
type edition struct {
	lookedUp string
	revision *revision.Revision
	compiler *compile.Compiler
}

// editions keeps those last used. The schedule has a run for each node, and
// they could not each afford to read the facts and answer the lookups of all.
type editions struct {
	mu   sync.Mutex
	kept []edition // most recently used last
}

func (e *Engine) edition(ctx context.Context, id, lookedUp string) (found edition, err error) {
	c := &e.editions
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.kept, func(k edition) bool { return k.revision.ID == id && k.lookedUp == lookedUp }); i >= 0 {
		found = c.kept[i]
		c.kept = slices.Delete(c.kept, i, i+1)
	} else if found, err = e.readEdition(ctx, id, lookedUp); err != nil {
		return edition{}, err
	}
	c.kept = append(slices.Delete(c.kept, 0, max(0, len(c.kept)+1-keptEditions)), found)
	return found, nil
}

func (e *Engine) readEdition(ctx context.Context, id, lookedUp string) (read edition, err error) {
	if read.revision, err = e.library.Open(ctx, id); err != nil {
		return read, err
	}
	if read.compiler, err = read.revision.Compiler(); err != nil || lookedUp == "" {
		return read, err
	}
	var facts storev1.FactSet
	err = e.store.View(ctx, func(r store.Reader) error { return store.Decode(r, lookedUp, &facts) })
	read.lookedUp, read.compiler = lookedUp, read.compiler.WithFacts(site.FactsMap(facts.GetFacts()))
	return read, err
}

// source is what a run's catalogues are compiled from.
type source struct {
	record *storev1.Run
	edition
	// deployed says how nodes are reached. Only in a Hold is it another revision.
	deployed edition
}

func (r *run) readSource(ctx context.Context) (_ *source, err error) {
	var s source
	if s.record, err = store.Get(ctx, r.store, func(reader store.Reader) (*storev1.Run, error) { return reader.Run(r.id) }); err != nil {
		return nil, err
	}
	if s.edition, err = r.edition(ctx, s.record.GetInfo().GetRevision(), s.record.GetLookedUp()); err != nil {
		return nil, err
	}
	if s.deployed = s.edition; s.holds() {
		s.deployed, err = r.edition(ctx, s.record.GetHeldUnder(), "")
	}
	return &s, err
}

// holds reports whether the run is a Hold.
func (s *source) holds() bool { return s.record.GetHeldUnder() != "" }
