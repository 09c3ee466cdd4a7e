package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testbin"
)

// site is a site whose nodes run the module in testdata, and each look up all the others.
type site struct {
	dir string
	env []string
	// command makes the commands that run Suil's programs.
	command func(path string, args ...string) *exec.Cmd
}

func newSite(b *testing.B, names []string) *site {
	b.Helper()
	s := &site{dir: b.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}, command: exec.Command}
	check(b, os.CopyFS(s.dir, os.DirFS("testdata")))
	s.write(b, "data/common.yaml", "{}\n")
	s.write(b, "data/roles/app.yaml", "modules: [app]\napp:\n  peers: !LOOKUP {field: vars.address}\n")
	for i, name := range names {
		s.write(b, nodeFile(name), nodeData(i))
	}
	_, err := testbin.Build(testbin.Suilctl, testbin.Suild, testbin.SuilExecutor)
	check(b, err)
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
func (s *site) write(b *testing.B, path, content string) {
	b.Helper()
	path, draft := filepath.Join(s.dir, path), filepath.Join(s.dir, "draft")
	check(b, os.MkdirAll(filepath.Dir(path), 0o755))
	check(b, os.WriteFile(draft, []byte(content), 0o644))
	check(b, os.Rename(draft, path))
}

func (s *site) program(b *testing.B, name string, args ...string) *exec.Cmd {
	b.Helper()
	cmd := s.command(testbin.Program(b, name), args...)
	cmd.Dir, cmd.Env = s.dir, slices.Clone(s.env)
	return cmd
}

// suilctl runs a command that must succeed, and returns its output and its end.
func (s *site) suilctl(b *testing.B, args ...string) (string, *os.ProcessState) {
	b.Helper()
	var stderr strings.Builder
	cmd := s.program(b, testbin.Suilctl, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("suilctl %s: %v\n%s%s", strings.Join(args, " "), err, tail(string(out)), tail(stderr.String()))
	}
	return string(out), cmd.ProcessState
}

func tail(text string) string { return text[max(0, len(text)-2000):] }
