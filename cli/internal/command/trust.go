package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/internal/fault"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept the site's .env as it is now",
		Long: `Accept the site's .env as it is now. Until you do, suilctl and suild refuse any
setting in it that can start a program or send a credential elsewhere. Read the
file first, and the programs that it names. If the file changes or the site
moves, you must accept it again.`,
		Example: `suilctl trust
suilctl trust --revoke`,
		Args: cobra.NoArgs,
	}
	revoke := cmd.Flags().Bool("revoke", false, "stop trusting the file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		loaded, file, err := settings.DotEnv(cmd.Flags())
		if err != nil {
			return err
		}
		a.settings = loaded
		var done string
		switch {
		case *revoke:
			done, err = file.Path+" is not trusted.", file.Revoke()
		case len(file.Variables) == 0:
			err = fault.NotFound.Errorf("%s is missing or sets nothing, so there is nothing to accept", file.Path)
		default:
			names := slices.Sorted(maps.Keys(file.Variables))
			done, err = file.Path+" is trusted. It sets "+strings.Join(names, ", ")+".", file.Trust()
		}
		if err != nil {
			return err
		}
		result := plain.Map(plain.Entry("file", plain.String(file.Path)), plain.Entry("trusted", plain.Bool(!*revoke)))
		a.show(result, styled.Plain.Textf("%s", done))
		return nil
	}
	return cmd
}
