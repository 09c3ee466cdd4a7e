package copies_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/cli/internal/copies"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func TestNothingIsWrittenOutsideTheNodesFolder(t *testing.T) {
	top := t.TempDir()
	dir, outside := filepath.Join(top, "dir"), filepath.Join(top, "outside")
	err := errors.Join(
		os.MkdirAll(dir+"/n", 0o700), os.Mkdir(outside, 0o700),
		os.Symlink(outside, dir+"/linked"), os.Symlink(outside, dir+"/n/absolute"), os.Symlink("../../outside", dir+"/n/relative"),
		os.Symlink(outside+"/f", dir+"/n/last"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"..", "/outside/f"}, {"../outside", "/f"}, {outside, "/f"}, {".", "/f"}, {"", "/f"}, {"linked", "/f"},
		{"n", "/../../outside/f"}, {"n", "/absolute/f"}, {"n", "/relative/f"}, {"n", "/"},
	} {
		if file, err := copies.Write(dir, c[0], c[1], text("x")); err == nil {
			t.Errorf("node %q and path %q wrote %s", c[0], c[1], file)
		}
	}
	if _, err := copies.Write(dir, "n", "/last", text("x")); err != nil { // The copy takes the link's place.
		t.Error(err)
	}
	if found, err := os.ReadDir(outside); err != nil || len(found) > 0 {
		t.Errorf("outside is %v, %v", found, err)
	}
}

func TestACopyThatFailsLeavesTheEarlierOne(t *testing.T) {
	dir := t.TempDir()
	file, err := copies.Write(dir, "n", "/etc/f", text("whole"))
	if err != nil {
		t.Fatal(err)
	}
	_, err = copies.Write(dir, "n", "/etc/f", func(w io.Writer) error { return errors.Join(text("half")(w), io.ErrUnexpectedEOF) })
	content, _ := os.ReadFile(file)
	if left, _ := os.ReadDir(filepath.Dir(file)); err == nil || string(content) != "whole" || len(left) != 1 {
		t.Errorf("after %v, the file holds %q, among %v", err, content, left)
	}
}
