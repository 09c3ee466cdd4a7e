package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/server/internal/node/transport/login"
)

// shellPath is the only command given to the login shell, so that can be any shell, even tcsh or fish.
const shellPath = "/bin/sh"

// longLink is the round trip from which a node counts as far.
const longLink = 15 * time.Millisecond

func isFar(client *login.Client) bool { return client.RoundTrip > longLink }

// A shell is a POSIX sh on a node, reading commands from stdin.
type shell struct {
	// user is who logged in, and hostKey what the host presented. A local shell has neither.
	user, hostKey  string
	byPassword     bool
	far            bool
	stdin          io.WriteCloser
	stdout, stderr io.Reader
	// traffic counts the bytes that have crossed the connection, whatever they carried.
	traffic func() int64
	// wait returns the exit status, or false if the connection ended without one.
	wait func() (status int, exited bool)
	// hangUp ends all three streams. It kills nothing: the node tidies up by itself.
	hangUp func()
}

func sshShell(ctx context.Context, client *login.Client, timeout time.Duration) (_ *shell, err error) {
	sh := &shell{
		user: client.User(), hostKey: client.HostKey, byPassword: client.ByPassword, far: isFar(client),
		traffic: client.Traffic, hangUp: func() { client.Close() },
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow(timeout, "sshd to open a session"))
	defer cancel()
	defer context.AfterFunc(ctx, sh.hangUp)()
	defer func() {
		if err != nil {
			sh.hangUp()
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			err = fmt.Errorf("logged in, but cannot start a shell: %w", err)
		}
	}()

	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	stdin, err := session.StdinPipe()
	if err != nil {
		return nil, err
	}
	sh.stdin = &serialWriter{w: stdin}
	if sh.stdout, err = session.StdoutPipe(); err != nil {
		return nil, err
	}
	if sh.stderr, err = session.StderrPipe(); err != nil {
		return nil, err
	}
	sh.wait = func() (int, bool) {
		err := session.Wait()
		if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
			return exit.ExitStatus(), true
		}
		return 0, err == nil
	}
	return sh, session.Start(shellPath)
}

// A serialWriter guards the input of an SSH channel, which is not safe for concurrent use.
type serialWriter struct {
	mu sync.Mutex
	w  io.WriteCloser
}

func (s *serialWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}

func (s *serialWriter) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Close()
}

func localShell() (*shell, error) {
	// These pipes are not exec's own, which Wait would close with output still unread.
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdoutEnd.Close()
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		stdout.Close()
		return nil, err
	}
	defer stderrEnd.Close()

	cmd := exec.Command(shellPath)
	cmd.Env, cmd.Stdout, cmd.Stderr = localEnv(), stdoutEnd, stderrEnd
	// Without a terminal, as over SSH: Ctrl-C reaches only the server, which ends the run in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, fmt.Errorf("starting a local shell: %w", err)
	}
	return &shell{
		stdin: stdin, stdout: stdout, stderr: stderr,
		traffic: func() int64 { return 0 },
		wait: func() (int, bool) {
			_ = cmd.Wait() // ProcessState has the exit status.
			return cmd.ProcessState.ExitCode(), true
		},
		hangUp: func() {
			stdin.Close()
			stdout.Close()
			stderr.Close()
		},
	}, nil
}

// localEnv is about what a login by SSH would get. The server's own environment may hold keys.
func localEnv() []string {
	env := []string{}
	for _, name := range []string{"HOME", "LANG", "LOGNAME", "PATH", "USER", "SUIL_NODE_LOCK"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
