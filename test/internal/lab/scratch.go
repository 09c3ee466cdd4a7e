package lab

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const scratchPrefix = "suil-lab-"

// scratch is what a lab leaves behind if its process is killed: a folder, and a cgroup of the same
// name. A running lab holds a lock on the folder, so an unlocked one is abandoned.
type scratch struct {
	dir    string
	cgroup string
	lock   *os.File
	// commands is the cgroup of the programs that run beside the hosts.
	commands *os.File
}

// newScratch clears away abandoned labs and makes room for a new one.
func newScratch() (*scratch, error) {
	sweeping, err := lockFile(filepath.Join(home(), "sweep.lock"))
	if err != nil {
		return nil, err
	}
	defer sweeping.Close()

	dirs, _ := filepath.Glob(filepath.Join(home(), scratchPrefix+"*"))
	for _, dir := range dirs {
		if abandoned, err := claimScratch(dir); err == nil {
			_ = abandoned.remove() // The next lab tries again.
		}
	}

	dir, err := os.MkdirTemp(home(), scratchPrefix)
	if err != nil {
		return nil, err
	}
	s, err := claimScratch(dir)
	if err != nil {
		return nil, err
	}
	commands := filepath.Join(s.cgroup, "commands")
	if err = os.MkdirAll(commands, 0o755); err == nil {
		s.commands, err = os.Open(commands)
	}
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

// claimScratch fails if a live process holds the folder.
func claimScratch(dir string) (*scratch, error) {
	cgroups, err := cgroupRoot()
	if err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, err
	}
	return &scratch{dir: dir, cgroup: filepath.Join(cgroups, filepath.Base(dir)), lock: lock}, nil
}

func (s *scratch) remove() error {
	defer s.lock.Close()
	if s.commands != nil {
		s.commands.Close()
	}
	if err := removeCgroup(s.cgroup); err != nil {
		return err
	}
	return os.RemoveAll(s.dir)
}

// removeCgroup kills the processes of a cgroup and of those below it, and removes them all.
func removeCgroup(root string) error {
	return poll(context.Background(), func() error {
		var groups []string
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return err
		})
		if len(groups) == 0 && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := os.WriteFile(filepath.Join(root, "cgroup.kill"), []byte("1"), 0); err != nil {
			return err
		}
		for _, group := range slices.Backward(groups) {
			if err := os.Remove(group); err != nil {
				return err
			}
		}
		return nil
	})
}
