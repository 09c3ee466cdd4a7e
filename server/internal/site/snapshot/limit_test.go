package snapshot

import (
	"errors"
	"os"
	"testing"
)

func TestASiteIsTooLargeByItsSizesAlone(t *testing.T) {
	for name, second := range map[string]func(path string) error{
		"two files":         func(path string) error { return errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 9<<30)) },
		"a file and a link": func(path string) error { return os.Symlink("a", path) },
	} {
		dir := t.TempDir()
		first := dir + "/files/a"
		if err := errors.Join(os.Mkdir(dir+"/files", 0o700), os.WriteFile(first, nil, 0o600), os.Truncate(first, 9<<30), second(dir+"/files/b")); err != nil {
			t.Fatal(err)
		}
		if _, err := NewFolder(dir, "").Snapshot(t.Context()); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
