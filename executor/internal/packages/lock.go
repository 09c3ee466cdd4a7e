package packages

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockTimeout = 5 * time.Minute
	lockPoll    = 100 * time.Millisecond
)

// A lockFinder describes a lock that another process holds, or returns "".
type lockFinder func() string

// whenFree calls run once no lock is held. If run fails and somebody has taken
// a lock meanwhile, it waits and tries again.
func (held lockFinder) whenFree(ctx context.Context, out io.Writer, run func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for {
		if err := held.await(ctx, out); err != nil {
			return err
		}
		if err := run(); err == nil || held() == "" {
			return err
		}
	}
}

func (held lockFinder) await(ctx context.Context, out io.Writer) error {
	announced := ""
	for lock := held(); lock != ""; lock = held() {
		if lock != announced {
			announced = lock
			fmt.Fprintf(out, "waiting for %s\n", lock)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting for %s", lock)
		case <-time.After(lockPoll):
		}
	}
	return nil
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
