package disk

import (
	"os"
	"path/filepath"
	"testing"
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
