package command

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/proto"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// show prints a result: as data with --json, and otherwise as lines.
func (a *app) show(data *suilv1.Value, lines ...styled.Line) {
	if a.settings.JSON {
		a.console.Data(plain.JSON(data))
	} else {
		a.console.Print(lines...)
	}
}

func (a *app) width() view.Width {
	if !a.console.Out.Terminal {
		return 0
	}
	width, _ := a.console.Size()
	return view.Width(width)
}

// listing is a command that prints rows: as a table, as JSON or as CSV.
type listing[T any] struct {
	table view.Table[T]
	data  func([]T) *suilv1.Value
	fetch func(ctx context.Context, args []string) ([]T, error)
	// lines, if set, is what a person sees in place of the table.
	lines func([]T) []styled.Line
	// none is the message that a terminal shows instead of an empty table.
	none string
}

// listOf returns the listing of rows that are messages of the API.
func listOf[M proto.Message](table view.Table[M], none string, fetch func(context.Context, []string) ([]M, error)) listing[M] {
	return listing[M]{table: table, data: plain.Messages[M], fetch: fetch, none: none}
}

func addCSV(flags *pflag.FlagSet) *bool { return flags.Bool("csv", false, "print CSV") }

// attach makes cmd connect, unless connect is nil, and print the listing.
func (l listing[T]) attach(a *app, connect connectFunc, cmd *cobra.Command) *cobra.Command {
	csv := addCSV(cmd.Flags())
	cmd.RunE = a.connected(connect, func(ctx context.Context, args []string) error { return l.print(ctx, a, cmd, *csv, args) })
	return cmd
}

func (l listing[T]) print(ctx context.Context, a *app, cmd *cobra.Command, csv bool, args []string) error {
	if csv && a.settings.JSON && cmd.Flags().Changed("json") {
		return fault.Invalid.Errorf("--csv and --json exclude each other")
	}
	rows, err := l.fetch(ctx, args)
	switch {
	case err != nil:
		return err
	case csv:
		text, err := l.table.CSV(rows)
		a.console.Data(text)
		return err
	case a.settings.JSON: // Each form takes time to make for a large fleet, so only one is made.
		a.show(l.data(rows))
	case len(rows) == 0 && a.console.Out.Terminal:
		a.console.Print(styled.Faint.Block(l.none)...)
	case l.lines != nil:
		a.console.Print(l.lines(rows)...)
	default:
		a.console.Print(l.table.Lines(rows, a.width())...)
	}
	return nil
}

// showContent prints the bytes of a file or a secret. Redirected, they are exact, and on a terminal
// control characters are spelled out. With --json it prints data instead.
func (a *app) showContent(data *suilv1.Value, content []byte) {
	if !a.settings.JSON && !a.console.Out.Terminal {
		a.console.Data(content)
	} else {
		a.show(data, styled.Plain.Block(string(content))...)
	}
}

// noteDefaultLimit says that a list may go on, if it has filled a --limit that the user did not choose.
func (a *app) noteDefaultLimit(cmd *cobra.Command, listed int, most limit) {
	if listed == int(most) && !cmd.Flags().Changed("limit") {
		a.console.Notify(view.NoteWithHint("there may be more", "--limit 0 lists all")...)
	}
}
