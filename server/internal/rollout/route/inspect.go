package route

import (
	"context"

	"golang.org/x/sync/errgroup"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/inspect"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
)

// Inspect describes the selected nodes as data. It sends what they share, and then each node by name.
func (f *Fleet) Inspect(ctx context.Context, of *revision.Revision, req *suilv1.InspectNodesRequest, send func(*suilv1.InspectNodesResponse) error) error {
	query, err := inspect.ParseQuery(req.GetResources())
	if err != nil {
		return err
	}
	inventory, err := of.Inventory()
	if err != nil {
		return err
	}
	nodes, err := inventory.Select(req.GetTargets())
	if err != nil {
		return err
	}

	answers, states := make([]*suilv1.InspectNodesResponse, len(nodes)), make([]*inspect.State, len(nodes))
	var group errgroup.Group
	group.SetLimit(int(inventory.Rollout.GetParallel()))
	for i, node := range nodes {
		answers[i] = &suilv1.InspectNodesResponse{Node: node.Name}
		if isElsewhere(node, req.GetTargets()) {
			answers[i].Result = &suilv1.InspectNodesResponse_Skipped{Skipped: HowToName("inspect", node.Name)}
			continue
		}
		group.Go(func() error {
			var failure *suilv1.Failure
			if states[i], failure = f.askState(ctx, of, node, query); failure != nil {
				answers[i].Result = &suilv1.InspectNodesResponse_Failure{Failure: failure}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	shared := inspect.TakeShared(states)
	if shared != nil {
		role, err := shared.RoleFile()
		if err != nil {
			return err
		}
		if err := send(&suilv1.InspectNodesResponse{Result: &suilv1.InspectNodesResponse_Shared{Shared: role}}); err != nil {
			return err
		}
	}
	for i, answer := range answers {
		if states[i] != nil {
			if file, err := states[i].NodeFile(inventory.NodeFile(nodes[i])); err != nil {
				answer.Result = &suilv1.InspectNodesResponse_Failure{Failure: Failure(suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED, err)}
			} else {
				answer.Result = &suilv1.InspectNodesResponse_Found{Found: file}
			}
		}
		if err := send(answer); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) askState(ctx context.Context, of *revision.Revision, node *site.Node, query inspect.Query) (*inspect.State, *suilv1.Failure) {
	session, failure := f.openToRead(ctx, of, node)
	if failure != nil {
		return nil, failure
	}
	defer session.Conn.Close()
	state, err := inspect.Read(ctx, execclient.New(session.Conn), query)
	if err != nil {
		return nil, Failure(suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED, err)
	}
	return state, nil
}
