package transport

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/stdio"
	"suil.dev/suil/server/internal/node/transport/payload"
)

// A program is what a bootstrap runs. Its first argument is -token=TOKEN, and it greets
// the server as package stdio describes.
type program struct {
	choose func(kernel, machine string) (*payload.Payload, error)
	args   []string
	// startDelay is extra time that it may take to greet, such as a wait for the node's lock.
	startDelay time.Duration
}

// shellProgram returns a script as a program, which suits any node.
func shellProgram(text string, args ...string) program {
	return program{args: args, choose: func(_, _ string) (*payload.Payload, error) { return payload.New([]byte(text)), nil }}
}

// A bootstrap is the server's side of one conversation with bootstrap.sh.
type bootstrap struct {
	target  Target
	program program
	token   string
	uplink  *uplink
	// passwordSource names where the password for sudo comes from.
	passwordSource string

	process *process
	// abort ends the conversation with a cause.
	abort context.CancelCauseFunc
	// stopDeadline lifts the deadline of the current step.
	stopDeadline func()
	// noise is the last line of output that was not meant for the server.
	noise string
}

func newBootstrap(t Target, prog program, link *uplink) (*bootstrap, error) {
	for _, dir := range t.ExecutorDirs {
		if !strings.HasPrefix(dir, "/") && !inHome(dir) || strings.ContainsAny(dir, "\x00\n") {
			return nil, fmt.Errorf("executor_dirs: %q is neither an absolute path nor one that starts with ~/", dir)
		}
	}
	if strings.ContainsAny(t.SudoPassword, "\r\n") {
		return nil, fault.Errorf("the sudo password has a line break in it").Hint("encrypt it without the final newline")
	}
	return &bootstrap{
		target: t, program: prog, token: rand.Text(), uplink: link, stopDeadline: func() {},
		passwordSource: "deployment.sudo_password or SUIL_SUDO_PASSWORD",
	}, nil
}

// run returns once the program has greeted the server. If it fails, it hangs up.
func (b *bootstrap) run(ctx context.Context, sh *shell) (*process, error) {
	b.process = watch(sh, b.prompt())
	ctx, b.abort = context.WithCancelCause(ctx)
	defer b.abort(nil)
	disarm := context.AfterFunc(ctx, sh.hangUp)

	err := b.converse(ctx)
	b.stopDeadline()
	if !disarm() {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		sh.hangUp()
		return nil, err
	}
	return b.process, nil
}

func (b *bootstrap) converse(ctx context.Context) error {
	b.setDeadline(b.target.timeout(), "the login shell to run "+shellPath)
	b.send([]byte(b.script()))
	word, system, err := b.receive()
	fields := strings.Fields(system)
	if err != nil || word != "system" || len(fields) < 3 {
		return b.shellFailure()
	}
	kernel, machine, unpackers := fields[0], fields[1], strings.Split(fields[2], ",")
	b.process.connection = fields[3:]

	executor, err := b.program.choose(kernel, machine)
	if err != nil {
		return err
	}
	sudo, err := b.install(ctx, executor, unpackers)
	if err != nil {
		return err
	}
	return b.awaitGreeting(ctx, sudo)
}

func (b *bootstrap) awaitGreeting(ctx context.Context, sudo bool) error {
	awaited := "the executor to start"
	if sudo {
		awaited = "sudo to start the executor"
		go b.answerSudo(ctx)
	}
	b.setDeadline(b.target.timeout()+b.program.startDelay, awaited)
	word, detail, err := b.receive()
	switch {
	case err == nil && word == stdio.Hello:
		b.process.clearStderr()
		b.process.logged = detail == stdio.Logged
		return nil
	case err == nil && word == stdio.Locked:
		return fault.Errorf("%w by %s", ErrLocked, detail).Hint("try again when that has ended; the lock is released when its process exits")
	}
	return withSudoHint(b.ended("the executor did not start"))
}

// answerSudo sends the password only when asked for it: otherwise the executor would read it.
func (b *bootstrap) answerSudo(ctx context.Context) {
	for asked := false; ; asked = true {
		select {
		case <-ctx.Done():
			return
		case <-b.process.prompted:
		}
		if asked {
			b.abort(fault.Errorf("sudo refused the password").Hint("check %s", b.passwordSource))
			return
		}
		b.send([]byte(b.target.SudoPassword + "\n"))
	}
}

// setDeadline aborts the conversation unless the next step, described by awaited, ends within limit.
func (b *bootstrap) setDeadline(limit time.Duration, awaited string) {
	b.setRenewableDeadline(limit, awaited, func() bool { return false })
}

// setRenewableDeadline is setDeadline, but the time starts again for as long as renew returns true.
func (b *bootstrap) setRenewableDeadline(limit time.Duration, awaited string, renew func() bool) {
	b.stopDeadline()
	stopped := make(chan struct{})
	b.stopDeadline = sync.OnceFunc(func() { close(stopped) })
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(limit):
			}
			if !renew() {
				b.abort(tooSlow(limit, awaited))
				return
			}
		}
	}()
}

// send writes to the shell. A failure means that it has ended, and the next receive finds out why.
func (b *bootstrap) send(p []byte) {
	_, _ = b.process.stdin.Write(p)
}

// receive returns the next line meant for the server, skipping whatever else the login prints.
func (b *bootstrap) receive() (word, detail string, err error) {
	for {
		line, err := b.process.out.ReadSlice('\n')
		text := printable(string(line))
		if said, ok := strings.CutPrefix(text, b.token+" "); ok && err == nil {
			word, detail, _ = strings.Cut(said, " ")
			return word, detail, nil
		}
		if text != "" {
			b.noise = text
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", "", io.ErrUnexpectedEOF
		}
	}
}
