package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// FromGit returns the site in the folder dir as it was at a ref of the
// repository around it.
func FromGit(ctx context.Context, dir, ref string) (*Snapshot, error) {
	if _, err := gitOutput(ctx, dir, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("reading %s from Git: %w", dir, err)
	}
	commit, err := gitOutput(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("%w: Git knows no commit %q", ErrInvalid, ref)
	}
	commit = strings.TrimSpace(commit)
	l := newListing()
	if err := l.addCommit(ctx, dir, commit, ""); err != nil {
		return nil, fmt.Errorf("reading the site at %q: %w", ref, err)
	}
	blobs, err := l.flatten()
	if err != nil {
		return nil, err
	}
	return fromBlobs(blobs, commit)
}

// gitEntry is a line of `git ls-tree`.
type gitEntry struct{ mode, object, path string }

const (
	gitExecutable = "100755"
	gitLink       = "120000"
	gitSubmodule  = "160000"
)

// addCommit lists the files that a commit has in dir. That is the site's folder, or else the
// folder of a submodule whose path in the site is prefix.
func (l *listing) addCommit(ctx context.Context, dir, commit, prefix string) error {
	lines, err := gitOutput(ctx, dir, "ls-tree", "-r", "-z", "--long", commit)
	if err != nil {
		return err
	}
	var entries []gitEntry
	for line := range strings.SplitSeq(lines, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) != 4 || !belongs(path.Join(prefix, name)) {
			continue
		}
		e := gitEntry{mode: fields[0], object: fields[2], path: path.Join(prefix, name)}
		if e.mode != gitSubmodule {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // Reading the object reports one that is missing.
			entries, l.listed = append(entries, e), l.listed+size
		} else if err := l.addCommit(ctx, filepath.Join(dir, name), e.object, e.path); err != nil {
			return fmt.Errorf("submodule %s: %w", e.path, err)
		}
	}
	if len(l.blobs)+len(entries) > maxFiles {
		return errTooMany
	}
	if l.listed > maxSize {
		return errTooBig
	}
	return l.addObjects(ctx, dir, entries)
}

func (l *listing) addObjects(ctx context.Context, dir string, entries []gitEntry) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var objects strings.Builder
	for _, e := range entries {
		objects.WriteString(e.object + "\n")
	}
	cmd := git(ctx, dir, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(objects.String())
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	batch := bufio.NewReader(stdout)
	for _, e := range entries {
		if err := l.addObject(batch, dir, e); err != nil {
			stop()
			_ = cmd.Wait() // it only reports being stopped
			return fmt.Errorf("%s: %w", e.path, err)
		}
	}
	return cmd.Wait()
}

// addObject reads one answer of `git cat-file --batch`.
func (l *listing) addObject(batch *bufio.Reader, dir string, e gitEntry) error {
	header, err := batch.ReadString('\n')
	if err != nil {
		return err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(header, e.object+" blob")), 10, 64)
	if err != nil {
		return errors.New("the repository lacks its content")
	}
	content := io.LimitReader(batch, size)
	var data []byte
	var b blob
	switch {
	case e.mode == gitLink:
		data, err = io.ReadAll(content)
		l.links[e.path] = string(data)
	case l.held.take(size):
		data, err = io.ReadAll(content)
		b = committedBlob(e.path, data)
	default:
		b = blob{size: size, open: func() (Content, error) { return openObject(dir, e.object) }}
		b.sum, err = sumOf(content)
	}
	if err != nil {
		return err
	}
	if e.mode != gitLink {
		b.executable = e.mode == gitExecutable
		l.blobs[e.path] = b
	}
	_, err = batch.Discard(len("\n"))
	return err
}

// openObject unpacks a big file to disk, since Git cannot seek in it.
func openObject(dir, object string) (Content, error) {
	file, err := anonymousFile("")
	if err != nil {
		return nil, err
	}
	cmd := git(context.Background(), dir, "cat-file", "blob", object)
	cmd.Stdout = file
	if err = cmd.Run(); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("reading Git object %s: %w", object, err)
	}
	return file, nil
}

// checkedOut returns the commit whose site is exactly the one in dir, or "".
func checkedOut(ctx context.Context, dir string) string {
	if gitDir(dir) == "" {
		return ""
	}
	args := []string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--untracked-files=all", "--ignored", "--"}
	status, err := gitOutput(ctx, dir, append(args, roots()...)...)
	if err != nil {
		return ""
	}
	var commit string
	for line := range strings.SplitSeq(strings.TrimSuffix(status, "\x00"), "\x00") {
		mark, rest, _ := strings.Cut(line, " ")
		if id, ok := strings.CutPrefix(line, "# branch.oid "); ok && id != "(initial)" {
			commit = id
		}
		stray := (mark == "?" || mark == "!") && slices.ContainsFunc(strings.Split(rest, "/"), func(part string) bool {
			return isJunk(part) || Private(part)
		})
		if mark != "#" && !stray {
			return ""
		}
	}
	return commit
}

func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// A site's files can form a bare repository, whose config could name a program to run.
	options := []string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	// Inside a Git hook these point at the hook's repository, which may not be dir's.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return cmd
}

func gitOutput(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := git(ctx, dir, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git: %s", bytes.TrimSpace(bytes.TrimPrefix(exit.Stderr, []byte("fatal:"))))
	}
	return string(out), err
}
