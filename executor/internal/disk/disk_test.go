package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// tree makes a folder with a file, a directory and a link.
func tree(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(dir+"/file", []byte("old"), 0o640),
		os.Mkdir(dir+"/directory", 0o710),
		os.Symlink("file", dir+"/link"),
	)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// describe lists all that a folder holds, by another route than the package's.
func describe(t *testing.T, dir string) []string {
	t.Helper()
	var lines []string
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			target, _ := os.Readlink(path)
			content, _ := os.ReadFile(path)
			lines = append(lines, fmt.Sprintf("%s %v %q %q", path, info.Mode(), target, content))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

// writing returns an operation that writes the text "new".
func writing(path string, found executorv1.PathType) *executorv1.ChangePath {
	file := &executorv1.FileContent{Sha256: hashOf([]byte("new"))}
	return &executorv1.ChangePath{Path: path, Expect: &executorv1.Expectation{Type: found}, Becomes: &executorv1.ChangePath_File{File: file}}
}

func TestEveryChangeCanBeRestored(t *testing.T) {
	found := map[string]executorv1.PathType{"file": typeFile, "directory": typeDirectory, "link": typeSymlink, "nothing": typeAbsent}
	for change, c := range map[string]struct {
		from   []string
		modify func(*executorv1.ChangePath)
	}{
		"file":      {[]string{"file", "link", "nothing"}, func(*executorv1.ChangePath) {}},
		"link":      {[]string{"file", "link", "nothing"}, func(op *executorv1.ChangePath) { op.Becomes = &executorv1.ChangePath_Symlink{Symlink: "x"} }},
		"directory": {[]string{"link", "nothing"}, func(op *executorv1.ChangePath) { op.Becomes = &executorv1.ChangePath_Directory{Directory: true} }},
		"nothing":   {[]string{"file", "link", "directory"}, func(op *executorv1.ChangePath) { op.Becomes = &executorv1.ChangePath_Absent{Absent: true} }},
		"mode": {[]string{"file", "directory"}, func(op *executorv1.ChangePath) {
			op.Becomes, op.Metadata = nil, &executorv1.Metadata{Mode: new(uint32(0o777))}
		}},
	} {
		for _, name := range c.from {
			t.Run(name+" to "+change, func(t *testing.T) {
				d, dir := new(Disk), tree(t)
				before := describe(t, dir)
				op := writing(dir+"/"+name, found[name])
				c.modify(op)
				backup, err := d.Backup(op, false)
				if err != nil {
					t.Fatal(err)
				}
				if _, err := d.Change(t.Context(), op, strings.NewReader("new"), io.Discard); err != nil || cmp.Equal(before, describe(t, dir)) {
					t.Fatalf("nothing changed: %v", err)
				}
				err = backup.Restore(t.Context())
				if diff := cmp.Diff(before, describe(t, dir)); diff != "" || err != nil {
					t.Errorf("error %v (-before +after):\n%s", err, diff)
				}
			})
		}
	}
}

func TestContentThatDoesNotArriveWholeChangesNothing(t *testing.T) {
	for want, content := range map[string]io.Reader{
		"expected hash": strings.NewReader("ne"),
		"link cut":      io.MultiReader(strings.NewReader("ne"), iotest.ErrReader(errors.New("link cut"))),
	} {
		dir := tree(t)
		before := describe(t, dir)
		_, err := new(Disk).Change(t.Context(), writing(dir+"/file", typeFile), content, io.Discard)
		if diff := cmp.Diff(before, describe(t, dir)); diff != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q (-before +after):\n%s", err, want, diff)
		}
	}
}

func TestAWriteClearsWhatAKilledExecutorStaged(t *testing.T) {
	dir := tree(t)
	litter := filepath.Join(dir, stagedName("file"))
	if err := os.WriteFile(litter, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Disk).Change(t.Context(), writing(dir+"/file", typeFile), strings.NewReader("new"), io.Discard); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Lstat(litter); err == nil {
		t.Error("the staged file is still there")
	}
}

