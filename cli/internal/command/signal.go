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
	// A SIGTERM within repeatWindow of the first signal is taken as part of the same request, since
	// timeout(1) and a closing terminal each send two signals.
	repeatWindow = time.Second
)

// signals turns requests to stop into the end of a command.
type signals struct {
	running atomic.Bool // a run has started, so stopGrace does not apply
	editing atomic.Bool // an editor is open, and handles Ctrl-C itself
}

// watch returns a context that ends at the first signal to stop. If the command
// does not end by itself, or at a second signal, it calls abandon and ends the process.
func (s *signals) watch(parent context.Context, abandon func()) (ctx context.Context, stop func()) {
	// Catch SIGPIPE, so that a closed output pipe does not kill a run half-way. It is not ignored, because
	// child processes would inherit that.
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
		// The signal has no effect if the process was started with it ignored.
		time.Sleep(time.Second)
		os.Exit(exitFailure)
	}()
	return ctx, func() { cancel(nil) }
}

// wait lets the command finish after the first signal. It returns, with the signal to die of, once a
// second signal arrives or the grace period is over.
func (s *signals) wait(first os.Signal, received <-chan os.Signal) os.Signal {
	since, late := time.Now(), time.After(stopGrace)
	for {
		select {
		case next := <-received:
			if next == os.Interrupt || next == syscall.SIGTERM && time.Since(since) > repeatWindow {
				return next
			}
		case <-late:
			if !s.running.Load() {
				return first
			}
		}
	}
}
