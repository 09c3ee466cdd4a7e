package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
)

// site is a site whose nodes run the module in testdata, and each look up all the others.
type site struct {
	dir string
	env []string
	// command makes the commands that run Suil's programs.
	command func(path string, args ...string) *exec.Cmd
}

func newSite(tb testing.TB, names []string) *site {
	tb.Helper()
	s := &site{dir: tb.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tb.TempDir()}, command: exec.Command}
	check(tb, os.CopyFS(s.dir, os.DirFS("testdata")))
	s.write(tb, "data/common.yaml", "{}\n")
	s.write(tb, "data/roles/app.yaml", "modules: [app]\napp:\n  peers: !LOOKUP {field: vars.address}\n")
	for i, name := range names {
		s.write(tb, nodeFile(name), nodeData(i))
	}
	_, err := testbin.Build(testbin.Suilctl, testbin.Suild, testbin.SuilExecutor)
	check(tb, err)
	return s
}

func nodeNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("n%05d", i)
	}
	return names
}

func nodeFile(name string) string { return "data/nodes/" + name + ".yaml" }

// nodeData gives a node an address, which is only data: nothing connects to it.
func nodeData(number int) string {
	return fmt.Sprintf("role: app\nlabels: {rack: r%d}\nvars: {address: 198.18.%d.%d}\n", number/20, number/256, number%256)
}

// write replaces a file in one step, since a server may be following the folder.
func (s *site) write(tb testing.TB, path, content string) {
	tb.Helper()
	path, draft := filepath.Join(s.dir, path), filepath.Join(s.dir, "draft")
	check(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	check(tb, os.WriteFile(draft, []byte(content), 0o644))
	check(tb, os.Rename(draft, path))
}

func (s *site) program(tb testing.TB, name string, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := s.command(testbin.Program(tb, name), args...)
	cmd.Dir, cmd.Env = s.dir, slices.Clone(s.env)
	return cmd
}

// suilctl runs a command that must succeed, and returns its output and its end.
func (s *site) suilctl(tb testing.TB, args ...string) (string, *os.ProcessState) {
	tb.Helper()
	var stderr strings.Builder
	cmd := s.program(tb, testbin.Suilctl, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("suilctl %s: %v\n%s%s", strings.Join(args, " "), err, tail(string(out)), tail(stderr.String()))
	}
	return string(out), cmd.ProcessState
}

func tail(text string) string { return text[max(0, len(text)-2000):] }
