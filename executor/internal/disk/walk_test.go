package disk

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestAWalkStaysInBoundsThroughALink(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("remote/ann", filepath.Join(dir, "home")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"home/keys": false, "other/keys": true} {
		w := &walker{allowed: func(p string) bool { return filepath.Base(p) != "remote" }}
		p, err := w.locate(filepath.Join(dir, name), 0)
		if (err == nil) != want {
			t.Errorf("%s: %v, want success to be %v", name, err, want)
		}
		if err == nil {
			p.close()
		}
	}
}

func TestAnObservationSaysWhereAPathLeads(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(dir+"/usr/bin", 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"bin": "usr/bin", "usr/bin/vi": "../../alt", "alt": dir + "/bin/vim", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	observe := func(name, target string) *executorv1.PathState {
		t.Helper()
		state, err := new(Disk).Observer().Path(t.Context(), &executorv1.PathProbe{Path: dir + name, WantedTarget: target})
		if err != nil {
			t.Fatal(err)
		}
		return state
	}

	if got := observe("/bin/new/file", ""); got.GetPath() != dir+"/usr/bin/new/file" || !slices.Equal(got.GetVia(), []string{dir + "/bin"}) {
		t.Errorf("a missing path: %v", got)
	}
	if got := observe("/bin/vi", ""); got.GetPath() != dir+"/usr/bin/vi" || got.GetFinalTarget() != dir+"/usr/bin/vim" {
		t.Errorf("a chain of links: %v", got)
	}
	if got := observe("/loop", ""); got.GetFinalTarget() != "" {
		t.Errorf("a loop: %v", got)
	}
	if got := observe("/bin/edit", "vi"); got.GetWantedTargetLoops() {
		t.Errorf("a new link: %v", got)
	}
	for _, target := range []string{"vim", "vi", "vim/below", "../bin/vim", dir + "/usr/bin/vim"} {
		if got := observe("/bin/vim", target); !got.GetWantedTargetLoops() {
			t.Errorf("a link to %s does not lead back to itself: %v", target, got)
		}
	}
}

func TestAFileTooLargeToSendIsNotRead(t *testing.T) {
	name := filepath.Join(t.TempDir(), "large")
	if err := os.WriteFile(name, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	state, err := new(Disk).Observer().Path(t.Context(), &executorv1.PathProbe{Path: name, ContentLimit: 4})
	if err != nil || state.GetHasContent() || state.GetSha256() != "" || state.GetSize() != 5 {
		t.Errorf("got %v, %v: want only the size", state, err)
	}
}
