package command

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"suil.dev/suil/internal/testkit/manpage"
)

var update = flag.Bool("update", false, "write the generated part of docs/reference/cli.md, and the man page")

const (
	manual = "../../../docs/reference/cli.md"
	marker = "<!-- The rest is generated: go test ./cli/internal/command -update -->\n"
)

// commands returns cmd and all below it.
func commands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, commands(sub)...)
	}
	return all
}

func TestTheManualIsCurrent(t *testing.T) {
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), marker)
	want := written + marker + reference(new(app).root())
	if *update {
		if err := os.WriteFile(manual, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(page)); diff != "" {
		t.Errorf("docs/reference/cli.md is stale; run this test with -update\n%s", diff)
	}
}

func reference(root *cobra.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n## Global flags\n%s\n## Commands\n", flagTable(root.PersistentFlags()))
	for _, section := range root.Groups() {
		for _, cmd := range leaves(root, section) {
			b.WriteString(entry(cmd))
		}
	}
	return b.String()
}

// leaves returns the commands of a section that hold no others.
func leaves(root *cobra.Command, section *cobra.Group) (all []*cobra.Command) {
	for _, top := range root.Commands() {
		if top.GroupID == section.ID {
			all = append(all, slices.DeleteFunc(commands(top), (*cobra.Command).HasSubCommands)...)
		}
	}
	return all
}

func entry(cmd *cobra.Command) string {
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	example := strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n")
	return fmt.Sprintf("\n### `%s %s`\n\n%s\n\n```sh\n%s\n```\n%s",
		cmd.Parent().CommandPath(), cmd.Use, strings.TrimSuffix(about, "\n\n"+targetsHelp), example, flagTable(cmd.LocalFlags()))
}

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasAvailableFlags() {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		spelling, usage := manpage.Describe(f)
		fmt.Fprintf(&b, "| `%s` | %s |\n", spelling, usage)
	})
	return b.String()
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	word := regexp.MustCompile(`('[^']*'|\S)+`)
	for _, cmd := range commands(new(app).root()) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			if end := strings.IndexAny(line, "|<>&$"); end >= 0 {
				line = line[:end]
			}
			found, args, err := new(app).root().Find(word.FindAllString(line, -1)[1:])
			if err == nil {
				err = found.ParseFlags(args)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}
