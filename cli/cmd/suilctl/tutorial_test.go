package main

import (
	"os"
	"os/exec"
	"testing"

	"suil.dev/suil/internal/testkit/guide"
)

func TestTheTutorialWorks(t *testing.T) {
	t.Parallel()
	guide.Run(t, "tutorial.md", func(script string) *exec.Cmd {
		shell := exec.CommandContext(t.Context(), "sh", "-c", script)
		shell.Dir = t.TempDir()
		err := os.Chmod(shell.Dir, 0o700) // As most homes are.
		if err != nil {
			t.Fatal(err)
		}
		if shell.Env, err = environment(shell.Dir); err != nil {
			t.Fatal(err)
		}
		return shell
	})
}
