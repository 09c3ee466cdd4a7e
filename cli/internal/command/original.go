package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

func (a *app) originalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "original NODE [PATH]",
		Short: "Print a file as it was before Suil changed it",
		Long: `Print a file as it was before Suil first replaced, edited or removed it. With no
path, list the files that were kept. It needs the role admin.

Redirected, the output is the file's exact bytes. On a terminal, control
characters are spelled out.`,
		Example: `suilctl original web1
suilctl original web1 /usr/local/bin/backup > backup.old`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: a.completeEach(a.nodeNames),
	}
	number := cmd.Flags().Int32("number", 1, "which of the path's originals, if Suil has taken it over `n` times")
	remove, csv := cmd.Flags().Bool("delete", false, "delete the path's originals for good"), addCSV(cmd.Flags())
	cmd.MarkFlagsMutuallyExclusive("number", "delete")
	list := listOf(view.Originals(), "No original was kept for this node.", func(ctx context.Context, args []string) ([]*suilv1.Original, error) {
		if len(args) == 1 {
			return a.client.ListOriginals(ctx, args[0])
		}
		response, err := a.client.Machines.DeleteOriginals(ctx, &suilv1.DeleteOriginalsRequest{Node: args[0], Path: args[1]})
		return response.GetOriginals(), err
	})
	cmd.RunE = a.connected(a.connect, func(ctx context.Context, args []string) error {
		switch {
		case len(args) == 1 && (*remove || cmd.Flags().Changed("number")):
			return fault.Invalid.Errorf("--delete and --number need a path")
		case len(args) == 1 || *remove:
			return list.print(ctx, a, cmd, *csv, args)
		case *csv:
			return fault.Invalid.Errorf("--csv is for the list, and takes no path")
		}
		return a.printOriginal(ctx, &suilv1.GetOriginalRequest{Node: args[0], Path: args[1], Number: *number})
	})
	return cmd
}

func (a *app) printOriginal(ctx context.Context, request *suilv1.GetOriginalRequest) error {
	pieces, err := client.Drain(a.client.Machines.GetOriginal(ctx, request))
	if err != nil {
		return err
	}
	var info *suilv1.Original
	var content []byte
	for _, piece := range pieces {
		if content = append(content, piece.GetContent()...); info == nil {
			info = piece.GetOriginal()
		}
	}
	data := plain.Map(plain.Entry("original", plain.Message(info)), plain.Entry("content", plain.Bytes(content)))
	a.showContent(data, content)
	return nil
}
