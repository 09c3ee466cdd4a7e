package client

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListTasks returns the tasks that the site can run.
func (c *Client) ListTasks(ctx context.Context, revision string) ([]*suilv1.Task, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Task, string, error) {
		r, err := c.Site.ListTasks(ctx, &suilv1.ListTasksRequest{Revision: revision, PageSize: size, PageToken: token})
		return r.GetTasks(), r.GetNextPageToken(), err
	})
}

// CommandResults passes each node's result of a command to use.
func (c *Client) CommandResults(ctx context.Context, runID string, use func(*suilv1.CommandResult)) error {
	stream, err := c.Actions.ListCommandResults(ctx, &suilv1.ListCommandResultsRequest{RunId: runID})
	if err != nil {
		return err
	}
	return receive(stream, func(r *suilv1.ListCommandResultsResponse) error {
		use(r.GetResult())
		return nil
	})
}

// ReadFetched writes to w the file that a fetch has found on a node, and returns its size.
func (c *Client) ReadFetched(ctx context.Context, runID, node string, w io.Writer) (size int64, _ error) {
	ctx, cancel := context.WithCancel(ctx) // If w fails, the server must let go of the node.
	defer cancel()
	stream, err := c.Actions.ReadFetchedFile(ctx, &suilv1.ReadFetchedFileRequest{RunId: runID, Node: node})
	if err != nil {
		return 0, err
	}
	err = receive(stream, func(r *suilv1.ReadFetchedFileResponse) error {
		n, err := w.Write(r.GetContent())
		size += int64(n)
		return err
	})
	return size, err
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
