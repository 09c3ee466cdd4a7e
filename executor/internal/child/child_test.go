package child

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// script returns a command that runs in dir.
func script(dir, text string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", text)
	cmd.Dir = dir
	return cmd
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func awaitFile(t *testing.T, dir, name string) {
	t.Helper()
	await(t, name+" exists", func() bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

func touch(t *testing.T, dir, name string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

// tryLock returns path, locked, or nil if somebody holds the lock.
func tryLock(t *testing.T, path string) *os.File {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil
	}
	return f
}

// abandon starts a script, and does to its keeper what the executor's death would.
func abandon(t *testing.T, dir, text string, fate Fate) (ended <-chan error) {
	t.Helper()
	keeper := &Keeper{Lock: tryLock(t, dir)}
	done := make(chan error, 1)
	go func() { done <- Run(keeper.Context(t.Context()), script(dir, text), fate) }()
	awaitFile(t, dir, "started")
	await(t, "the keeper knows of the child", func() bool {
		keeper.mu.Lock()
		defer keeper.mu.Unlock()
		return len(keeper.running) > 0
	})
	if err := errors.Join(keeper.Lock.Close(), keeper.input.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Close)
	return done
}

func TestACommandEndsWithTheExecutorAndSoDoItsDescendants(t *testing.T) {
	dir := t.TempDir()
	// Each descendant holds a lock for as long as it lives. One is an orphan, and one has its own session.
	ended := abandon(t, dir, `exec 9>alive; flock 9; (sleep 100 &); setsid -w sh -c 'touch started; sleep 100'; true`, Ended)
	if err := <-ended; err == nil {
		t.Error("the command ran to its end")
	}
	await(t, "the node is free", func() bool { return tryLock(t, dir) != nil })
	await(t, "the descendants have gone", func() bool { return tryLock(t, dir+"/alive") != nil })
}

func TestAToolFinishesWhileTheNodeStaysLocked(t *testing.T) {
	dir := t.TempDir()
	ended := abandon(t, dir, `touch started; sleep 0.3; touch late; until [ -e go-on ]; do sleep 0.05; done`, Awaited)
	awaitFile(t, dir, "late")
	if tryLock(t, dir) != nil {
		t.Error("the node is free while the tool runs")
	}
	touch(t, dir, "go-on")
	if err := <-ended; err != nil {
		t.Error(err)
	}
	await(t, "the node is free", func() bool { return tryLock(t, dir) != nil })
}

func TestABackgroundProcessLivesOnAndHoldsNoLock(t *testing.T) {
	dir := t.TempDir()
	keeper := &Keeper{Lock: tryLock(t, dir)}
	var output strings.Builder
	cmd := script(dir, `(until [ -e go-on ]; do sleep 0.05; done; seq 100000 && seq 100000 >&2 && touch survived) & echo started`)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := Run(keeper.Context(t.Context()), cmd, Ended); err != nil || output.String() != "started\n" {
		t.Errorf("got %q, %v", &output, err)
	}
	keeper.Close()
	if keeper.Lock.Close(); tryLock(t, dir) == nil {
		t.Error("the node is still locked")
	}
	touch(t, dir, "go-on")
	awaitFile(t, dir, "survived")
}
