package api

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// A nodeFinder returns the nodes that a request would act on, given the current site.
type nodeFinder func(ctx context.Context, b *Backend, current *site.Site, req proto.Message) ([]*site.Node, error)

// checkScope refuses a request that would act on a node outside the caller's scope.
func checkScope(ctx context.Context, b *Backend, caller *suilv1.Token, find nodeFinder, req proto.Message) error {
	if len(caller.GetEnvironments()) == 0 || find == nil {
		return nil
	}
	rev, err := b.Library.Open(ctx, "")
	if err != nil {
		return err
	}
	current, err := rev.Site()
	if err != nil {
		return err
	}
	found, err := find(ctx, b, current, req)
	if err != nil {
		return err
	}
	p, err := store.Get(ctx, b.State, store.Reader.Policy)
	for _, node := range found {
		if err == nil {
			err = policy.Scope(caller.GetEnvironments()).Check(node.Name, policy.Of(p, node.Labels))
		}
	}
	return err
}

func targetsOf(req proto.Message) *suilv1.Selector {
	return req.(interface{ GetTargets() *suilv1.Selector }).GetTargets()
}

// nodeCalled returns a node with only a name, if the site has none of that name.
func nodeCalled(current *site.Site, name string) *site.Node {
	if node, err := current.Node(name); err == nil {
		return node
	}
	return &site.Node{Name: name}
}

func namedNode(_ context.Context, _ *Backend, current *site.Site, req proto.Message) ([]*site.Node, error) {
	return []*site.Node{nodeCalled(current, req.(interface{ GetNode() string }).GetNode())}, nil
}

func targetsInSite(_ context.Context, _ *Backend, current *site.Site, req proto.Message) ([]*site.Node, error) {
	return current.Select(targetsOf(req))
}

// targetsInLedger includes the machines that have left the site, and those of other tools.
func targetsInLedger(ctx context.Context, b *Backend, current *site.Site, req proto.Message) (nodes []*site.Node, _ error) {
	machines, err := ledger.Machines(ctx, b.State, b.Library, ledger.Question{Now: time.Now(), Request: &suilv1.ListMachinesRequest{Targets: targetsOf(req)}})
	for _, m := range machines {
		nodes = append(nodes, nodeCalled(current, m.GetName()))
	}
	return nodes, err
}

// targetsOrPaused includes the paused machines that have left the site.
func targetsOrPaused(ctx context.Context, b *Backend, current *site.Site, req proto.Message) ([]*site.Node, error) {
	pauses, err := store.Get(ctx, b.State, func(r store.Reader) ([]*suilv1.Pause, error) { return schedule.Pauses(r) })
	nodes := slices.Clone(current.Nodes())
	for _, pause := range pauses {
		nodes = append(nodes, nodeCalled(current, pause.GetNode()))
	}
	return slices.DeleteFunc(nodes, func(node *site.Node) bool { return !node.Matches(targetsOf(req)) }), err
}
