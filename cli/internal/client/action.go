package client

import (
	"context"
	"io"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListTasks returns the tasks that the site can run.
func (c *Client) ListTasks(ctx context.Context, revision string) ([]*suilv1.Task, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Task, string, error) {
		r, err := c.Site.ListTasks(ctx, &suilv1.ListTasksRequest{Revision: revision, PageSize: size, PageToken: token})
		return r.GetTasks(), r.GetNextPageToken(), err
	})
}

// StartTask starts a plan or an apply of a task.
func (c *Client) StartTask(ctx context.Context, scope *suilv1.StartRunRequest, call *suilv1.TaskCall) (*suilv1.Run, error) {
	return c.startOnce(scope, func(scope *suilv1.StartRunRequest) (*suilv1.Run, error) {
		r, err := c.Actions.StartTask(ctx, &suilv1.StartTaskRequest{Run: scope, Task: call})
		return r.GetRun(), err
	})
}

// StartCommand starts the run of a command.
func (c *Client) StartCommand(ctx context.Context, scope *suilv1.StartRunRequest, call *suilv1.CommandCall) (*suilv1.Run, error) {
	return c.startOnce(scope, func(scope *suilv1.StartRunRequest) (*suilv1.Run, error) {
		r, err := c.Actions.StartCommand(ctx, &suilv1.StartCommandRequest{Run: scope, Command: call})
		return r.GetRun(), err
	})
}

// startOnce has start make its call with any password, as [Client.SupplyPassword] arranges for an apply.
func (c *Client) startOnce(scope *suilv1.StartRunRequest, start func(*suilv1.StartRunRequest) (*suilv1.Run, error)) (run *suilv1.Run, err error) {
	r, supplied := c.Runs.(*passwordRuns)
	if !supplied {
		return start(scope)
	}
	scope = proto.CloneOf(scope)
	r.wanted = r.wanted || r.password != "" && scope.GetBootstrapUser() != ""
	err = r.start(func(contact *suilv1.FirstContact) (err error) {
		scope.FirstContact = contact
		run, err = start(scope)
		return err
	})
	return run, err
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
