// Package guide runs the commands of a page of the manual.
package guide

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
)

var block = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```")

// Run runs the sh blocks of a page in docs/guides, in one shell that stops at the first failure. The lines
// of a text block must be, in order, among those that the block before it printed. "..." stands for any text.
func Run(tb testing.TB, name string, shell func(script string) *exec.Cmd) {
	tb.Helper()
	root, err := testbin.Root()
	if err != nil {
		tb.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(root, "docs", "guides", name))
	if err != nil {
		tb.Fatal(err)
	}
	const divider = "-- end of block --\n"
	var script strings.Builder
	var promised []string
	for _, block := range block.FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script.WriteString(block[2] + "echo " + divider)
			promised = append(promised, "")
		} else {
			promised[len(promised)-1] = block[2]
		}
	}
	if len(promised) == 0 {
		tb.Fatalf("%s has no commands", name)
	}

	output, err := shell("set -e\n" + script.String()).CombinedOutput()
	if err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	printed := strings.Split(string(output), divider)
	for i, text := range promised {
		pattern := strings.NewReplacer(`\.\.\.`, ".*", "\n", `\n(.*\n)*`).Replace(regexp.QuoteMeta(text))
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(printed[i]) {
			tb.Errorf("%s promises\n%s\nbut the commands print\n%s", name, text, printed[i])
		}
	}
}
