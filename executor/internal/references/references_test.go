package references

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// searchTree makes files, and links if the content starts with "->", and returns what the search of etc/* finds under srv. @ is the tree's top.
func searchTree(t *testing.T, files map[string]string) ([]string, error) {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		name, content = filepath.Join(top, name), strings.ReplaceAll(content, "@/", top+"/")
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			err = errors.Join(err, os.Symlink(target, name))
		} else {
			err = errors.Join(err, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	state, err := Observe(t.Context(), &executorv1.ReferencesProbe{
		Users: []string{"ada-unknown"}, Roots: []string{top + "/etc/*"}, Wanted: []string{top + "/srv/"}, Opaque: []string{top + "/usr/"},
	})
	var found []string
	for _, name := range state.GetPaths() {
		found = append(found, strings.ReplaceAll(strings.TrimPrefix(name, top+"/"), top, "@"))
	}
	return found, err
}

func TestEachWayToAPathIsFollowed(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]map[string]string{
		"srv/plain, srv/plain:/usr/bin":  {"etc/a": "Keys=@/srv/plain:/usr/bin\r\n"},
		"srv/cleaned":                    {"etc/a": `Keys "@/srv//./cleaned"`},
		"srv/optional":                   {"etc/a": "EnvironmentFile=-@/srv/optional"},
		"srv/option":                     {"etc/a": "sshd -f@/srv/option"},
		"srv/glob.d":                     {"etc/a": "Include @/srv/glob.d/*.conf"},
		"srv/variable":                   {"etc/a": "cat @/srv/variable/${USER}.pub"},
		"srv/dangling/link":              {"etc/a": "->../srv/dangling/link"},
		"srv/nested, srv/nested @/etc/a": {"etc/a": "Include @/other/b", "other/b": "#include @/other/c", "other/c": "@/srv/nested @/etc/a"},
		"srv/by-user":                    {"etc/a": "Keys @/keys/%u", "keys/ada-unknown": "->@/srv/by-user", "keys/bob": "->@/srv/bobs"},
		"srv/in-folder":                  {"etc/a": "@includedir @/rules", "rules/one": "->../srv/in-folder"},
		"srv/quoted":                     {"etc/a": `[ -t 0 ] || . "@/my app"/env; true`, "my app/env": "@/srv/quoted"},
		"srv/escaped":                    {"etc/a": `. @/a\ \(1\)/env x`, "a (1)/env": "@/srv/escaped"},
		"srv/punctuated":                 {"etc/a": `cat @/a=b,c:d~ x`, "a=b,c:d~": "@/srv/punctuated"},
		"srv/to-the-end":                 {"etc/a": "EnvironmentFile=-@/my app/env", "my app/env": "@/srv/to-the-end"},
		"srv/beside, srv/beside/b":       {"etc/a": "Include @/srv/beside/b", "srv/beside/b": "include c"},
		"": {
			"etc/comment": " # See @/srv/comment", "etc/binary": "\x00@/srv/binary", "etc/loop": "->loop",
			"etc/program": "exec @/usr/program", "usr/program": "@/srv/packaged",
		},
	} {
		if got, err := searchTree(t, files); err != nil || strings.Join(got, ", ") != want {
			t.Errorf("%q leads to %q, %v, want %s", files, got, err, want)
		}
	}
}

func TestAUsersHomeCounts(t *testing.T) {
	t.Parallel()
	root, err := user.LookupId("0")
	if err != nil {
		t.Fatal(err)
	}
	state, err := Observe(t.Context(), &executorv1.ReferencesProbe{Users: []string{root.Username}, InHome: []string{"some/keys"}, Wanted: []string{root.HomeDir}})
	if want := []string{root.HomeDir, root.HomeDir + "/some/keys"}; err != nil || !slices.Equal(state.GetPaths(), want) {
		t.Errorf("got %q, %v, want %q", state.GetPaths(), err, want)
	}
}

func TestASearchThatWouldBeLongIsAnError(t *testing.T) {
	t.Parallel()
	if _, err := searchTree(t, map[string]string{"etc/a": strings.Repeat(strings.Repeat("x", 1<<10)+"\n", maxBytes>>10+1)}); !errors.Is(err, errTooMuch) {
		t.Errorf("got %v, want %v", err, errTooMuch)
	}
}

func TestASearchGivesUpAtAFileSystemThatIsNotLocal(t *testing.T) {
	t.Parallel()
	probe := &executorv1.ReferencesProbe{Roots: []string{"/proc/version"}}
	if _, err := Observe(t.Context(), probe); !errors.Is(err, errRemote) {
		t.Errorf("got %v, want %v", err, errRemote)
	}
	probe.Opaque = []string{"/proc/"}
	if _, err := Observe(t.Context(), probe); err != nil {
		t.Errorf("got %v for a path whose text does not count", err)
	}
}
