// Package child runs the executor's child processes, so that none runs on unnoticed
// if the executor is killed, and none that is meant to stay dies with it.
package child

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"suil.dev/suil/executor/internal/image"
)

// Path is where the system's programs are looked for.
const Path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// linger is how long output is still read once a child has ended and left a process behind.
const linger = time.Second

// Fate is what becomes of a running child if the executor is killed.
type Fate string

const (
	// Ended kills it and its descendants.
	Ended Fate = "end"
	// Awaited lets it finish, and keeps the node locked meanwhile.
	Awaited Fate = "await"
)

// Run runs cmd in a session of its own, where it has no terminal to ask questions on.
// A process that it leaves behind lives on, and what that prints later is discarded.
func Run(ctx context.Context, cmd *exec.Cmd, fate Fate) error {
	keeper := keeperOf(ctx)
	if err := keeper.start(); err != nil {
		return err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid, cmd.WaitDelay = true, 2*linger

	if image.Active() {
		cmd.Env = append(cmd.Environ(), image.Offline)
	}

	var outputs outputs
	defer outputs.finish()
	if err := outputs.attach(cmd); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer keeper.watch(cmd.Process.Pid, fate)()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// outputs are the pipes that a child prints to. Those of package exec would be
// closed on a process that the child left behind, which would die of SIGPIPE.
type outputs []output

type output struct {
	read, write *os.File
	copied      chan error
}

// attach puts pipes in the place of cmd's writers.
func (o *outputs) attach(cmd *exec.Cmd) (err error) {
	shared := cmd.Stdout == cmd.Stderr
	if cmd.Stdout, err = o.pipe(cmd.Stdout); err != nil {
		return err
	}
	if shared {
		cmd.Stderr = cmd.Stdout
		return nil
	}
	cmd.Stderr, err = o.pipe(cmd.Stderr)
	return err
}

func (o *outputs) pipe(to io.Writer) (io.Writer, error) {
	if to == nil {
		return nil, nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(to, read)
		copied <- err
	}()
	*o = append(*o, output{read, write, copied})
	return write, nil
}

// finish reads what is left. A pipe that is still in use gets a reader that lasts as long as its writers.
func (o *outputs) finish() {
	for _, out := range *o {
		out.write.Close()
		_ = out.read.SetReadDeadline(time.Now().Add(linger)) // Every pipe takes one.
	}
	for _, out := range *o {
		if err := <-out.copied; err != nil {
			drain := shell("exec cat")
			drain.Stdin = out.read
			if drain.Start() == nil {
				go func() { _ = drain.Wait() }()
			}
		}
		out.read.Close()
	}
}

// shell returns a script that can outlive the executor, and does not hold its connection open.
func shell(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"PATH=" + Path}, &syscall.SysProcAttr{Setsid: true}
	return cmd
}
