package snapshot

import (
	"os"
	"path/filepath"
	"strings"
)

// Activity tells whether a folder is being written to.
type Activity struct {
	// Stamps is a hash of the metadata of the site's files and folders. It differs after
	// any write, even one that has put the old content back.
	Stamps uint64
	// GitMarker is the file that shows a Git command to be unfinished, or "".
	GitMarker string
}

// gitMarker returns the file that Git keeps while a checkout, merge or rebase is changing the
// files in dir. Such a command can pause for any time, for a download or a conflict.
func gitMarker(dir string) string {
	repository := gitDir(dir)
	if repository == "" {
		return ""
	}
	for _, name := range []string{"index.lock", "rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		marker := filepath.Join(repository, name)
		if _, err := os.Lstat(marker); err == nil {
			return marker
		}
	}
	return ""
}

// gitDir returns where Git keeps the state of the checkout around dir, or "" if there is
// none. It does not start Git, which may be missing or may distrust the folder's owner.
func gitDir(dir string) string {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for previous := ""; err == nil && dir != previous; previous, dir = dir, filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		if _, err := os.Lstat(dotGit); err != nil {
			continue
		}
		text, _ := os.ReadFile(dotGit) // In a worktree or a submodule, it is a file that names the folder.
		target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
		switch {
		case !ok:
			return dotGit
		case filepath.IsAbs(target):
			return target
		}
		return filepath.Join(dir, target)
	}
	return ""
}
