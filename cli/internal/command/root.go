// Package command holds suilctl's commands. Each reads its flags, calls the API
// or an authoring function, and hands the answer to a view or prints it as JSON.
package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/console"
	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/internal/version"
)

// app is what the commands of one process share.
type app struct {
	console       *console.Console
	settings      *settings.Settings // set before a command's action starts
	client        *client.Client     // set once a command has connected
	signals       signals
	showSensitive bool // --show-sensitive was given
	completing    bool // a shell is completing a word, so nothing may be asked
}

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	a := &app{console: console.New()}
	ctx, stop := a.signals.watch(context.Background(), a.console.Abandon)
	defer stop()

	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	// Wrong arguments end a command before its settings are loaded.
	return a.exit(ctx, err, a.settings != nil && a.settings.JSON || a.settings == nil && slices.Contains(args, "--json"))
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "suilctl",
		Short: "Bring Linux hosts to the state their data describes",
		Long: `Suil brings Linux hosts to the state their data describes, over SSH, and leaves
nothing on them.

With no command, on a terminal, suilctl lets you pick roles or nodes, see their plan and
apply it.`,
		Example: `suilctl init mysite && cd mysite
suilctl plan
suilctl apply`,
		Version:       version.Number(),
		Args:          noSubcommand,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !a.console.In.Terminal || !a.console.Out.Live {
			return cmd.Help()
		}
		return a.action(a.pickAndApply)(cmd, args)
	}
	root.SetHelpFunc(printHelp)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, input.FlagError(err)) })
	root.Flags().Bool("version", false, "print the version")
	settings.AddFlags(root.PersistentFlags())

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Nodes", a.planCommand(), a.applyCommand(), a.factsCommand(), a.runsCommand(), a.pauseCommand(), a.unpauseCommand(), a.uiCommand())
	section("Doing something once", a.taskCommand(), a.execCommand(), a.fetchCommand())
	section("Adopting and giving up", a.inventoryCommand(), a.inspectCommand(), a.originalCommand(), a.disownCommand())
	section("The ledger", a.statusCommand(), a.changesCommand(), a.driftCommand(), a.staleCommand(), a.coverageCommand(), a.complianceCommand(),
		a.queryCommand(), a.packagesCommand(), a.usageCommand(), a.eventsCommand(), a.auditCommand(), a.rowsCommand(), a.importCommand(), a.forgetCommand())
	section("The site", a.validateCommand(), a.nodesCommand(), a.modulesCommand(), a.configCommand(),
		a.catalogCommand(), a.renderCommand(), a.explainCommand(), a.schemaCommand(), a.trustCommand())
	section("Authoring", a.initCommand(), a.secretCommand(), a.moduleCommand())
	section("Environments", a.environmentsCommand(), a.promoteCommand(), a.rollbackCommand(), a.approvalsCommand(), a.approveCommand(), a.rejectCommand())
	section("A central server", a.loginCommand(), a.logoutCommand(), a.whoamiCommand(), a.contextCommand(), a.pushCommand(),
		a.pushesCommand(), a.revisionsCommand(), a.tokenCommand())
	root.AddCommand(a.versionCommand())

	a.completeFlags(root)
	applyDefaults(root)
	return root
}

// action is what a command does, once the settings are loaded.
type action func(ctx context.Context, args []string) error

// action returns the RunE of a command that needs no server, or connects by itself.
func (a *app) action(do action) func(*cobra.Command, []string) error { return a.connected(nil, do) }

// connected returns a RunE that loads the settings, calls connect unless it is nil, and then calls do.
func (a *app) connected(connect connectFunc, do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if a.settings, err = settings.Load(cmd.Flags()); err == nil && connect != nil {
			err = connect(cmd.Context())
		}
		if err != nil {
			return err
		}
		return do(cmd.Context(), args)
	}
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  noSubcommand,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var examples []string
	for _, sub := range commands {
		first, _, _ := strings.Cut(sub.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(commands...)
	return cmd
}

// applyDefaults gives cmd and its subcommands indented examples and a usage line after wrong
// arguments, and turns off the completion of file names unless they ask for it.
func applyDefaults(cmd *cobra.Command) {
	cmd.Example = "  " + strings.ReplaceAll(cmd.Example, "\n", "\n  ")
	cmd.SuggestionsMinimumDistance = 2
	if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if check(cmd, args) != nil {
				return fmt.Errorf("wrong number of arguments\n  usage: %s", cmd.UseLine())
			}
			return nil
		}
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		applyDefaults(sub)
	}
}

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	err := fmt.Errorf("unknown command %q", args[0])
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fault.Errorf("%w", err).Hint("did you mean %q?", near[0])
	}
	return usageError(cmd, err)
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.Invalid.Errorf("%w", err).Hint("see \"%s --help\"", cmd.CommandPath())
}
