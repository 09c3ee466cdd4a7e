package client

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const maxPage = 1000

// pages fetches page after page until it has limit items, or all of them if limit is zero.
func pages[T any](limit int, fetch func(size int32, token string) (items []T, next string, err error)) ([]T, error) {
	var all []T
	for token := ""; ; {
		size := maxPage
		if limit > 0 {
			size = min(size, limit-len(all))
		}
		items, next, err := fetch(int32(size), token)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if token = next; token == "" || limit > 0 && len(all) >= limit {
			return all, nil
		}
	}
}

// Drain returns every message of a stream. Pass it the call that opens the stream, as in
// Drain(c.History.DiffRuns(ctx, request)).
func Drain[T any](stream grpc.ServerStreamingClient[T], err error) (all []*T, _ error) {
	if err == nil {
		err = receive(stream, func(message *T) error {
			all = append(all, message)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

// receive passes each message of a stream to use, and keeps none.
func receive[T any](stream grpc.ServerStreamingClient[T], use func(*T) error) error {
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(message)
		}
		if err != nil {
			return err
		}
	}
}

// ListNodes returns the nodes that match targets.
func (c *Client) ListNodes(ctx context.Context, revision string, targets *suilv1.Selector) ([]*suilv1.Node, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Node, string, error) {
		r, err := c.Nodes.ListNodes(ctx, &suilv1.ListNodesRequest{Revision: revision, Targets: targets, PageSize: size, PageToken: token})
		return r.GetNodes(), r.GetNextPageToken(), err
	})
}

// ListModules returns the modules that the site can use.
func (c *Client) ListModules(ctx context.Context, revision string) ([]*suilv1.Module, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Module, string, error) {
		r, err := c.Site.ListModules(ctx, &suilv1.ListModulesRequest{Revision: revision, PageSize: size, PageToken: token})
		return r.GetModules(), r.GetNextPageToken(), err
	})
}

// ListRuns returns the newest runs that match the filter.
func (c *Client) ListRuns(ctx context.Context, filter *suilv1.ListRunsRequest, limit int) ([]*suilv1.Run, error) {
	return pages(limit, func(size int32, token string) ([]*suilv1.Run, string, error) {
		filter.PageSize, filter.PageToken = size, token
		r, err := c.History.ListRuns(ctx, filter)
		return r.GetRuns(), r.GetNextPageToken(), err
	})
}

// ListRunNodes returns a run's nodes.
func (c *Client) ListRunNodes(ctx context.Context, runID string) ([]*suilv1.RunNode, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.RunNode, string, error) {
		r, err := c.History.ListRunNodes(ctx, &suilv1.ListRunNodesRequest{RunId: runID, PageSize: size, PageToken: token})
		return r.GetNodes(), r.GetNextPageToken(), err
	})
}

// ListRevisions returns the newest revisions.
func (c *Client) ListRevisions(ctx context.Context, limit int) ([]*suilv1.Revision, error) {
	return pages(limit, func(size int32, token string) ([]*suilv1.Revision, string, error) {
		r, err := c.Revisions.ListRevisions(ctx, &suilv1.ListRevisionsRequest{PageSize: size, PageToken: token})
		return r.GetRevisions(), r.GetNextPageToken(), err
	})
}

// ListPushes returns up to limit pushes, newest first.
func (c *Client) ListPushes(ctx context.Context, limit int) ([]*suilv1.Push, error) {
	return pages(limit, func(size int32, token string) ([]*suilv1.Push, string, error) {
		r, err := c.Revisions.ListPushes(ctx, &suilv1.ListPushesRequest{PageSize: size, PageToken: token})
		return r.GetPushes(), r.GetNextPageToken(), err
	})
}

// ListTokens returns the server's tokens.
func (c *Client) ListTokens(ctx context.Context) ([]*suilv1.Token, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Token, string, error) {
		r, err := c.Tokens.ListTokens(ctx, &suilv1.ListTokensRequest{PageSize: size, PageToken: token})
		return r.GetTokens(), r.GetNextPageToken(), err
	})
}

// ListFleetEvents returns the newest events that the request asks for.
func (c *Client) ListFleetEvents(ctx context.Context, request *suilv1.ListFleetEventsRequest, limit int) ([]*suilv1.FleetEvent, error) {
	request = proto.CloneOf(request)
	return pages(limit, func(size int32, token string) ([]*suilv1.FleetEvent, string, error) {
		request.PageSize, request.PageToken = size, token
		r, err := c.FleetEvents.ListFleetEvents(ctx, request)
		return r.GetEvents(), r.GetNextPageToken(), err
	})
}

// ListOriginals returns what is known of the files that were kept for a node.
func (c *Client) ListOriginals(ctx context.Context, node string) ([]*suilv1.Original, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Original, string, error) {
		r, err := c.Machines.ListOriginals(ctx, &suilv1.ListOriginalsRequest{Node: node, PageSize: size, PageToken: token})
		return r.GetOriginals(), r.GetNextPageToken(), err
	})
}

// ListPauses returns the pauses in force.
func (c *Client) ListPauses(ctx context.Context) ([]*suilv1.Pause, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Pause, string, error) {
		r, err := c.Schedule.ListPauses(ctx, &suilv1.ListPausesRequest{PageSize: size, PageToken: token})
		return r.GetPauses(), r.GetNextPageToken(), err
	})
}
