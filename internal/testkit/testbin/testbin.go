// Package testbin builds the project's programs for the tests that run them.
//
// Every test process of one checkout builds into the same folder, so that after
// the first the go command finds the programs up to date and links nothing.
package testbin

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// The programs that Build knows.
const (
	Suilctl      = "suilctl"
	Suild        = "suild"
	SuilExecutor = "suil-executor"
)

// builds holds each program's build, which runs at most once in a process.
var builds = map[string]func() (string, error){
	Suilctl: once(Suilctl, nil, "./cli/cmd/suilctl"),
	Suild:   once(Suild, nil, "./server/cmd/suild"),
	SuilExecutor: once(SuilExecutor, []string{"CGO_ENABLED=0"},
		"-tags=grpcnotrace,nethttpomithttp2", "-ldflags=-s -w", "./executor/cmd/suil-executor"),
}

// Build builds the named programs and returns the folder that holds them side by side.
func Build(names ...string) (dir string, err error) {
	for _, name := range names {
		build, ok := builds[name]
		if !ok {
			return "", fmt.Errorf("no program is named %q", name)
		}
		if dir, err = build(); err != nil {
			return "", fmt.Errorf("building %s: %w", name, err)
		}
	}
	return dir, nil
}

// Program returns the path of the named program. An executor lies beside it.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	dir, err := Build(SuilExecutor, name)
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// Executor returns the path of a static executor for this machine.
func Executor(tb testing.TB) string {
	tb.Helper()
	return Program(tb, SuilExecutor)
}

// Root returns the folder of the checkout that the tests run in.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("looking for go.mod: %w", fs.ErrNotExist)
		}
		dir = filepath.Dir(dir)
	}
}

func once(name string, env []string, args ...string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		root, err := Root()
		if err != nil {
			return "", err
		}
		if err := dependOnSources(root); err != nil {
			return "", err
		}
		dir, err := lockFolder(root)
		if err != nil {
			return "", err
		}
		defer dir.Close()

		args := append([]string{"build", "-trimpath", "-buildvcs=false", "-o", filepath.Join(dir.Name(), name)}, args...)
		cmd := exec.CommandContext(context.Background(), "go", args...)
		cmd.Dir, cmd.Env = root, append(os.Environ(), env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, bytes.TrimSpace(out))
		}
		if name == SuilExecutor {
			err = compress(filepath.Join(dir.Name(), name))
		}
		return dir.Name(), err
	})
}

// compress keeps a gzip beside the executor. Without it, every suilctl that a test
// starts would compress the executor again, which costs more than the rest of a short run.
func compress(path string) error {
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(program))
	if old, err := os.ReadFile(path + ".gz"); err == nil {
		if r, err := gzip.NewReader(bytes.NewReader(old)); err == nil && r.Comment == sum {
			return nil
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Comment = sum
	_, err = w.Write(program)
	if err := errors.Join(err, w.Close(), os.WriteFile(path+".new", packed.Bytes(), 0o644)); err != nil {
		return err
	}
	return os.Rename(path+".new", path+".gz") // Other tests may be reading it.
}

// lockFolder opens the folder for a checkout's programs, once no other process is building there.
func lockFolder(root string) (*os.File, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(root))
	path := filepath.Join(cache, "suil", fmt.Sprintf("testbin-%x", sum[:6]))
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// dependOnSources reads every source folder, so that a change to any source invalidates the test's
// cached result. The go command tracks the files that a test reads, but not those that its child
// processes read.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
