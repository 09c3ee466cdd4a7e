package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write makes files under dir. Text that starts with "-> " makes a link.
func write(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	return dir
}

func contents(s *Snapshot) map[string]string {
	files := map[string]string{}
	for _, f := range s.Files() {
		files[f.Path] = string(must(fs.ReadFile(s, f.Path)))
	}
	return files
}

func TestAFolderGivesOnlyTheSitesOwnFiles(t *testing.T) {
	own := map[string]string{
		"data/common.yaml": "a", "modules.yaml": "b", "modules.lock": "c", "files/skel/.bashrc": "d", "files/skel-2": "",
		"modules/m/files/.vimrc": "e", "templates/t.j2": "f",
	}
	dir := write(t, write(t, t.TempDir(), own), map[string]string{
		".env": "key", "files/app/.env": "key", ".suil/store": "", "files/state/store": "", "README.md": "", "classifier/n.yaml": "",
		"data/.hidden.yaml": "", "data/a.yaml~": "", "data/#a.yaml#": "", "files/.#a": "-> user@host.1", "files/.a.swp": "",
		"modules/m/.git/config": "", "files/.DS_Store": "",
	})
	s := must(NewFolder(dir, filepath.Join(dir, "files/state")).Snapshot(t.Context()))
	if diff := cmp.Diff(own, contents(s)); diff != "" {
		t.Error(diff)
	}
	check(t, fstest.TestFS(s, "files/skel/.bashrc"))
	if s.ID() != must(FromMap(own)).ID() {
		t.Error("the id depends on more than the files")
	}
}

func TestLinksInsideTheSiteAreFollowed(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		"files/v1/a": "1", "files/v1/b": "-> a", "files/now": "-> v1", "data/c": "-> ../files/now/b",
	})
	want := map[string]string{"files/v1/a": "1", "files/v1/b": "1", "files/now/a": "1", "files/now/b": "1", "data/c": "1"}
	if diff := cmp.Diff(want, contents(must(NewFolder(dir, "").Snapshot(t.Context())))); diff != "" {
		t.Error(diff)
	}
}

func TestNoLinkLeadsOut(t *testing.T) {
	top := write(t, t.TempDir(), map[string]string{"outside": "private"})
	for i, target := range []string{"../../outside", filepath.Join(top, "outside"), "../.env", "..", "missing", "link", ".", "../files"} {
		dir := write(t, filepath.Join(top, string(rune('a'+i))), map[string]string{".env": "private", "files/link": "-> " + target})
		if _, err := NewFolder(dir, "").Snapshot(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "files/link: the link's target") {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func TestAPipeIsRefusedNotRead(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"files/a": ""})
	check(t, syscall.Mkfifo(filepath.Join(dir, "files/pipe"), 0o600))
	if _, err := NewFolder(dir, "").Snapshot(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "files/pipe: ") {
		t.Error(err)
	}
}

func TestASnapshotNeverShowsALaterEdit(t *testing.T) {
	big := strings.Repeat("x", maxHeldFile+1)
	dir := write(t, t.TempDir(), map[string]string{"data/small": "old", "files/big": big})
	folder := NewFolder(dir, "")
	before := must(folder.Snapshot(t.Context()))
	open := must(before.Open("files/big"))
	defer open.Close()

	edited := map[string]string{"data/small": "new", "files/big": big + "y"}
	write(t, dir, edited)
	if got := must(fs.ReadFile(before, "data/small")); string(got) != "old" {
		t.Errorf("the small file reads %q", got)
	}
	if _, err := open.Read(make([]byte, 1)); !errors.Is(err, errChanged) {
		t.Errorf("reading the big file: %v", err)
	}
	if must(folder.Snapshot(t.Context())).ID() != must(FromMap(edited)).ID() {
		t.Error("the next snapshot misses the edit")
	}
}

func TestABigFileCostsNoMemory(t *testing.T) {
	const size = 128 << 20
	dir := write(t, t.TempDir(), map[string]string{"files/big": ""})
	check(t, os.Truncate(filepath.Join(dir, "files/big"), size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := must(NewFolder(dir, "").Snapshot(t.Context()))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; s.Size() != size || used > size/16 {
		t.Errorf("%d bytes allocated for a site of %d", used, s.Size())
	}
}

func TestABigFileIsHashedOnlyWhenItChanges(t *testing.T) {
	big := strings.Repeat("x", maxHeldFile+1)
	dir, state, later := write(t, t.TempDir(), map[string]string{"files/big": big}), t.TempDir(), time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(later))
		sum := func() string { return must(NewFolder(dir, state).Snapshot(t.Context())).Files()[0].Sum }
		first := sum()
		// A sum that only the cache can have given shows that the file was not read.
		cache := string(must(os.ReadFile(filepath.Join(state, sumsFile))))
		write(t, state, map[string]string{sumsFile: strings.Replace(cache, first, "cached", 1)})
		if got := sum(); got != "cached" {
			t.Errorf("unchanged: %s", got)
		}
		write(t, dir, map[string]string{"files/big": big + "y"})
		if got := sum(); got != heldBlob([]byte(big+"y")).sum {
			t.Errorf("changed: %s", got)
		}
	})
}

