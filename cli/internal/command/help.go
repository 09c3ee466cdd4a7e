package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
)

// helpWidth is the width of all help. Texts are wrapped as they are shown, so they may be written at any width.
const helpWidth = 80

// firstSteps are the commands that a newcomer needs, in the order of their use. The root's
// help starts with them, and ends with them too, since its start scrolls off a screen.
var firstSteps = []string{"init", "validate", "plan", "apply", "status"}

func printHelp(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), help(cmd)) }

func help(cmd *cobra.Command) string {
	var b strings.Builder
	part := func(title, text string) {
		if text = strings.TrimRight(text, " \n"); text != "" {
			fmt.Fprintf(&b, "\n%s\n%s\n", title, text)
		}
	}
	if cmd.Long != "" {
		b.WriteString(paragraphs(cmd.Long))
	} else {
		b.WriteString(paragraphs(cmd.Short))
	}
	if !cmd.HasParent() {
		var first []*cobra.Command
		for _, name := range firstSteps {
			step, _, _ := cmd.Find([]string{name})
			first = append(first, step)
		}
		part("Start here:", commandList(cmd, first))
	}
	usage := hanging("  ", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		usage += hanging("  ", cmd.CommandPath()+" [command]")
	}
	part("Usage:", usage)
	part("Aliases:", hanging("  ", strings.Join(cmd.Aliases, ", ")))
	part("Examples:", examples(cmd.Example))

	others := &cobra.Group{Title: "Available Commands:"}
	if len(cmd.Groups()) > 0 {
		others.Title = "Additional Commands:"
	}
	for _, group := range append(slices.Clip(cmd.Groups()), others) {
		part(group.Title, commandList(cmd, slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool {
			return sub.GroupID != group.ID || !sub.IsAvailableCommand() && sub.Name() != "help"
		})))
	}
	part("Flags:", wrapColumns(cmd.LocalFlags().FlagUsages()))
	part("Global Flags:", wrapColumns(cmd.InheritedFlags().FlagUsages()))
	if cmd.HasAvailableSubCommands() {
		b.WriteString("\n" + paragraphs(fmt.Sprintf("Use \"%s [command] --help\" for more information about a command.", cmd.CommandPath())))
	}
	if !cmd.HasParent() {
		b.WriteString(paragraphs("New to Suil? You need only five: " + strings.Join(firstSteps, ", ") + "."))
	}
	return b.String()
}

// hanging wraps text after a prefix, and indents its further lines as far.
func hanging(prefix, text string) string {
	var b strings.Builder
	line, margin := prefix, strings.Repeat(" ", len(prefix))
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case ansi.StringWidth(line+" "+word) > helpWidth:
			b.WriteString(line + "\n")
			line = margin + word
		default:
			line += " " + word
		}
	}
	return b.String() + strings.TrimRight(line, " ") + "\n"
}

// paragraphs fills the paragraphs of text that are too wide. One with an indented line keeps its layout.
func paragraphs(text string) string {
	var filled []string
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(strings.Trim(text, "\n"), "\t", "  "), "\n\n") {
		if tooWide := slices.ContainsFunc(strings.Split(paragraph, "\n"), isTooWide); tooWide && !strings.Contains("\n"+paragraph, "\n ") {
			filled = append(filled, hanging("", paragraph))
		} else {
			filled = append(filled, wrapColumns(paragraph))
		}
	}
	return strings.Join(filled, "\n")
}

func isTooWide(line string) bool { return ansi.StringWidth(line) > helpWidth }

// wrapColumns wraps each line that is too wide within its last column, which follows two spaces.
func wrapColumns(text string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		start := 0
		if gap := strings.LastIndex(line, "  "); gap >= 0 {
			start = gap + len("  ")
		}
		b.WriteString(hanging(line[:start], line[start:]))
	}
	return b.String()
}

// examples breaks each command that is too wide, as a shell allows: outside quotes, with a backslash.
func examples(text string) string {
	const continued, margin = " \\", "    "
	var b strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		for isTooWide(line) {
			end := lastBreak(line[:helpWidth-len(continued)+1])
			if end <= len(margin) {
				break
			}
			b.WriteString(line[:end] + continued + "\n")
			line = margin + line[end+1:]
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

// lastBreak returns the index of the last space in a command that is outside quotes, or 0.
func lastBreak(command string) (index int) {
	var quote rune
	for i, r := range command {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && r == ' ':
			index = i
		}
	}
	return index
}

// commandList lines up some of a parent's commands with all the others.
func commandList(parent *cobra.Command, commands []*cobra.Command) string {
	width := 0
	for _, sub := range parent.Commands() {
		width = max(width, len(sub.Name()))
	}
	var b strings.Builder
	for _, cmd := range commands {
		b.WriteString(hanging(fmt.Sprintf("  %-*s  ", width, cmd.Name()), cmd.Short))
	}
	return b.String()
}
