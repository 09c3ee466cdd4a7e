package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestTheTutorialWorks runs the tutorial's sh blocks in one shell. The lines of a
// text block must be, in order, among those that the block before it printed.
func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/guides/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	const divider = "-- end of block --\n"
	var script string
	var promised []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script += block[2] + "echo " + divider
			promised = append(promised, "")
		} else {
			promised[len(promised)-1] = block[2]
		}
	}
	if len(promised) == 0 {
		t.Fatal("the tutorial has no commands")
	}

	shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
	shell.Dir = t.TempDir()
	if shell.Env, err = environment(shell.Dir); err != nil {
		t.Fatal(err)
	}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	printed := strings.Split(string(output), divider)
	for i, text := range promised {
		pattern := strings.NewReplacer(`\.\.\.`, ".*", "\n", `\n(.*\n)*`).Replace(regexp.QuoteMeta(text))
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(printed[i]) {
			t.Errorf("the tutorial promises\n%s\nbut the commands print\n%s", text, printed[i])
		}
	}
}
