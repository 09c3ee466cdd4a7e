package lab

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
)

// Site is a site in a temporary folder, and the means to run Suil on it inside a lab.
type Site struct {
	Dir string
	// Env is the whole environment of Suil's programs. Of two entries with one name the later counts.
	Env []string

	lab *Lab
}

// Site writes a site from a map of paths to contents. Unless it has a data/common.yaml
// of its own, it logs in as admin.
func (l *Lab) Site(tb testing.TB, files map[string]string) *Site {
	tb.Helper()
	s := l.emptySite(tb)
	s.Write(tb, "data/common.yaml", "deployment:\n  ssh_user: admin\n")
	for path, content := range files {
		s.Write(tb, path, content)
	}
	return s
}

// CopySite makes a site from a copy of a folder.
func (l *Lab) CopySite(tb testing.TB, dir string) *Site {
	tb.Helper()
	s := l.emptySite(tb)
	if err := os.CopyFS(s.Dir, os.DirFS(dir)); err != nil {
		tb.Fatal(err)
	}
	return s
}

func (l *Lab) emptySite(tb testing.TB) *Site {
	tb.Helper()
	return &Site{
		Dir: tb.TempDir(),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tb.TempDir(), "SUIL_SSH_CONFIG=" + l.SSHConfig},
		lab: l,
	}
}

// Write adds a file to the site, or replaces one.
func (s *Site) Write(tb testing.TB, path, content string) {
	tb.Helper()
	path = filepath.Join(s.Dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		tb.Fatal(err)
	}
}

// Command returns a command that runs suilctl or suild in the site's folder and the lab's network.
func (s *Site) Command(tb testing.TB, program string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := s.lab.Command(testbin.Program(tb, program), args...)
	cmd.Dir, cmd.Env = s.Dir, slices.Clone(s.Env)
	return cmd
}

// Suilctl runs suilctl to its end.
func (s *Site) Suilctl(tb testing.TB, args ...string) Result {
	tb.Helper()
	var stdout, stderr strings.Builder
	cmd := s.Command(tb, testbin.Suilctl, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		tb.Fatal(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode(), args: args}
}

// Result is what a run of suilctl printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Code           int

	args []string
}

// Want fails the test unless suilctl exited with code and printed each of texts, on either stream.
func (r Result) Want(tb testing.TB, code int, texts ...string) Result {
	tb.Helper()
	command, printed := strings.Join(r.args, " "), r.Stdout+r.Stderr
	if r.Code != code {
		tb.Fatalf("suilctl %s exited with %d, want %d:\n%s", command, r.Code, code, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			tb.Fatalf("suilctl %s did not print %q:\n%s", command, text, printed)
		}
	}
	return r
}
