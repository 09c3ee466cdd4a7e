package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/rollout/environment"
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
	nodes, err := find(ctx, b, current, req)
	if err != nil {
		return err
	}
	return b.State.View(ctx, func(r store.Reader) error {
		return environment.CheckScope(r, caller.GetEnvironments(), machine.NodesOf(nodes)...)
	})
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
