// Package nodelock keeps two runs from changing one node at once.
//
// The lock is flock(2) on a folder that is there anyway, so it leaves no file and the
// kernel frees it however the executor ends.
package nodelock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/executor/internal/image"
)

// HolderFlag is the executor's flag that names its run. A waiting executor reads it
// from the command line of the one that has the lock.
const HolderFlag = "holder"

// HeldError says that another process has the lock.
type HeldError struct {
	// Holder describes it.
	Holder string
}

func (e *HeldError) Error() string { return "the node is locked by " + e.Holder }

// Path returns the folder to lock. Anyone who can open a folder can lock it, so root uses one that
// only root can open. A run without root can change only its user's files, and locks that user's home.
// An image has no other users yet, and its first process is not its own.
func Path() string {
	if path := os.Getenv("SUIL_NODE_LOCK"); path != "" {
		return path
	}
	if image.Active() {
		return "/"
	}
	if os.Geteuid() == 0 {
		return "/proc/1/fd"
	}
	if _, err := os.Stat(os.Getenv("HOME")); err != nil {
		return "/"
	}
	return os.Getenv("HOME")
}

// Acquire locks a folder until the returned file is closed. If the lock is still
// held after waiting, the error is a [HeldError].
func Acquire(path string, wait time.Duration) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("locking the node: %w", err)
	}
	for deadline := time.Now().Add(wait); ; time.Sleep(20 * time.Millisecond) {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return dir, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			break
		}
	}
	defer dir.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, &HeldError{Holder: cmp.Or(holder(dir), "another process")}
	}
	return nil, fmt.Errorf("locking the node through %s: %w", path, err)
}

// holder describes the process that has locked dir, if it can be found.
func holder(dir *os.File) string {
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(dir.Fd()), &stat); err != nil {
		return ""
	}
	// proc(5): "1: FLOCK ADVISORY WRITE pid major:minor:inode 0 EOF". On some
	// filesystems that device is not the one that stat reports.
	inode := ":" + strconv.FormatUint(stat.Ino, 10)
	locks, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(locks)) {
		if f := strings.Fields(line); len(f) > 5 && f[1] == "FLOCK" && strings.HasSuffix(f[5], inode) {
			return describe(f[4])
		}
	}
	return ""
}

func describe(pid string) string {
	cmdline, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	for arg := range bytes.SplitSeq(cmdline, []byte{0}) {
		if run, ok := bytes.CutPrefix(arg, []byte("-"+HolderFlag+"=")); ok && len(run) > 0 {
			return fmt.Sprintf("%s (process %s)", run, pid)
		}
	}
	return "process " + pid
}
