// Package command runs a site's commands: without a shell or a terminal, in a
// clean environment, and never for longer than they are allowed.
package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/child"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	defaultTimeout = 5 * time.Minute
	maxStdout      = 1 << 20
	maxStderr      = 64 << 10
)

// missingError says that a command's program, user or directory does not exist.
type missingError struct{ error }

// Run runs a command to its end, and returns an error unless its status is 0.
func Run(ctx context.Context, c *executorv1.Command, output io.Writer) error {
	return run(ctx, c, output, output)
}

// Observe runs a command as a probe, for which any exit status is an answer.
func Observe(ctx context.Context, c *executorv1.Command) (*executorv1.CommandState, error) {
	stdout, stderr := &Head{Limit: maxStdout}, &Head{Limit: maxStderr}
	err := run(ctx, c, stdout, stderr)
	state := &executorv1.CommandState{Stdout: stdout.Bytes, Truncated: stdout.Truncated, Stderr: stderr.Bytes}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		state.Status, err = int32(exit.ExitCode()), nil
	} else if _, ok := errors.AsType[missingError](err); ok {
		state.Missing, err = err.Error(), nil
	}
	return state, err
}

func run(ctx context.Context, c *executorv1.Command, stdout, stderr io.Writer) error {
	timeout := cmp.Or(time.Duration(c.GetTimeoutNanoseconds()), defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
	defer cancel()

	cmd, err := prepare(ctx, c)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	switch err := child.Run(ctx, cmd, child.Ended); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return err
	}
}

func prepare(ctx context.Context, c *executorv1.Command) (*exec.Cmd, error) {
	if len(c.GetArgv()) == 0 {
		return nil, errors.New("the command is empty")
	}
	env, credential, err := identity(ctx, c.GetUser())
	if err != nil {
		return nil, err
	}
	env = append(env, c.GetEnv()...)
	dir := cmp.Or(c.GetCwd(), "/")
	if _, err := os.Stat(dir); err != nil {
		return nil, missingError{fmt.Errorf("working directory: %w", err)}
	}
	program, err := find(c.GetArgv()[0], dir, env)
	if err != nil {
		return nil, err
	}

	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Env = c.GetArgv(), dir, env
	// Any user can read a process's arguments, but not its environment. A script may hold a secret.
	if argv := cmd.Args; len(argv) == 3 && argv[0] == "/bin/sh" && argv[1] == "-c" {
		cmd.Args = []string{argv[0], argv[1], `eval "unset SUIL_SCRIPT; $SUIL_SCRIPT"`}
		cmd.Env = append(cmd.Env, "SUIL_SCRIPT="+argv[2])
	}
	if len(c.GetStdin()) > 0 {
		cmd.Stdin = bytes.NewReader(c.GetStdin())
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential}
	cmd.Cancel = func() error { return child.Kill(cmd.Process.Pid) }
	return cmd, nil
}

// identity returns the environment of a user, and the credential to become
// them if they are not the executor's own.
func identity(ctx context.Context, name string) ([]string, *syscall.Credential, error) {
	env := []string{"PATH=" + tool.Path, "LANG=C.UTF-8"}
	user, err := accounts.LookupUser(ctx, cmp.Or(name, strconv.Itoa(os.Geteuid())))
	switch {
	case err != nil && name == "":
		return env, nil, nil // The executor's own user need not have a name.
	case errors.Is(err, accounts.ErrUnknown):
		return nil, nil, missingError{err}
	case err != nil:
		return nil, nil, err
	}
	env = append(env, "HOME="+user.Home, "USER="+user.Name, "LOGNAME="+user.Name)
	if int(user.UID) == os.Geteuid() {
		return env, nil, nil
	}
	groups, err := accounts.GroupIDs(ctx, user)
	return env, &syscall.Credential{Uid: user.UID, Gid: user.GID, Groups: groups}, err
}

// find looks for a program in the command's PATH rather than the executor's.
func find(program, dir string, env []string) (string, error) {
	var search []string
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			search = filepath.SplitList(path)
		}
	}
	if strings.Contains(program, "/") {
		search = []string{""}
	}
	for _, folder := range search {
		path := filepath.Join(folder, program)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", missingError{fmt.Errorf("%s: no such program, or it is not executable", program)}
}

// Head is a writer that keeps the start of what it is given.
type Head struct {
	Limit     int
	Bytes     []byte
	Truncated bool
}

// Write never fails, so that the command writing is not cut off.
func (h *Head) Write(p []byte) (int, error) {
	n := min(len(p), h.Limit-len(h.Bytes))
	h.Bytes = append(h.Bytes, p[:n]...)
	h.Truncated = h.Truncated || n < len(p)
	return len(p), nil
}
