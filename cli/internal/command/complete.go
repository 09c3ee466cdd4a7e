package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// completionTimeout keeps a server that does not answer from freezing the shell.
const completionTimeout = 3 * time.Second

// A nameSource lists the possible values of the next argument or of a flag.
type nameSource func(ctx context.Context, args []string) ([]string, error)

// complete offers names from the server. On any error it offers none.
func (a *app) complete(list nameSource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (offers []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var err error
		if a.settings, err = settings.Load(cmd.Flags()); err == nil {
			a.completing = true
			if err = a.connect(ctx); err == nil {
				offers, _ = list(ctx, args)
			}
		}
		offers = slices.DeleteFunc(offers, func(name string) bool {
			return name == "" || !strings.HasPrefix(name, prefix) || strings.ContainsFunc(name, styled.Unsafe)
		})
		slices.Sort(offers)
		return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeEach completes each argument from its own source. A nil source completes file names.
func (a *app) completeEach(lists ...nameSource) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) >= len(lists):
			return nil, cobra.ShellCompDirectiveNoFileComp
		case lists[len(args)] == nil:
			return completeFiles(cmd, args, prefix)
		}
		return a.complete(lists[len(args)])(cmd, args, prefix)
	}
}

func completeFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	offers := []string{settings.Local}
	if logins, err := settings.ReadLogins(); err == nil {
		for _, login := range logins.Saved {
			offers = append(offers, login.Name)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

// completeFlags registers the completion of flag values for cmd and its subcommands. A command that
// has registered its own completion for a flag keeps it.
func (a *app) completeFlags(cmd *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"role":     a.complete(a.roleNames),
		"group":    a.complete(a.groupNames),
		"label":    a.complete(a.labelNames),
		"node":     a.complete(a.nodeNames),
		"module":   a.complete(a.moduleNames),
		"plan":     a.complete(a.runNames),
		"revision": a.complete(a.revisionNames),
		"context":  completeContexts,
		"mode":     cobra.FixedCompletions([]string{"plan", "apply"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails if cmd lacks the flag, or has its own completion
	}
	for _, sub := range cmd.Commands() {
		a.completeFlags(sub)
	}
}

func each[T any](items []T, name func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = name(item)
	}
	return all
}

func (a *app) nodeNames(ctx context.Context, _ []string) ([]string, error) {
	nodes, err := a.client.ListNodes(ctx, "", nil)
	return each(nodes, (*suilv1.Node).GetName), err
}

func (a *app) roleNames(ctx context.Context, _ []string) ([]string, error) {
	nodes, err := a.client.ListNodes(ctx, "", nil)
	return each(nodes, (*suilv1.Node).GetRole), err
}

func (a *app) groupNames(ctx context.Context, _ []string) (groups []string, err error) {
	nodes, err := a.client.ListNodes(ctx, "", nil)
	for _, node := range nodes {
		groups = append(groups, node.GetGroups()...)
	}
	return groups, err
}

func (a *app) labelNames(ctx context.Context, _ []string) (labels []string, err error) {
	nodes, err := a.client.ListNodes(ctx, "", nil)
	for _, node := range nodes {
		labels = append(labels, view.Labels(node)...)
	}
	return labels, err
}

func (a *app) moduleNames(ctx context.Context, _ []string) ([]string, error) {
	modules, err := a.client.ListModules(ctx, "")
	return each(modules, (*suilv1.Module).GetName), err
}

func (a *app) runNames(ctx context.Context, _ []string) ([]string, error) {
	runs, err := a.client.ListRuns(ctx, &suilv1.ListRunsRequest{}, defaultLimit)
	return append(each(runs, func(r *suilv1.Run) string { return phrase.ShortRun(r.GetId()) }), latest), err
}

func (a *app) revisionNames(ctx context.Context, _ []string) ([]string, error) {
	revisions, err := a.client.ListRevisions(ctx, defaultLimit)
	return each(revisions, func(r *suilv1.Revision) string { return phrase.ShortHash(r.GetId()) }), err
}

func (a *app) tokenNames(ctx context.Context, _ []string) ([]string, error) {
	tokens, err := a.client.ListTokens(ctx)
	return slices.Compact(each(tokens, (*suilv1.Token).GetName)), err
}

func (a *app) suspendedTokenNames(ctx context.Context, _ []string) ([]string, error) {
	tokens, err := a.client.ListTokens(ctx)
	return each(slices.DeleteFunc(tokens, func(t *suilv1.Token) bool { return !t.GetSuspended() }), (*suilv1.Token).GetName), err
}

// keyNames lists the dotted paths into the data of the node that args name.
func (a *app) keyNames(ctx context.Context, args []string) ([]string, error) {
	response, err := a.client.Site.GetConfig(ctx, &suilv1.GetConfigRequest{Node: args[0]})
	return dottedKeys("", response.GetConfig()), err
}

func dottedKeys(prefix string, m *suilv1.ValueMap) (keys []string) {
	for _, entry := range m.GetEntries() {
		key := prefix + entry.GetKey()
		keys = append(append(keys, key), dottedKeys(key+".", entry.GetValue().GetMapValue())...)
	}
	return keys
}
