package api

import (
	"maps"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

// nodePair is a node's part in the older and the newer run. Either may be nil.
type nodePair [2]*storev1.RunNode

func (s services) DiffRuns(req *suilv1.DiffRunsRequest, stream grpc.ServerStreamingServer[suilv1.DiffRunsResponse]) error {
	pairs, err := store.Get(stream.Context(), s.State, func(r store.Reader) (map[string]nodePair, error) {
		return pairNodes(r, req.GetBaseRunId(), req.GetRunId())
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		diff, err := store.Get(stream.Context(), s.State, func(r store.Reader) (*suilv1.DiffRunsResponse, error) { return pairs[name].diff(r) })
		if err != nil {
			return err
		}
		if diff == nil {
			continue
		}
		diff.Node = name
		for _, pair := range diff.GetResults() {
			if err := s.unseal(stream.Context(), false, pair.GetBefore(), pair.GetAfter()); err != nil {
				return err
			}
		}
		if err := stream.Send(diff); err != nil {
			return err
		}
	}
	return nil
}

func pairNodes(r history.Reader, older, newer string) (map[string]nodePair, error) {
	pairs := map[string]nodePair{}
	for side, name := range []string{older, newer} {
		run, err := history.Find(r, name)
		if err != nil {
			return nil, err
		}
		nodes, err := history.Nodes(r, run.GetInfo().GetId())
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			if node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_FINISHED { // A node never tried has nothing to compare.
				pair := pairs[node.GetNode()]
				pair[side] = node
				pairs[node.GetNode()] = pair
			}
		}
	}
	return pairs, nil
}

// diff returns how the runs differ on the node, or nil if they do not.
func (p nodePair) diff(r store.ContentReader) (*suilv1.DiffRunsResponse, error) {
	switch {
	case p[0] == nil:
		return &suilv1.DiffRunsResponse{Kind: suilv1.DiffKind_DIFF_KIND_ADDED}, nil
	case p[1] == nil:
		return &suilv1.DiffRunsResponse{Kind: suilv1.DiffKind_DIFF_KIND_REMOVED}, nil
	}
	var saved [2]*suilv1.GetRunCatalogResponse
	var reports [2]*suilv1.Report
	for side, node := range p {
		var err error
		if saved[side], err = history.Catalog(r, node); err != nil {
			return nil, err
		}
		if reports[side], err = history.Report(r, node); err != nil {
			return nil, err
		}
	}
	diff := &suilv1.DiffRunsResponse{Kind: suilv1.DiffKind_DIFF_KIND_MODIFIED, Results: diffResults(reports[0], reports[1])}
	if saved[0] != nil && saved[1] != nil {
		diff.Resources = catalog.Diff(saved[0].GetCatalog(), saved[1].GetCatalog())
	}
	if len(diff.GetResources())+len(diff.GetResults()) == 0 && reports[0].GetFailure().GetReason() == reports[1].GetFailure().GetReason() {
		return nil, nil
	}
	return diff, nil
}

func diffResults(older, newer *suilv1.Report) []*suilv1.ResultDiff {
	var pairs []*suilv1.ResultDiff
	byID := map[kind.ID]*suilv1.ResultDiff{}
	pairOf := func(id *suilv1.ResourceId) *suilv1.ResultDiff {
		key := kind.IDOf(id)
		if byID[key] == nil {
			byID[key] = &suilv1.ResultDiff{Id: id}
			pairs = append(pairs, byID[key])
		}
		return byID[key]
	}
	for _, result := range newer.GetResources() {
		pairOf(result.GetId()).After = result
	}
	for _, result := range older.GetResources() {
		pairOf(result.GetId()).Before = result
	}
	return slices.DeleteFunc(pairs, func(pair *suilv1.ResultDiff) bool {
		before, after := pair.GetBefore(), pair.GetAfter()
		return asIfApplied(before.GetOutcome()) == asIfApplied(after.GetOutcome()) &&
			slices.EqualFunc(before.GetChanges(), after.GetChanges(), func(a, b *suilv1.Change) bool { return proto.Equal(a, b) })
	})
}

// asIfApplied makes the outcome of a plan comparable with that of an apply.
func asIfApplied(outcome suilv1.Outcome) suilv1.Outcome {
	if outcome == suilv1.Outcome_OUTCOME_WOULD_CHANGE {
		return suilv1.Outcome_OUTCOME_CHANGED
	}
	return outcome
}
