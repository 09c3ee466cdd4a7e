package command

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server"
)

func (a *app) inventoryCommand() *cobra.Command {
	return group("inventory", "Move in from Ansible", a.inventoryImportCommand())
}

func (a *app) inventoryImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH",
		Short: "Write node and group files from an Ansible inventory",
		Long: `Write node and group files from an Ansible inventory, and list what could not
be carried over. It overwrites nothing. Outside a site, it starts one here.

PATH is a file, folder or script that ansible-inventory can read, or the saved
output of "ansible-inventory --list". Saved output has the values of vaults in
the clear. Suil finds the vaults near it, and --other-vaults must name the rest.

With --vault-password-file, what was in a vault is encrypted to the site's
recipients. Without it, that is left out.`,
		Example: `suilctl inventory import ../ansible/production
suilctl inventory import hosts.ini --vault-password-file ~/.vault-password`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles,
	}
	passwords := cmd.Flags().StringArray("vault-password-file", nil, "open vaults with the password that this `file` holds or, if it is a program, prints; may be repeated")
	others := cmd.Flags().StringArray("other-vaults", nil, "for saved output: the `path` of an inventory or a vault that is not near it, or none; may be repeated")
	recipients := addRecipients(cmd)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		site := cmp.Or(a.settings.Site, ".")
		result, err := server.InventoryImport{
			Inventory: args[0], Site: site, PasswordFiles: *passwords, OtherVaults: *others, Secrets: a.secrets(ctx, *recipients),
		}.Run(ctx)
		if err != nil {
			return err
		}
		lines := createdLines(site, result.Created)
		if len(result.Notes) > 0 {
			lines = append(lines, styled.Bold.Text("To check by hand:"))
		}
		for _, note := range result.Notes {
			lines = append(lines, styled.Plain.Text("  "+note))
		}
		a.show(plain.Map(plain.Entry("created", plain.List(result.Created, plain.String)), plain.Entry("notes", plain.List(result.Notes, plain.String))),
			append(lines,
				styled.Bold.Textf("Imported %s and %s.", phrase.Count(result.Nodes, "node"), phrase.Count(result.Groups, "group")),
				view.NextStep("Next", "suilctl validate"))...)
		return nil
	})
	return cmd
}
