package rollout

import (
	"context"
	"errors"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/store"
)

// probeError says that a node did not answer. It fails that node alone.
type probeError struct{ error }

// meet collects the facts of a node that was never seen.
func (p *preparation) meet(ctx context.Context, node *storev1.RunNode) error {
	if known, err := p.run.knownFacts(ctx, node.GetNode()); known != nil || err != nil {
		return err
	}
	subject, err := p.run.subject(p.source, node.GetNode())
	if err != nil {
		return err
	}
	return p.probe(ctx, node, subject, nil)
}

// compile compiles a node, from its last known facts if they are enough.
func (p *preparation) compile(ctx context.Context, node *storev1.RunNode) error {
	subject, err := p.run.subject(p.source, node.GetNode())
	if err != nil {
		return err
	}
	known, err := p.run.knownFacts(ctx, node.GetNode())
	if err != nil {
		return err
	}
	compiled, err := subject.compile(ctx, known, nil)
	probed := errors.Is(err, errNeedsNode)
	if probed {
		err = p.probe(ctx, node, subject, func(facts *suilv1.Facts, ask converge.Prober) (err error) {
			compiled, err = subject.compile(ctx, facts, ask)
			return err
		})
	}
	if err != nil {
		return err
	}
	p.problems.AddFor(node.GetNode(), &problem.Error{Problems: compiled.Warnings})

	// What was collected holds only as long as the connection that it came by.
	if head := p.run.takeHeadStart(node.GetNode()); head.session != nil || !probed && p.amongFirst(node) {
		p.run.keepHeadStart(node.GetNode(), headStart{session: head.session, catalog: compiled})
	}
	return nil
}

// amongFirst reports whether a node starts as soon as the run is compiled, limits aside.
func (p *preparation) amongFirst(node *storev1.RunNode) bool {
	return node.GetWave() == 1 && node.GetPosition() <= p.source.record.GetInfo().GetRollout().GetParallel()
}

// probe stores a node's fresh facts, and gives them to use, which may be nil.
// The push is the main cost of a run, so the connection is kept for the node's
// job where it can be.
func (p *preparation) probe(ctx context.Context, node *storev1.RunNode, subject *subject, use func(*suilv1.Facts, converge.Prober) error) error {
	session, keep := p.run.takeHeadStart(node.GetNode()).session, true
	if session == nil {
		var err error
		if session, keep, err = p.connect(ctx, node, subject); err != nil {
			return err
		}
	}
	if keep {
		p.run.keepHeadStart(node.GetNode(), headStart{session: session})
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
	return use(facts, func(ctx context.Context, probes []catalog.Probe) ([]catalog.Answer, error) {
		answers, err := converge.Probe(ctx, session.Conn, probes)
		if err != nil {
			return nil, probeError{err}
		}
		return answers, nil
	})
}

// connect starts an executor, and reports whether it will do for the node's job.
// One that can apply holds the node's lock, so it needs the run to have the
// node. Local nodes share one lock, and cost nothing to reach again.
func (p *preparation) connect(ctx context.Context, node *storev1.RunNode, subject *subject) (_ *converge.Session, keep bool, err error) {
	keep = p.amongFirst(node) && !p.run.shared // Another server may take the job.
	if keep && subject.applies() {
		if keep = !node.GetLocal(); keep {
			if keep, err = p.reserve(ctx, node); err != nil {
				return nil, false, err
			}
		}
	}
	purpose := subject.purpose()
	purpose.ReadOnly = purpose.ReadOnly || !keep
	p.journal.emit(nodeProgressed(node.GetNode(), suilv1.Phase_PHASE_CONNECTING))
	session, err := subject.route(ctx, purpose)
	if err != nil {
		return nil, false, probeError{err}
	}
	return session, keep, nil
}

// reserve claims a node ahead of its turn, if no other run has it. Only nodes of
// the first wave are reserved, and they wait for no other, so runs cannot deadlock.
func (p *preparation) reserve(ctx context.Context, node *storev1.RunNode) (reserved bool, err error) {
	err = p.run.store.Update(ctx, func(tx store.Tx) error {
		claims, err := tx.Claims()
		i := slices.IndexFunc(claims, func(c *storev1.Claim) bool { return c.GetNode() == node.GetNode() })
		if reserved = i < 0 || claims[i].GetRunId() == p.run.id; err != nil || i >= 0 {
			return err
		}
		return tx.PutClaim(claimOf(node, false))
	})
	return reserved, err
}
