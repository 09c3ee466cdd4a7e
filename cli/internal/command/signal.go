package command

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// The causes with which a signal ends a command's context.
var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

// untilSignal returns a context that ends at the first signal to stop. A Ctrl-C
// after that calls abandon, and ends the process at once.
func untilSignal(parent context.Context, abandon func()) (ctx context.Context, stop func()) {
	// Without this, a reader that goes away would kill a run half-way. Ignoring
	// the signal instead would be inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	interrupts, terminations := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	signal.Notify(terminations, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(terminations, syscall.SIGHUP)
	}

	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case <-interrupts:
			cancel(errInterrupted)
		case <-terminations:
			cancel(errTerminated)
		case <-ctx.Done():
			signal.Stop(interrupts)
			return
		}
		<-interrupts
		signal.Stop(interrupts)
		abandon()
		// Dying of the signal tells a calling script to stop too.
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		// It does not kill a process that was started with it ignored.
		time.Sleep(time.Second)
		os.Exit(exitFailure)
	}()
	return ctx, func() { cancel(nil) }
}
