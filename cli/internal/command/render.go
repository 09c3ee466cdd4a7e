package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render NODE PATH",
		Short: "Print a file as a node would get it",
		Long: `Print a file as a node would get it. It touches no node. A file that holds secrets
is printed with digests in their place, unless --show-sensitive is given.

Redirected, the output is the file's exact bytes. On a terminal, control
characters are spelled out.`,
		Example: `suilctl render web1 /etc/nginx/nginx.conf
suilctl render web1 /etc/motd --os debian/12 | diff - /etc/motd`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeEach(a.nodeNames, a.filePaths),
	}
	revision, assumed := addRevision(cmd.Flags()), addOS(cmd.Flags())
	a.addShowSensitive(cmd)
	cmd.RunE = a.connected(a.atRevision(revision), func(ctx context.Context, args []string) error {
		return a.render(ctx, &suilv1.RenderFileRequest{
			Revision: *revision, Node: args[0], Path: args[1], AssumedOs: assumed.os, ShowSensitive: a.showSensitive,
		})
	})
	return cmd
}

func (a *app) render(ctx context.Context, request *suilv1.RenderFileRequest) error {
	pieces, err := client.Drain(a.client.Site.RenderFile(ctx, request))
	if err != nil {
		return err
	}
	var content []byte
	masked := false
	for _, piece := range pieces {
		content, masked = append(content, piece.GetContent()...), masked || piece.GetMasked()
		a.console.Notify(view.Problems(piece.GetProblems())...)
	}
	if masked {
		a.console.Notify(view.NoteWithHint("this has digests in place of secrets, so it is not what the node gets", "--show-sensitive prints the real file")...)
	}
	a.showContent(plain.Map(plain.Entry("content", plain.Bytes(content)), plain.Entry("masked", plain.Bool(masked))), content)
	return nil
}

// filePaths lists the files in the catalogue of the node that args name.
func (a *app) filePaths(ctx context.Context, args []string) (paths []string, _ error) {
	response, err := a.client.Site.GetCatalog(ctx, &suilv1.GetCatalogRequest{Node: args[0]})
	for _, r := range response.GetCatalog().GetResources() {
		if r.GetId().GetKind() == "file" {
			paths = append(paths, r.GetId().GetName())
		}
	}
	return paths, err
}
