package route

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// CollectFacts asks the selected nodes for their facts, and stores and sends
// each answer as it comes. Send is never called concurrently.
func (f *Fleet) CollectFacts(ctx context.Context, of *revision.Revision, targets *suilv1.Selector, send func(*suilv1.CollectFactsResponse) error) error {
	compiler, err := of.Compiler()
	if err != nil {
		return err
	}
	nodes, err := compiler.Site().Select(targets)
	if err != nil {
		return err
	}
	// Check the store first, so that no node is contacted for facts that cannot be stored.
	if err := f.store.View(ctx, func(store.Reader) error { return nil }); err != nil {
		return err
	}

	var sending sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(int(compiler.Site().Rollout.GetParallel()))
	for _, node := range nodes {
		group.Go(func() error {
			answer := &suilv1.CollectFactsResponse{Node: node.Name}
			if isElsewhere(node, targets) {
				answer.Result = &suilv1.CollectFactsResponse_Skipped{Skipped: HowToName("facts", node.Name)}
			} else if facts, failure := f.askFacts(ctx, of, node); failure != nil {
				answer.Result = &suilv1.CollectFactsResponse_Failure{Failure: failure}
			} else {
				answer.Result = &suilv1.CollectFactsResponse_Facts{Facts: facts}
				if err := f.store.Update(ctx, func(tx store.Tx) error { return tx.PutFacts(node.Name, facts) }); err != nil {
					return err
				}
			}
			sending.Lock()
			defer sending.Unlock()
			return send(answer)
		})
	}
	return group.Wait()
}

func (f *Fleet) askFacts(ctx context.Context, of *revision.Revision, node *site.Node) (*suilv1.Facts, *suilv1.Failure) {
	session, failure := f.openToRead(ctx, of, node)
	if failure != nil {
		return nil, failure
	}
	defer session.Conn.Close()
	facts, err := converge.Facts(ctx, session.Conn)
	if err != nil {
		return nil, Failure(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, err)
	}
	return facts, nil
}

// openToRead starts an executor that cannot change the node.
func (f *Fleet) openToRead(ctx context.Context, of *revision.Revision, node *site.Node) (*converge.Session, *suilv1.Failure) {
	route, err := f.Route(of, node)
	if err != nil {
		return nil, Failure(suilv1.FailureReason_FAILURE_REASON_COMPILE, err)
	}
	session, err := route(ctx, transport.Purpose{ReadOnly: true})
	if err != nil {
		return nil, Failure(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, err)
	}
	return session, nil
}

// Facts asks the node for its facts, on a connection of their own.
func (r Route) Facts(ctx context.Context) (*suilv1.Facts, error) {
	session, err := r(ctx, transport.Purpose{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer session.Conn.Close()
	return converge.Facts(ctx, session.Conn)
}
