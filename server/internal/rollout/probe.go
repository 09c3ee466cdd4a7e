package rollout

import (
	"context"
	"errors"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/store"
)

// probeError says that a node did not answer. It fails that node alone.
type probeError struct{ error }

func (e probeError) Unwrap() error { return e.error }

// collectFirstFacts collects the facts of a node that was never seen.
func (p *preparation) collectFirstFacts(ctx context.Context, node *storev1.RunNode) error {
	if known, err := p.run.knownFacts(ctx, node.GetNode()); known != nil || err != nil {
		return err
	}
	target, err := p.run.target(ctx, p.source, node.GetNode(), p.journal)
	if err != nil {
		return err
	}
	return p.probe(ctx, node, target, nil)
}

// compile compiles a node, from its last known facts if they are enough.
func (p *preparation) compile(ctx context.Context, node *storev1.RunNode) error {
	target, err := p.run.target(ctx, p.source, node.GetNode(), p.journal)
	if err != nil {
		return err
	}
	known, err := p.run.knownFacts(ctx, node.GetNode())
	if err != nil {
		return err
	}
	var compiled *catalog.Catalog
	build := func(facts *suilv1.Facts, ask converge.Prober) (err error) {
		if compiled, err = target.compile(ctx, facts, ask); err == nil && isOfHold(target.record) && target.applies() {
			p.difference, err = p.checkHold(ctx, target, compiled, ask)
		}
		return err
	}
	err = build(known, nil)
	// The last known facts may be another machine's, if somebody has planned with a wrong address.
	probed := errors.Is(err, errNeedsNode) || err != nil && isOfHold(target.record)
	if probed {
		err = p.probe(ctx, node, target, build)
	}
	if err != nil {
		return err
	}
	p.digests[node.GetPosition()-1] = compiled.Redacted.GetDigest()
	p.problems.AddFor(node.GetNode(), &problem.Error{Problems: compiled.Warnings})

	// A catalogue built on probes is good only together with the connection that answered them.
	if warm := p.run.takeWarmStart(node.GetNode()); warm.session != nil || !probed && p.startsFirst(node) {
		p.run.keepWarmStart(node.GetNode(), warmStart{session: warm.session, catalog: compiled})
	}
	return nil
}

// startsFirst reports whether a node starts as soon as the run is compiled, limits aside.
func (p *preparation) startsFirst(node *storev1.RunNode) bool {
	return node.GetWave() == 1 && node.GetPosition() <= p.source.record.GetInfo().GetRollout().GetParallel()
}

// probe stores a node's fresh facts, and gives them to use, which may be nil.
// The push is the main cost of a run, so the connection is kept for the node's
// job where it can be.
func (p *preparation) probe(ctx context.Context, node *storev1.RunNode, target *target, use func(*suilv1.Facts, converge.Prober) error) error {
	session, keep := p.run.takeWarmStart(node.GetNode()).session, true
	if session == nil {
		var err error
		if session, keep, err = p.connect(ctx, node, target); err != nil {
			return err
		}
	}
	if keep {
		p.run.keepWarmStart(node.GetNode(), warmStart{session: session})
	} else {
		defer session.Conn.Close()
	}

	facts, err := converge.Facts(ctx, session.Conn)
	if err != nil {
		return probeError{err}
	}
	p.journal.later(func(tx store.Tx) error { return tx.PutFacts(node.GetNode(), facts) })
	if use == nil {
		return nil
	}
	if err := target.recognize(ctx, machine.Seen{HostKey: session.HostKey, Facts: facts}); err != nil {
		return err
	}
	return use(facts, func(ctx context.Context, probes []catalog.Probe) ([]catalog.Answer, error) {
		answers, err := session.Prober(node.GetNode(), p.journal.emit)(ctx, probes)
		if err != nil {
			return nil, probeError{err}
		}
		return answers, nil
	})
}

// connect starts an executor, and reports whether the node's job can reuse it.
func (p *preparation) connect(ctx context.Context, node *storev1.RunNode, target *target) (_ *converge.Session, keep bool, err error) {
	if keep, err = p.mayKeep(ctx, node); err != nil {
		return nil, false, err
	}
	purpose := target.purpose()
	purpose.ReadOnly = purpose.ReadOnly || !keep
	p.journal.emit(nodeProgressed(node.GetNode(), suilv1.Phase_PHASE_CONNECTING))
	session, err := target.route(ctx, purpose)
	if err != nil {
		return nil, false, probeError{err}
	}
	return session, keep, nil
}

// mayKeep reports whether a connection made now can serve the node's job.
func (p *preparation) mayKeep(ctx context.Context, node *storev1.RunNode) (bool, error) {
	switch {
	case !p.startsFirst(node), p.run.shared: // On a shared store, another server may take the job.
		return false, nil
	case !p.source.applies():
		return true, nil
	case node.GetLocal(): // Local nodes share one lock, and cost nothing to reach again.
		return false, nil
	default: // An executor that can apply holds the node's lock, so the run must claim the node.
		return p.reserve(ctx, node)
	}
}

// reserve claims a node ahead of its turn, if no other run has it. Only nodes of
// the first wave are reserved, and they wait for no other, so runs cannot deadlock.
func (p *preparation) reserve(ctx context.Context, node *storev1.RunNode) (reserved bool, err error) {
	err = p.run.store.Update(ctx, func(tx store.Tx) error {
		claims, err := tx.Claims()
		i := slices.IndexFunc(claims, func(c *storev1.Claim) bool { return c.GetNode() == node.GetNode() })
		if err != nil || i >= 0 {
			reserved = i >= 0 && claims[i].GetRunId() == p.run.id
			return err
		}
		reserved = true
		return tx.PutClaim(claimOf(node, false))
	})
	return reserved, err
}
