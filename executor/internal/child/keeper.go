package child

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

//go:embed keeper.sh
var keeperScript string

// A Keeper is a process that outlives a killed executor, and gives its running
// children their fate. It starts with the first child. A nil Keeper does nothing.
type Keeper struct {
	// Lock, if set, stays open until the running children have ended.
	Lock *os.File

	mu      sync.Mutex
	process *exec.Cmd
	input   io.WriteCloser
	running []string
}

type keeperKey struct{}

// Context returns a context whose children k keeps.
func (k *Keeper) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, keeperKey{}, k)
}

func keeperOf(ctx context.Context) *Keeper {
	k, _ := ctx.Value(keeperKey{}).(*Keeper)
	return k
}

func (k *Keeper) start() (err error) {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process != nil {
		return nil
	}
	process := shell(keeperScript, "wait")
	if k.Lock != nil {
		process.ExtraFiles = []*os.File{k.Lock}
	}
	if k.input, err = process.StdinPipe(); err == nil {
		err = process.Start()
	}
	if err != nil {
		return fmt.Errorf("start a shell to watch over commands: %w", err)
	}
	k.process = process
	return nil
}

// watch tells the keeper of a child, until forget is called.
func (k *Keeper) watch(pid int, fate Fate) (forget func()) {
	if k == nil {
		return func() {}
	}
	entry := entryFor(pid, fate)
	k.update(func() { k.running = append(k.running, entry) })
	return func() {
		k.update(func() { k.running = slices.DeleteFunc(k.running, func(e string) bool { return e == entry }) })
	}
}

func (k *Keeper) update(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
	fmt.Fprintln(k.input, strings.Join(k.running, " ")) // A run can do without a keeper that was killed.
}

// Close returns once the keeper has ended, and so has let go of the lock.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process != nil {
		k.input.Close()
		_ = k.process.Wait() // Its status means nothing.
	}
}

// Kill ends a running child and its descendants, also those that left its process group, as under su.
func Kill(pid int) error {
	kill := shell(keeperScript)
	kill.Stdin = strings.NewReader(entryFor(pid, Ended) + "\n")
	if kill.Run() == nil {
		return nil
	}
	return syscall.Kill(-pid, syscall.SIGKILL)
}

func entryFor(pid int, fate Fate) string { return fmt.Sprintf("%s:%d", fate, pid) }
