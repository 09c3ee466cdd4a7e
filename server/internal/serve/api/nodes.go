package api

import (
	"context"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListNodes(ctx context.Context, req *suilv1.ListNodesRequest) (*suilv1.ListNodesResponse, error) {
	compiler, err := s.compiler(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	selected, err := compiler.Site().Select(req.GetTargets())
	if err != nil {
		return nil, err
	}
	page, next, err := pagedSlice(req, func(node *site.Node) string { return node.Name }, selected)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(page))
	for i, node := range page {
		names[i] = node.Name
	}
	known, err := s.factsOf(ctx, names...)
	if err != nil {
		return nil, err
	}
	nodes := make([]*suilv1.Node, len(page))
	for i, node := range page {
		nodes[i] = &suilv1.Node{Name: node.Name, Role: node.Role, Groups: node.Groups, Labels: node.Labels, Modules: node.Modules, Os: known[node.Name].GetOs()}
	}
	_, err = s.State.Peek(ctx, func(r store.Reader) error { return addLastRuns(r, nodes) })
	return &suilv1.ListNodesResponse{Nodes: nodes, NextPageToken: next}, err
}

func addLastRuns(r store.Reader, nodes []*suilv1.Node) (err error) {
	for _, node := range nodes {
		if node.LastRun, err = ledger.LastRun(r, node.GetName()); err != nil {
			return err
		}
	}
	return nil
}

func (s services) GetFacts(ctx context.Context, req *suilv1.GetFactsRequest) (*suilv1.GetFactsResponse, error) {
	known, err := s.factsOf(ctx, req.GetNode())
	facts := known[req.GetNode()]
	if facts == nil && err == nil {
		err = fault.NotFound.Errorf("no facts of %q are known", req.GetNode()).Hint("`suilctl facts` collects them")
	}
	return &suilv1.GetFactsResponse{Facts: facts}, err
}

// factsOf is [State.KnownFacts] for a caller that needs only some nodes. It may return others too.
func (s services) factsOf(ctx context.Context, nodes ...string) (known map[string]*suilv1.Facts, _ error) {
	read, err := s.State.Peek(ctx, func(r store.Reader) (err error) {
		known, err = r.FactsOf(nodes)
		return err
	})
	if read || err != nil {
		return known, err
	}
	return s.State.KnownFacts(ctx)
}

func (s services) CollectFacts(req *suilv1.CollectFactsRequest, stream grpc.ServerStreamingServer[suilv1.CollectFactsResponse]) error {
	current, err := s.Library.Open(stream.Context(), "")
	if err != nil {
		return err
	}
	return s.Fleet.CollectFacts(stream.Context(), current, req.GetTargets(), stream.Send)
}
