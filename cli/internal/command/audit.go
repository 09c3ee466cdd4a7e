package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [TEXT]",
		Short: "List who pushed, approved, applied, ran or opened what",
		Long: `List who pushed, approved, applied, ran, paused, overrode and opened what, newest
first. With TEXT, list only the entries that mention it, such as a run's id, a
node, an environment or a commit.

--action takes an action, or any word of one: "token" means token_created,
token_revoked and so on. Plans and the schedule's runs are in "suilctl runs
list", and what a run did to each node is in "suilctl changes".`,
		Example: `suilctl audit
suilctl audit --actor alice --since 7d
suilctl audit --action opened,overridden --limit 0 --csv`,
		Args: cobra.MaximumNArgs(1),
	}
	request, limit := &suilv1.ListAuditEntriesRequest{}, addLimit(cmd.Flags(), defaultLimit)
	addText(cmd.Flags(), &request.Actor, "actor", "only what this `actor` did, such as alice or pipeline:deploy")
	cmd.Flags().Func("action", "only these `actions`, such as plan_approved or opened", func(text string) error {
		for word := range strings.SplitSeq(text, ",") {
			actions, err := actionsCalled(word)
			if err != nil {
				return err
			}
			request.Actions = append(request.Actions, actions...)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("action", cobra.FixedCompletions(auditActions(), cobra.ShellCompDirectiveNoFileComp))
	addSince(cmd.Flags(), &request.Since, "entries")
	addMoment(cmd.Flags(), &request.Until, "until", "only entries before this `time`, written as for --since")
	return listOf(view.AuditEntries(), "No entries.", func(ctx context.Context, args []string) ([]*suilv1.AuditEntry, error) {
		request.Text = strings.Join(args, "")
		entries, err := a.client.ListAuditEntries(ctx, request, int(*limit))
		a.noteDefaultLimit(cmd, len(entries), *limit)
		return entries, err
	}).attach(a, a.connect, cmd)
}

func auditActions() (names []string) {
	values := suilv1.AuditAction(0).Descriptor().Values()
	for i := 1; i < values.Len(); i++ {
		names = append(names, enumword.Of(suilv1.AuditAction(values.Get(i).Number())))
	}
	return names
}

// actionsCalled returns the actions whose name is word, or has it between underscores.
func actionsCalled(word string) (actions []suilv1.AuditAction, _ error) {
	word = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(word)))
	for _, name := range auditActions() {
		if strings.Contains("_"+name+"_", "_"+word+"_") {
			actions = append(actions, enumword.Parse[suilv1.AuditAction](name))
		}
	}
	if actions == nil {
		return nil, fmt.Errorf("the actions are %s", strings.Join(auditActions(), ", "))
	}
	return actions, nil
}
