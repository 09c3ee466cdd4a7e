package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/internal/testkit/testpg"
)

// TestScripts runs the real programs. Their nodes use transport local, and manage
// only files in the script's own folder.
func TestScripts(t *testing.T) {
	params := scripts(t)
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

// TestLedgerOnPostgreSQL gives its script a $DATABASE, and "sql STATEMENT" to read it with.
func TestLedgerOnPostgreSQL(t *testing.T) {
	t.Parallel()
	database := testpg.Start(t).Database(t)
	params := scripts(t, "DATABASE="+database)
	params.Files = []string{"testdata/postgres.txtar"}
	params.Cmds["sql"] = func(ts *testscript.TestScript, _ bool, args []string) {
		rows, err := testpg.Query(database, args[0])
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), rows)
	}
	testscript.Run(t, params)
}

func scripts(t *testing.T, more ...string) testscript.Params {
	t.Helper()
	site, err := txtar.ParseFile("testdata/site.txtar")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			variables, err := environment(env.WorkDir)
			env.Vars = slices.Concat(env.Vars, variables, more)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"site":    func(ts *testscript.TestScript, _ bool, _ []string) { writeSite(ts, site) },
			"exits":   exits,
			"await":   await,
			"capture": capture,
		},
	}
}

// environment returns the variables of a user whose home is in dir.
func environment(dir string) ([]string, error) {
	programs, err := testbin.Build("suilctl", "suild", "suil-executor")
	if err != nil {
		return nil, err
	}
	home := filepath.Join(dir, ".home")
	return []string{
		"PATH=" + programs + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + home,
		"SUIL_NODE_LOCK=" + home,
		"SUIL_SSH_CONFIG=none",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.test",
	}, os.MkdirAll(home, 0o700)
}

// writeSite adds the files of testdata/site.txtar that the script has not brought.
func writeSite(ts *testscript.TestScript, site *txtar.Archive) {
	for _, file := range site.Files {
		path := ts.MkAbs(file.Name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
			ts.Check(os.WriteFile(path, []byte(strings.ReplaceAll(string(file.Data), "$WORK", ts.Getenv("WORK"))), 0o644))
		}
	}
}

// exits is "exits STATUS PROGRAM ARG...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// await is "await FILE [PATTERN]": it waits until the file exists and matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(strings.Join(args[1:], ""))
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		text, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && pattern.Match(text) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %q: %v\n%s", args[0], pattern, err, text)
		}
	}
}

// capture is "capture VARIABLE FILE PATTERN": it sets the variable to the
// pattern's first group. The file may be stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %q in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}
