package rollout

import (
	"context"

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
	revision *revision.Revision
	compiler *compile.Compiler
}

type editionKey struct{ revision, lookedUp string }

// edition keeps those last used. The schedule has a run for each node, and they
// could not each afford to read the facts and answer the lookups of all.
func (e *Engine) edition(ctx context.Context, id, lookedUp string) (edition, error) {
	return e.editions.Get(editionKey{id, lookedUp}, func() (edition, error) { return e.readEdition(ctx, id, lookedUp) })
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
	read.compiler = read.compiler.WithFacts(site.FactsMap(facts.GetFacts()))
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
