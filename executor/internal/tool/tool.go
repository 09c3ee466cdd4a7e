// Package tool runs the system's own programs: without a shell or a terminal,
// in the C locale, and with nothing of the login's environment but its proxies.
package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"suil.dev/suil/executor/internal/child"
)

// Path is where tools are looked for.
const Path = child.Path

const (
	// stderrLimit is how much of a failed tool's stderr goes into its error. streamedStderrLimit applies
	// instead if the user has already seen the output.
	stderrLimit         = 2048
	streamedStderrLimit = 400
)

// ErrMissing means that a tool is not installed.
var ErrMissing = errors.New("not installed")

// Find returns the path of the tool called name.
func Find(name string) (string, error) {
	for _, dir := range filepath.SplitList(Path) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrMissing)
}

// A Call is one run of a tool.
type Call struct {
	Name  string
	Args  []string
	Env   []string // added to the fixed environment
	Stdin string
}

// Command returns the call of a tool with args.
func Command(name string, args ...string) Call {
	return Call{Name: name, Args: args}
}

// Output runs the tool and returns its stdout, even if it fails.
func (c Call) Output(ctx context.Context) ([]byte, error) {
	var stdout bytes.Buffer
	err := c.run(ctx, &stdout, io.Discard, stderrLimit)
	return stdout.Bytes(), err
}

// Stream runs the tool and copies all it prints to output as it comes.
func (c Call) Stream(ctx context.Context, output io.Writer) error {
	shared := &lockedWriter{to: output}
	return c.run(ctx, shared, shared, streamedStderrLimit)
}

func (c Call) run(ctx context.Context, stdout, stderr io.Writer, tailSize int) error {
	path, err := Find(c.Name)
	if err != nil {
		return err
	}
	tail := &tailWriter{size: tailSize}
	cmd := exec.CommandContext(ctx, path, c.Args...)
	cmd.Dir = "/"
	cmd.Env = append(environment(), c.Env...)
	cmd.Stdout, cmd.Stderr = stdout, io.MultiWriter(stderr, tail)
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }

	// A tool that is killed halfway, such as dpkg, leaves damage.
	err = child.Run(ctx, cmd, child.Awaited)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not finish: %w", c.Name, context.Cause(ctx))
	case exited:
		return &ExitError{Name: c.Name, Status: exit.ExitCode(), Stderr: tail.String()}
	}
	return fmt.Errorf("run %s: %w", c.Name, err)
}

func environment() []string {
	env := []string{"PATH=" + Path, "LC_ALL=C", "HOME=/root"}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasSuffix(strings.ToLower(name), "_proxy") {
			env = append(env, entry)
		}
	}
	return env
}

// An ExitError says that a tool ran and failed.
type ExitError struct {
	Name   string
	Status int    // -1 if a signal ended it
	Stderr string // the end of it
}

func (e *ExitError) Error() string {
	switch {
	case e.Status < 0:
		return e.Name + " was killed"
	case e.Stderr == "":
		return fmt.Sprintf("%s exited with status %d", e.Name, e.Status)
	}
	return fmt.Sprintf("%s exited with status %d: %s", e.Name, e.Status, e.Stderr)
}

// Exited reports whether err says that a tool ran and ended with status.
func Exited(err error, status int) bool {
	exit, ok := errors.AsType[*ExitError](err)
	return ok && exit.Status == status
}
