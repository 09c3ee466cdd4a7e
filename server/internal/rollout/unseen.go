package rollout

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// settleLookups gives the run's lookups their facts, and fails each node whose lookups would
// leave another node out. A scheduled run is spared that: it only audits, or restores a hold.
func (p *preparation) settleLookups(ctx context.Context) error {
	pinned := p.source.record.GetLookedUp() != ""
	if !pinned {
		if err := p.eachNode(ctx, p.collectFirstFacts); err != nil {
			return err
		}
		if err := p.pinFacts(ctx); err != nil {
			return err
		}
	}
	if p.source.isScheduled() {
		return nil
	}
	// why says why a node that was never seen still has no facts.
	why := map[string]string{}
	for _, node := range p.nodes {
		why[node.GetNode()] = node.GetFailure().GetMessage()
	}
	if !pinned {
		if err := p.collectLookedUp(ctx, why); err != nil {
			return err
		}
	}
	return p.eachNode(ctx, func(ctx context.Context, node *storev1.RunNode) error {
		unseen, err := p.unseenBy(ctx, node)
		if len(unseen) > 0 {
			name := unseen[0].Name
			node.Failure = route.Failure(suilv1.FailureReason_FAILURE_REASON_COMPILE,
				fault.Errorf("a !LOOKUP needs the facts of %s: %s", name, cmp.Or(why[name], "they were never collected")).
					Hint("once `suilctl facts %s` works, start a new run; or change the lookup so that it does not match that node", name))
		}
		return err
	})
}

// unseenBy returns the nodes that a node's lookups would leave out.
func (p *preparation) unseenBy(ctx context.Context, node *storev1.RunNode) ([]*site.Node, error) {
	facts, err := p.run.knownFacts(ctx, node.GetNode())
	if err != nil {
		return nil, err
	}
	return p.source.compiler.Unseen(compile.Target{Node: node.GetNode(), Facts: facts}), nil
}

// collectLookedUp collects the missing facts of nodes that the run only looks up, and pins the
// facts again. It asks no node that is already in why, and adds those that do not answer.
func (p *preparation) collectLookedUp(ctx context.Context, why map[string]string) error {
	var mu sync.Mutex
	wanted := map[*site.Node]bool{}
	err := p.eachNode(ctx, func(ctx context.Context, node *storev1.RunNode) error {
		unseen, err := p.unseenBy(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		for _, other := range unseen {
			if _, asked := why[other.Name]; !asked && !isLocal(other) {
				wanted[other] = true
			}
		}
		return err
	})
	if err != nil || len(wanted) == 0 {
		return err
	}
	var group errgroup.Group
	group.SetLimit(int(p.source.record.GetInfo().GetRollout().GetParallel()))
	for other := range wanted {
		group.Go(func() error {
			if err := p.collectFactsOf(ctx, other); err != nil {
				mu.Lock()
				defer mu.Unlock()
				why[other.Name] = err.Error()
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return p.pinFacts(ctx)
}

func (p *preparation) collectFactsOf(ctx context.Context, node *site.Node) error {
	route, err := p.run.routes.Route(p.source.revision, node)
	if err != nil {
		return err
	}
	facts, err := route.Facts(ctx)
	if err == nil {
		p.journal.later(func(tx store.Tx) error { return tx.PutFacts(node.Name, facts) })
	}
	return err
}