func TestASiteAtAGitRef(t *testing.T) {
	repo := t.TempDir()
	dir := filepath.Join(repo, "ops", "site")
	git := func(dir string, args ...string) string {
		args = append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}, args...)
		return strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "git", args...).Output())))
	}
	commitAll := func(dir string) {
		git(dir, "init")
		git(dir, "add", "-f", ".")
		git(dir, "commit", "-m", "first")
	}
	write(t, repo, map[string]string{"data/elsewhere.yaml": ""})
	write(t, dir, map[string]string{
		"data/é x.yaml": "1", "data/link.yaml": "-> é x.yaml", "files/big": strings.Repeat("x", maxHeldFile+1), ".env": "key",
		"modules/submodule/module.yaml": "2",
	})
	commitAll(filepath.Join(dir, "modules/submodule"))
	commitAll(repo)
	write(t, dir, map[string]string{"data/a.yaml~": ""})

	clean := must(NewFolder(dir, "").Snapshot(t.Context()))
	want := contents(clean)
	write(t, dir, map[string]string{"data/new.yaml": ""})
	old := must(FromGit(t.Context(), dir, "HEAD"))
	if !cmp.Equal(want, contents(old)) || old.ID() != clean.ID() {
		t.Errorf("the commit has %v, the folder had %v", old.Files(), clean.Files())
	}
	if head := git(repo, "rev-parse", "HEAD"); old.Commit() != head || clean.Commit() != head {
		t.Errorf("commits %q and %q, want %q", old.Commit(), clean.Commit(), head)
	}
	if got := must(NewFolder(dir, "").Snapshot(t.Context())).Commit(); got != "" {
		t.Errorf("a folder with changes claims commit %s", got)
	}
	for _, ref := range []string{"nowhere", "--all"} {
		if _, err := FromGit(t.Context(), dir, ref); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func upload(t *testing.T, chunks ...string) (*Snapshot, error) {
	t.Helper()
	u := must(NewUpload(t.TempDir()))
	t.Cleanup(func() { u.Close() })
	for _, name := range chunks {
		if err := u.Write(name, []byte(name[len(name)/2:])); err != nil {
			return nil, err
		}
	}
	return u.Snapshot("")
}

func TestUploadJoinsChunks(t *testing.T) {
	s := must(upload(t, "files/a", "files/a", "data/b", "classifier/n.yaml"))
	want := map[string]string{"files/a": "es/aes/a", "data/b": "a/b", "classifier/n.yaml": "er/n.yaml"}
	if diff := cmp.Diff(want, contents(s)); diff != "" || s.ID() != must(FromMap(want)).ID() {
		t.Errorf("id %s, contents: %s", s.ID(), diff)
	}
}

func TestUploadRefusesWhatIsNotASite(t *testing.T) {
	for _, chunks := range [][]string{
		{""}, {"../x"}, {"/data/x"}, {"data/../../x"}, {"data//x"}, {"data"}, {".env"}, {"files/.env"}, {"other/x"}, {"modules.yaml/x"},
		{"files/a\nb"}, {"files/\xff"}, {"files/" + strings.Repeat("x", maxPath)},
		{"files/a", "files/b", "files/a"}, {"files/a", "files/a-b", "files/a/b"},
	} {
		if _, err := upload(t, chunks...); !errors.Is(err, ErrInvalid) {
			t.Errorf("%.40q: %v", chunks, err)
		}
	}
	if _, err := New([]File{{Path: "files/a", Size: maxSize + 1}}, "", nil); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge file: %v", err)
	}
}
