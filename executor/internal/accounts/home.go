package accounts

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// defaultHome returns the home that useradd gives a user.
func defaultHome(user string) string {
	base := "/home"
	text, _ := os.ReadFile("/etc/default/useradd") // useradd does without it too.
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), "HOME=/"); ok {
			base = "/" + value
		}
	}
	return path.Join(base, user)
}

// observeHome returns nil if it cannot tell, as when a file server shuts root out.
// It looks inside only a home that is new to its user.
func observeHome(home string, isNew bool) *executorv1.HomeState {
	info, err := os.Stat(home)
	if errors.Is(err, fs.ErrNotExist) {
		_, err := os.Lstat(home) // A link may lead nowhere.
		return &executorv1.HomeState{Path: []byte(home), Absent: err != nil}
	} else if err != nil {
		return nil
	}
	state := &executorv1.HomeState{Path: []byte(home), Directory: info.IsDir()}
	if !info.IsDir() {
		return state
	}
	state.Uid, state.Mode = info.Sys().(*syscall.Stat_t).Uid, uint32(info.Mode().Perm())
	if state.Empty = isNew && isEmpty(home); state.Empty {
		users, err := LocalUsers()
		state.Taken = err != nil || slices.ContainsFunc(users, func(u User) bool {
			return u.UID == state.Uid && u.UID != 0 || path.Clean(u.Home) == path.Clean(home)
		})
	}
	return state
}

func isEmpty(dir string) bool {
	f, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer f.Close()
	names, err := f.Readdirnames(2)
	return errors.Is(err, io.EOF) || slices.Equal(names, []string{"lost+found"})
}
