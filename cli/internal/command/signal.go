package command

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// The causes with which a signal ends a command's context.
var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

const (
	// stopGrace is how long a command without a run may outlive a signal.
	stopGrace = 3 * time.Second
	// echoWindow is how long further terminations count as the first: timeout(1)
	// and a closing terminal each send two.
	echoWindow = time.Second
)

// signals turns requests to stop into the end of a command.
type signals struct {
	running atomic.Bool // a run has started, whose end is worth any wait
	editing atomic.Bool // Ctrl-C is an editor's
}

// watch returns a context that ends at the first signal to stop. If the command
// does not end by itself, or at a second signal, it calls abandon and ends the process.
func (s *signals) watch(parent context.Context, abandon func()) (ctx context.Context, stop func()) {
	// Without this, a reader that goes away would kill a run half-way. Ignoring
	// the signal instead would be inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	received := make(chan os.Signal, 2)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(received, syscall.SIGHUP)
	}

	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		first := <-received
		for first == os.Interrupt && s.editing.Load() {
			first = <-received
		}
		if first == os.Interrupt {
			cancel(errInterrupted)
		} else {
			cancel(errTerminated)
		}
		last := s.wait(first, received)
		signal.Stop(received)
		abandon()
		// Dying of the signal tells a calling script to stop too.
		_ = syscall.Kill(os.Getpid(), last.(syscall.Signal))
		// It does not kill a process that was started with it ignored.
		time.Sleep(time.Second)
		os.Exit(exitFailure)
	}()
	return ctx, func() { cancel(nil) }
}

// wait gives the command its time after the first signal, and returns the one to die of.
func (s *signals) wait(first os.Signal, received <-chan os.Signal) os.Signal {
	since, late := time.Now(), time.After(stopGrace)
	for {
		select {
		case next := <-received:
			if next == os.Interrupt || next == syscall.SIGTERM && time.Since(since) > echoWindow {
				return next
			}
		case <-late:
			if !s.running.Load() {
				return first
			}
		}
	}
}
