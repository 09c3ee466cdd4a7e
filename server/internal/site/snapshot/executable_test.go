package snapshot

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlySourceFilesKeepTheirExecutableBit(t *testing.T) {
	dir, upload := t.TempDir(), must(NewUpload(t.TempDir()))
	defer upload.Close()
	for name, mode := range map[string]fs.FileMode{"files/run": 0o755, "files/text": 0o644, "modules/m/files/run": 0o700, "modules/m/main.star": 0o755} {
		onDisk := filepath.Join(dir, name)
		for _, err := range []error{os.MkdirAll(filepath.Dir(onDisk), 0o755), os.WriteFile(onDisk, []byte(name), mode), upload.Write(name, []byte(name))} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if mode != 0o644 {
			upload.MarkExecutable()
		}
	}
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm site")
	commit.Dir = dir
	if out, err := commit.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	folder := NewFolder(dir, "")
	first := must(folder.Snapshot(t.Context()))
	for origin, s := range map[string]*Snapshot{"folder": first, "commit": must(FromGit(t.Context(), dir, "HEAD")), "push": must(upload.Snapshot(""))} {
		var executable []string
		for _, f := range s.Files() {
			if must(s.Stat(f.Path)).Mode()&0o100 != 0 {
				executable = append(executable, f.Path)
			}
		}
		if !slices.Equal(executable, []string{"files/run", "modules/m/files/run"}) || s.ID() != first.ID() {
			t.Errorf("the %s has the executable files %v, and the id %s in place of %s", origin, executable, s.ID(), first.ID())
		}
	}

	if err := os.Chmod(filepath.Join(dir, "files/run"), 0o644); err != nil {
		t.Fatal(err)
	}
	if must(folder.Snapshot(t.Context())).ID() == first.ID() {
		t.Error("a change of the bit leaves the id as it was")
	}
}
