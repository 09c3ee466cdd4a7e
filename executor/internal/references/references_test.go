package references

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestLinksAndMentionsAreFoundWhereverTheyLead(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(err,
		os.MkdirAll(at("root/sub"), 0o755), os.Mkdir(at("far"), 0o755),
		os.WriteFile(at("root/sub/conf"), []byte("Include /srv/a.d/*.conf\r\nKeys=/opt/keys/%u:/srv/b /usr/c\n/srv/"), 0o644),
		os.WriteFile(at("far/conf"), []byte("\x00\xff/opt/far"), 0o644),
		os.Symlink("../far", at("root/folder")),
		os.Symlink("folder/not/yet", at("root/dangling")),
		os.Symlink("loop", at("root/loop")),
		os.Symlink(at("root"), at("far/back")),
	); err != nil {
		t.Fatal(err)
	}
	state, err := Observe(t.Context(), &executorv1.ReferencesProbe{Roots: []string{at("root"), at("missing")}, Prefixes: []string{"/srv/", "/opt/"}})
	want := []string{"/opt/far", "/opt/keys/", "/srv/", "/srv/a.d/", "/srv/b", at("far"), at("far/not/yet"), at("root"), at("root/loop")}
	if slices.Sort(want); err != nil || !slices.Equal(state.GetPaths(), want) {
		t.Errorf("got %q, %v, want %q", state.GetPaths(), err, want)
	}
}

func TestAUsersHomeCountsAndAnUnknownUserDoesNot(t *testing.T) {
	root, err := user.LookupId("0")
	if err != nil {
		t.Fatal(err)
	}
	state, err := Observe(t.Context(), &executorv1.ReferencesProbe{Users: []string{"no-such-user", root.Username}, InHome: []string{"some/keys"}})
	if paths := state.GetPaths(); err != nil || len(paths) != 2 || !slices.Contains(paths, resolve(root.HomeDir)+"/some/keys") {
		t.Errorf("got %q, %v, want root's shell and keys", paths, err)
	}
}

func TestASearchThatWouldBeLongIsAnError(t *testing.T) {
	large := filepath.Join(t.TempDir(), "large")
	if err := errors.Join(os.WriteFile(large, nil, 0o644), os.Truncate(large, maxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Observe(t.Context(), &executorv1.ReferencesProbe{Roots: []string{large}}); !errors.Is(err, errTooMuch) {
		t.Errorf("got %v, want %v", err, errTooMuch)
	}
}
