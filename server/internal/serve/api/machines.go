package api

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListOriginals(ctx context.Context, req *suilv1.ListOriginalsRequest) (*suilv1.ListOriginalsResponse, error) {
	all, err := store.Get(ctx, s.State, func(r store.Reader) ([]*suilv1.Original, error) {
		all, err := machine.Originals(r, req.GetNode())
		if len(all) == 0 && err == nil {
			err = wasReached(r, req.GetNode())
		}
		return all, err
	})
	if err != nil {
		return nil, err
	}
	page, next, err := pagedSlice(req, func(o *suilv1.Original) string { return fmt.Sprintf("%s\x00%010d", o.GetPath(), o.GetNumber()) }, all)
	return &suilv1.ListOriginalsResponse{Originals: page, NextPageToken: next}, err
}

// wasReached keeps a mistyped name from passing for a node that has no originals.
func wasReached(r store.NodeReader, node string) error {
	facts, err := store.Optional(r.Facts(node))
	if facts == nil && err == nil {
		return fault.NotFound.Errorf("no run has reached a node named %q", node)
	}
	return err
}

func (s services) GetOriginal(req *suilv1.GetOriginalRequest, stream grpc.ServerStreamingServer[suilv1.GetOriginalResponse]) error {
	ctx := stream.Context()
	var info *suilv1.Original
	var sealed []byte
	err := s.State.Update(ctx, func(tx store.Tx) (err error) {
		info, sealed, err = machine.OpenOriginal(tx, callerOf(ctx).GetActor(), req.GetNode(), req.GetPath(), req.GetNumber())
		return err
	})
	if err != nil {
		return err
	}
	key, err := s.Engine.StoreKey(ctx)
	if err != nil {
		return err
	}
	content, err := key.Open(sealed)
	if err != nil {
		return fault.Precondition.Errorf("store.key does not open the original: %w", err).Hint("add the key that the server had then to the end of store.key")
	}
	err = stream.Send(&suilv1.GetOriginalResponse{Original: info})
	for piece := range slices.Chunk(content, pieceSize) {
		if err != nil {
			break
		}
		err = stream.Send(&suilv1.GetOriginalResponse{Content: piece})
	}
	return err
}

func (s services) DeleteOriginals(ctx context.Context, req *suilv1.DeleteOriginalsRequest) (*suilv1.DeleteOriginalsResponse, error) {
	response := new(suilv1.DeleteOriginalsResponse)
	return response, s.State.Update(ctx, func(tx store.Tx) (err error) {
		response.Originals, err = machine.DeleteOriginals(tx, callerOf(ctx).GetActor(), req.GetNode(), req.GetPath())
		return err
	})
}

func (s services) DisownResources(ctx context.Context, req *suilv1.DisownResourcesRequest) (*suilv1.DisownResourcesResponse, error) {
	if len(req.GetResources()) == 0 {
		return nil, fault.Invalid.Errorf("no resource is named")
	}
	response := new(suilv1.DisownResourcesResponse)
	return response, s.State.Update(ctx, func(tx store.Tx) (err error) {
		response.Resources, err = machine.Disown(tx, callerOf(ctx).GetActor(), req.GetNode(), req.GetResources())
		return err
	})
}
