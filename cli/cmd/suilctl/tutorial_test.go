package main

import (
	"os/exec"
	"testing"

	"suil.dev/suil/internal/testkit/guide"
)

func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	guide.Run(t, "tutorial.md", func(script string) *exec.Cmd {
		shell := exec.CommandContext(t.Context(), "sh", "-c", script)
		shell.Dir = t.TempDir()
		var err error
		if shell.Env, err = environment(shell.Dir); err != nil {
			t.Fatal(err)
		}
		return shell
	})
}
