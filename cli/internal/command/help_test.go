package command

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestAllHelpFits80ColumnsAndLosesNoWord(t *testing.T) {
	root := new(app).root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	words := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, "\\\n", "")), " ")
	}
	for _, cmd := range commands(root) {
		var printed strings.Builder
		root.SetOut(&printed)
		if err := cmd.Help(); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(printed.String(), "\n") {
			if len([]rune(line)) > 80 || strings.Contains(line, "\t") {
				t.Errorf("the help of %s has the line %q", cmd.CommandPath(), line)
			}
		}
		texts := []string{cmd.Long, cmd.Example}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if _, usage := pflag.UnquoteUsage(f); !f.Hidden {
				texts = append(texts, usage)
			}
		})
		for _, text := range texts {
			if !strings.Contains(words(printed.String()), words(text)) {
				t.Errorf("the help of %s lacks %q", cmd.CommandPath(), text)
			}
		}
	}
}

func TestTheFirstScreenOfHelpHasTheFirstSteps(t *testing.T) {
	screen := strings.Split(help(new(app).root()), "\n")[:24]
	for _, name := range firstSteps {
		if !slices.ContainsFunc(screen, func(line string) bool { return strings.HasPrefix(line, "  "+name+"  ") }) {
			t.Errorf("%s is not in:\n%s", name, strings.Join(screen, "\n"))
		}
	}
}

func TestALongExampleIsBrokenOutsideQuotes(t *testing.T) {
	start, quoted := "  suilctl exec "+strings.Repeat("x", 50), `'a b "c d" e f g h i j'`
	if got, want := examples(start+" "+quoted), start+" \\\n    "+quoted+"\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
