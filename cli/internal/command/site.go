package command

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [TARGET...]",
		Short: "Compile the local folder, and list every mistake",
		Long: `Compile every node of the local folder, and list every mistake once. It touches
no node, needs no key, and never asks a central server.

` + targetsHelp,
		Example: `suilctl validate
suilctl validate --os debian/12 --strict`,
	}
	targets, assumed := a.addTargets(cmd), addOS(cmd.Flags())
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	cmd.RunE = a.connected(a.embed, func(ctx context.Context, args []string) error {
		response, err := a.client.Site.ValidateSite(ctx, &suilv1.ValidateSiteRequest{Targets: targets.selector(args), AssumedOs: assumed.os})
		if err != nil {
			return err
		}
		if !a.settings.JSON {
			a.console.Notify(view.Problems(response.GetProblems())...)
		}
		errs, warnings := view.CountProblems(response.GetProblems())
		if errs > 0 || *strict && warnings > 0 {
			a.show(plain.Message(response))
			return fault.Precondition.Errorf("the site has %s and %s", phrase.Count(errs, "error"), phrase.Count(warnings, "warning"))
		}
		a.show(plain.Message(response), styled.Green.Textf("The site is valid: %s, %s.",
			phrase.Count(response.GetNodeCount(), "node"), phrase.Count(warnings, "warning")))
		return nil
	})
	return cmd
}

func (a *app) modulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "modules",
		Short:   "List the modules that the site can use",
		Example: `suilctl modules`,
		Args:    cobra.NoArgs,
	}
	revision := addRevision(cmd.Flags())
	return listOf(view.Modules(), "No modules.", func(ctx context.Context, _ []string) ([]*suilv1.Module, error) {
		return a.client.ListModules(ctx, *revision)
	}).attach(a, a.atRevision(revision), cmd)
}

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config NODE",
		Short: "Show a node's merged data",
		Long:  "Show a node's data with all its layers merged, as YAML. Secrets appear as digests.",
		Example: `suilctl config web1
suilctl config web1 --os debian/12 --json | jq .nginx.port`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEach(a.nodeNames),
	}
	revision, assumed := addRevision(cmd.Flags()), addOS(cmd.Flags())
	cmd.RunE = a.connected(a.atRevision(revision), func(ctx context.Context, args []string) error {
		response, err := a.client.Site.GetConfig(ctx, &suilv1.GetConfigRequest{Revision: *revision, Node: args[0], AssumedOs: assumed.os})
		if err != nil {
			return err
		}
		config := plain.Map(response.GetConfig().GetEntries()...)
		text, err := plain.YAML(config)
		if err != nil {
			return err
		}
		a.console.Notify(view.Problems(response.GetProblems())...)
		a.show(config, styled.Plain.Block(string(text))...)
		return nil
	})
	return cmd
}

func (a *app) catalogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "catalog {NODE | --diff GITREF [TARGET...]}",
		Short: "Show a node's resources, or what a change does to every node",
		Long: `Show a node's resources, in the order they apply. What its modules print goes
to standard error.

With --diff, compare the local folder with a Git commit, and show each distinct
change once with its nodes. That needs no key, no node and no server.`,
		Example: `suilctl catalog web1
suilctl catalog --diff origin/main --os debian/12`,
	}
	targets, revision, assumed := a.addTargets(cmd), addRevision(cmd.Flags()), addOS(cmd.Flags())
	var base string
	markdown := addMarkdown(cmd)
	addText(cmd.Flags(), &base, "diff", "compare the local folder with this Git `ref`")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		switch {
		case base != "" && *revision != "":
			return fault.Invalid.Errorf("--diff reads the local folder, so it takes no --revision")
		case base != "":
			return a.diffCatalogs(ctx, &suilv1.DiffCatalogsRequest{
				Base: &suilv1.DiffCatalogsRequest_BaseGitRef{BaseGitRef: base}, Targets: targets.selector(args), AssumedOs: assumed.os,
			}, *markdown)
		case *markdown:
			return fault.Invalid.Errorf("--markdown goes with --diff")
		case len(args) != 1 || targets.narrows():
			return fault.Invalid.Errorf("without --diff, catalog takes exactly one node\n  usage: %s", cmd.UseLine())
		}
		return a.showCatalog(ctx, &suilv1.GetCatalogRequest{Revision: *revision, Node: args[0], AssumedOs: assumed.os})
	})
	a.commentOnError(cmd, markdown, "The catalogues could not be compared")
	return cmd
}

func (a *app) showCatalog(ctx context.Context, request *suilv1.GetCatalogRequest) error {
	if err := a.connectAt(ctx, request.GetRevision()); err != nil {
		return err
	}
	response, err := a.client.Site.GetCatalog(ctx, request)
	a.console.Notify(view.Printed(append(response.GetPrinted(), printedBefore(err)...))...)
	if err != nil {
		return err
	}
	a.console.Notify(view.Problems(response.GetProblems())...)
	a.show(plain.Message(response.GetCatalog()), view.Catalog(response.GetCatalog())...)
	return nil
}

// printedBefore returns what a node's modules printed before they failed with err.
func printedBefore(err error) (printed []*suilv1.Printed) {
	for _, detail := range status.Convert(err).Details() {
		if p, ok := detail.(*suilv1.Printed); ok {
			printed = append(printed, p)
		}
	}
	return printed
}

func (a *app) diffCatalogs(ctx context.Context, request *suilv1.DiffCatalogsRequest, markdown bool) error {
	if err := a.embed(ctx); err != nil {
		return err
	}
	diffs, err := client.Drain(a.client.Site.DiffCatalogs(ctx, request))
	if err != nil {
		return err
	}
	if markdown {
		a.console.Data(view.CatalogMarkdown(diffs, request.GetBaseGitRef()))
	} else {
		a.show(plain.Messages(diffs), a.width().CatalogDiff(diffs)...)
	}
	return nil
}

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain NODE KEY",
		Short:             "Show which layers set a value, and which won",
		Example:           `suilctl explain web1 nginx.port`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeEach(a.nodeNames, a.keyNames),
	}
	revision, assumed := addRevision(cmd.Flags()), addOS(cmd.Flags())
	cmd.RunE = a.connected(a.atRevision(revision), func(ctx context.Context, args []string) error {
		response, err := a.client.Site.ExplainKey(ctx, &suilv1.ExplainKeyRequest{Revision: *revision, Node: args[0], Key: args[1], AssumedOs: assumed.os})
		if err != nil {
			return err
		}
		if response.GetValue().GetKind() == nil && len(response.GetContributions()) == 0 {
			return fault.NotFound.Errorf("no layer of %s sets %q", args[0], args[1]).Hint("\"suilctl config %s\" shows its keys", args[0])
		}
		a.show(plain.Message(response), view.Explanation(args[1], response)...)
		return nil
	})
	return cmd
}

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print a JSON Schema of the site's data files, for editors",
		Example: `suilctl schema > schema.json`,
		Args:    cobra.NoArgs,
	}
	revision := addRevision(cmd.Flags())
	cmd.RunE = a.connected(a.atRevision(revision), func(ctx context.Context, _ []string) error {
		response, err := a.client.Site.GetSchema(ctx, &suilv1.GetSchemaRequest{Revision: *revision})
		if err != nil {
			return err
		}
		a.console.Data(plain.SafeJSON(response.GetJsonSchema()))
		return nil
	})
	return cmd
}