func TestPathsResolveAsTheKernelWould(t *testing.T) {
	dir := tree(t)
	err := errors.Join(
		os.Symlink("../link", dir+"/directory/up"),
		os.Symlink(dir+"/directory", dir+"/absolute"),
		os.Symlink("missing/file", dir+"/dangling"),
		os.Symlink("loop", dir+"/loop"),
	)
	if err != nil {
		t.Fatal(err)
	}
	observe := func(name string) (*executorv1.PathState, error) {
		return new(Disk).Observer().Path(t.Context(), &executorv1.PathProbe{Path: dir + name, Follow: true})
	}
	for name, want := range map[string]string{"/absolute/up": "/file", "/absolute/a/b": "/directory/a/b", "/dangling": "/missing/file"} {
		if state, err := observe(name); state.GetPath() != dir+want {
			t.Errorf("%s resolves to %v, %v; want %s", name, state, err, want)
		}
	}
	if _, err := observe("/loop"); err == nil || !strings.Contains(err.Error(), "too many levels") {
		t.Errorf("a loop gives %v", err)
	}
}

func TestABackupIsTheOldInodeAndLeavesNothing(t *testing.T) {
	d, dir := new(Disk), tree(t)
	if err := os.Truncate(dir+"/file", 2*maxKept); err != nil {
		t.Fatal(err)
	}
	old, _ := os.Stat(dir + "/file")
	replace := func() *Backup {
		op := writing(dir+"/file", typeFile)
		backup, err := d.Backup(op, false)
		if err == nil {
			_, err = d.Change(t.Context(), op, strings.NewReader("new"), io.Discard)
		}
		if err != nil {
			t.Fatal(err)
		}
		return backup
	}
	err := replace().Restore(t.Context())
	if now, _ := os.Stat(dir + "/file"); err != nil || !os.SameFile(old, now) {
		t.Errorf("another file came back: %v", err)
	}
	kept := replace()
	kept.Discard()
	if _, err := os.Lstat(kept.spare.path); err == nil {
		t.Errorf("%s is left", kept.spare.path)
	}
}

func TestAnUndoRemovesTheParentsThatTheChangeMade(t *testing.T) {
	d, dir := new(Disk), tree(t)
	before := describe(t, dir)
	op := writing(dir+"/a/b/file", typeAbsent)
	backup, err := d.Backup(op, false)
	if err != nil {
		t.Fatal(err)
	}
	_, err = d.Change(t.Context(), op, strings.NewReader("new"), io.Discard)
	err = errors.Join(err, backup.Restore(t.Context()))
	if diff := cmp.Diff(before, describe(t, dir)); diff != "" || err != nil {
		t.Errorf("error %v (-before +after):\n%s", err, diff)
	}
}

func TestAChangeOfModeIsNotLedElsewhere(t *testing.T) {
	for name, divert := range map[string]func(inside, outside string) error{
		"by a hard link": func(inside, outside string) error {
			return errors.Join(os.Remove(inside+"/file"), os.Link(outside+"/file", inside+"/file"))
		},
		"by a symbolic link": func(inside, outside string) error {
			return errors.Join(os.RemoveAll(inside), os.Symlink(outside, inside))
		},
	} {
		var d Disk
		inside, outside := tree(t), tree(t)
		seen, err := d.Observer().Path(t.Context(), &executorv1.PathProbe{Path: inside + "/file"})
		if err := errors.Join(err, divert(inside, outside)); err != nil {
			t.Fatal(err)
		}
		op := &executorv1.ChangePath{
			Path: seen.GetPath(), Expect: &executorv1.Expectation{Type: typeFile, Inode: seen.GetInode()},
			Metadata: &executorv1.Metadata{Mode: new(uint32(0o666))},
		}
		_, err = d.Change(t.Context(), op, nil, nil)
		if info, _ := os.Stat(outside + "/file"); !errors.Is(err, errChanged) || info.Mode() != 0o640 {
			t.Errorf("%s: the error is %v, and the other file has the mode %v", name, err, info.Mode())
		}
	}
}
