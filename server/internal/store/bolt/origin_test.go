package bolt

import (
	"os"
	"testing"
	"time"

	"github.com/google/uuid"

	"suil.dev/suil/server/internal/store"
)

func TestOnlyACopyCountsAsRestored(t *testing.T) {
	rename := func(t *testing.T, path string) string {
		t.Helper()
		must(t, os.Rename(path, path+".moved"))
		return path + ".moved"
	}
	duplicate := func(t *testing.T, path string) string {
		t.Helper()
		if birth(path) == "" {
			t.Skip("the file system does not record when a file is created")
		}
		time.Sleep(20 * time.Millisecond) // The clock of file times is coarse.
		data, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path+".copy", data, 0o600))
		return path + ".copy"
	}
	mark := func(t *testing.T, path string) string {
		t.Helper()
		must(t, MarkCopy(path))
		return path
	}
	compact := func(t *testing.T, path string) string {
		t.Helper()
		_, err := Compact(path)
		must(t, err)
		return path
	}
	type steps []func(*testing.T, string) string
	for name, c := range map[string]struct {
		steps    steps
		restored bool
	}{
		"reopened":             {nil, false},
		"renamed":              {steps{rename}, false},
		"compacted":            {steps{compact}, false},
		"copied":               {steps{duplicate}, true},
		"marked":               {steps{mark}, true},
		"copied and compacted": {steps{duplicate, compact}, true},
		"compacted and copied": {steps{compact, duplicate}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := filledStore(t)
			must(t, s.Close())
			path := s.path
			for _, step := range c.steps {
				path = step(t, path)
			}
			s, err := Open(path, uuid.Nil)
			must(t, err)
			defer s.Close()
			calendar, err := store.Optional(store.Get(t.Context(), s, store.Reader.Calendar))
			if err != nil || calendar.GetRestored() != c.restored {
				t.Errorf("got %v, %v", calendar, err)
			}
		})
	}
}
