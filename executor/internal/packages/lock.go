package packages

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/tool"
)

const (
	lockTimeout = 5 * time.Minute
	lockPoll    = 100 * time.Millisecond
)

// A waiter waits for a package manager's locks.
type waiter struct {
	// held describes a lock that another process holds, or returns "".
	held func() string
	// interrupted, if set, says when to stop waiting.
	interrupted func() bool
	// gaveUp is set once a wait was interrupted, and then nothing more is run.
	gaveUp error
}

// whenFree calls run once no lock is held. If run fails and somebody has taken
// a lock meanwhile, it waits and tries again.
func (w *waiter) whenFree(ctx context.Context, out io.Writer, run func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for {
		if err := w.await(ctx, out); err != nil {
			return err
		}
		if err := run(); err == nil || w.held() == "" {
			return err
		}
	}
}

// stream runs a tool that takes one of the locks.
func (w *waiter) stream(ctx context.Context, call tool.Call, out io.Writer) error {
	return w.whenFree(ctx, out, func() error { return call.Stream(ctx, out) })
}

func (w *waiter) await(ctx context.Context, out io.Writer) error {
	announced := ""
	for lock := w.held(); lock != "" && w.gaveUp == nil; lock = w.held() {
		if lock != announced {
			announced = lock
			fmt.Fprintf(out, "waiting for %s\n", lock)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s", lock)
		case <-time.After(lockPoll):
		}
		if w.interrupted != nil && w.interrupted() {
			w.gaveUp = fmt.Errorf("interrupted while waiting for %s", lock)
		}
	}
	return w.gaveUp
}

// recordLock asks the kernel who holds an fcntl lock on one of the files.
func recordLock(paths ...string) string {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
		file.Close()
		if err == nil && lock.Type != unix.F_UNLCK {
			return describeLock(path, int(lock.Pid))
		}
	}
	return ""
}

func describeLock(path string, pid int) string {
	name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	if err != nil {
		return path + ", held by another process"
	}
	return fmt.Sprintf("%s, held by %s (pid %d)", path, strings.TrimSpace(string(name)), pid)
}
