package command

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/copies"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// maxCopying is how many files are copied at once, at most.
const maxCopying = 8

func (a *app) fetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch [TARGET...] --path PATH --to DIR",
		Short: "Copy a file from nodes",
		Long: `Copy a file from each node to DIR/NODE/PATH, where only you can read it. A link
on the node is followed. History records the path and whether the file was
found, but not its content, nor whether it was copied. The exit status is 1 if
any node's file could not be copied: fetch again from those nodes.

` + adHocHelp,
		Example: `suilctl fetch --role web --path /var/log/nginx/error.log --to logs`,
	}
	flags, call, dir := a.addAdHocFlags(cmd), &suilv1.FetchCall{}, new(string)
	cmd.Flags().Lookup("bootstrap-user").Usage = "log in as this `user`, such as root, with a key"
	addText(cmd.Flags(), &call.Path, "path", "the absolute `path` of the file on the nodes")
	addText(cmd.Flags(), dir, "to", "the `folder` to copy it into")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if call.GetPath() == "" || *dir == "" {
			return usageError(cmd, errors.New("--path and --to are required"))
		}
		scope, err := flags.request(args)
		if err != nil {
			return err
		}
		if err := a.connectAt(ctx, scope.GetRevision()); err != nil {
			return err
		}
		return a.fetch(ctx, *dir, "", func(ctx context.Context, _ step) (*suilv1.Run, error) {
			response, err := a.client.Actions.StartFetch(ctx, &suilv1.StartFetchRequest{Run: scope, Fetch: call})
			return response.GetRun(), err
		})
	})
	return cmd
}

// fetch starts the run of a fetch, and copies the file from the nodes on which that finds it.
func (a *app) fetch(ctx context.Context, dir, key string, start starter) error {
	if err := copies.Check(dir); err != nil {
		return fault.Invalid.Errorf("--to: %w", err)
	}
	run, err := a.followAdHoc(ctx, start, key)
	if err != nil {
		return err
	}
	nodes, err := a.client.ListRunNodes(ctx, run.GetId())
	if err != nil {
		return err
	}
	began := time.Now()
	fetched := make([]view.Fetched, len(nodes))
	var copying errgroup.Group
	copying.SetLimit(min(max(1, int(run.GetRollout().GetParallel())), maxCopying))
	for i, node := range nodes {
		if fetched[i].Node = node; node.GetRow().GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED {
			copying.Go(func() error { return a.copyFetched(ctx, run, dir, &fetched[i]) })
		}
	}
	failed := copying.Wait() != nil
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a.show(plain.Map(plain.Entry("run", plain.Message(run)), plain.Entry("nodes", plain.List(fetched, fetchedData))), a.width().Fetched(run, fetched, time.Since(began))...)
	if failed && !a.settings.JSON {
		a.console.Print(view.FetchAgain(run, fetched, dir)...)
	}
	if failed && run.GetState() == suilv1.RunState_RUN_STATE_SUCCEEDED {
		return exitError{exitFailure}
	}
	return a.exitForAdHoc(run)
}

// copyFetched copies one node's file, and notes how that went.
func (a *app) copyFetched(ctx context.Context, run *suilv1.Run, dir string, f *view.Fetched) (err error) {
	node := f.Node.GetNode()
	f.File, err = copies.Write(dir, node, run.GetFetch().GetPath(), func(w io.Writer) (err error) {
		f.Size, err = a.client.ReadFetched(ctx, run.GetId(), node, w)
		return err
	})
	if s, ok := status.FromError(err); err != nil && ok {
		f.Size, f.Error = 0, s.Message()
	} else if err != nil {
		f.Size, f.Error = 0, fault.Text(err)
	}
	return err
}

func fetchedData(f view.Fetched) *suilv1.Value {
	return plain.Map(
		plain.Entry("node", plain.String(f.Node.GetNode())), plain.Entry("outcome", plain.String(f.Outcome())),
		plain.Entry("file", plain.String(f.File)), plain.Entry("size", plain.Int(f.Size)),
		plain.Entry("message", plain.String(cmp.Or(f.Error, f.Node.GetRow().GetFailure().GetMessage(), f.Node.GetMessage()))))
}
