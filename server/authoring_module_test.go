package server_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
)

func TestANewModulePassesItsOwnTests(t *testing.T) {
	site := t.TempDir()
	if created, err := server.NewModule(site, "my-app"); err != nil || len(created) != 5 {
		t.Fatalf("got %v, %v", created, err)
	}
	results, err := server.TestModules(t.Context(), site, nil)
	if err != nil || len(results) != 3 {
		t.Fatalf("got %v, %v", results, err)
	}
	for _, r := range results {
		if r.Failures != nil {
			t.Errorf("%s: %s", r.Name, r.Failures)
		}
	}
	for name, want := range map[string]string{"my-app": "already exists", "../up": "cannot name a module", "vars": "reserved"} {
		if _, err := server.NewModule(site, name); err == nil || !strings.Contains(fault.Text(err), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

// upstream is a Git repository with a module in its folder app, and a site that wants it.
type upstream struct {
	t         *testing.T
	dir, site string
}

func newUpstream(t *testing.T, ref string) upstream {
	t.Helper()
	u := upstream{t, t.TempDir(), t.TempDir()}
	u.git("init", "--initial-branch=main")
	u.write(u.site, "modules.yaml", "modules:\n  app: {git: "+u.dir+", ref: "+ref+", path: app}")
	return u
}

func (u upstream) git(args ...string) string {
	u.t.Helper()
	cmd := exec.Command("git", append([]string{"-C", u.dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %s: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (u upstream) write(dir, name, content string) {
	u.t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		u.t.Fatal(err)
	}
}

func (u upstream) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.site, name)) // a missing file reads as empty
	return string(content)
}

func (u upstream) release(version string) (commit string) {
	u.write(u.dir, "app/module.yaml", "description: "+version)
	u.git("add", ".")
	u.git("commit", "-m", version)
	return u.git("rev-parse", "HEAD")
}

func (u upstream) wantInstall(update bool, commit, version string, changed bool) {
	u.t.Helper()
	got, err := server.InstallModules(u.t.Context(), u.site, update)
	if want := (server.InstalledModule{Name: "app", URL: u.dir, Commit: commit, Changed: changed}); err != nil || len(got) != 1 || got[0] != want {
		u.t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	if _, err := server.TestModules(u.t.Context(), u.site, nil); err != nil || u.read("modules/app/module.yaml") != "description: "+version {
		u.t.Fatalf("the site has %q: %v", u.read("modules/app/module.yaml"), err)
	}
}

func (u upstream) wantRefusal(update bool, want string) {
	u.t.Helper()
	if _, err := server.InstallModules(u.t.Context(), u.site, update); err == nil || !strings.Contains(fault.Text(err), want) {
		u.t.Errorf("got %v, want %q", err, want)
	}
}

func (u upstream) wantUnusable(want string) {
	u.t.Helper()
	if _, err := server.TestModules(u.t.Context(), u.site, nil); err == nil || !strings.Contains(fault.Text(err), want) {
		u.t.Errorf("got %v, want %q", err, want)
	}
}

func TestAModuleFromGitStaysAtItsPinUntilUpdated(t *testing.T) {
	u := newUpstream(t, "main")
	first := u.release("one")
	u.wantUnusable("modules.yaml:2:3: app is not installed")
	u.wantInstall(false, first, "one", true)
	oldLock := u.read("modules.lock")

	second := u.release("two")
	u.wantInstall(false, first, "one", false)
	if err := os.RemoveAll(filepath.Join(u.site, "modules")); err != nil {
		t.Fatal(err)
	}
	u.wantInstall(false, first, "one", true)
	u.wantInstall(true, second, "two", true)
	u.wantInstall(true, second, "two", false)

	u.write(u.site, "modules.lock", oldLock) // as a checkout of an older commit would
	u.wantUnusable("differs from what modules.lock pins")
	u.wantInstall(false, first, "one", true)
}

func TestInstallingNeverOverwritesTheUsersFiles(t *testing.T) {
	u := newUpstream(t, "main")
	u.wantRefusal(false, `the repository has no "main"`)
	u.wantInstall(false, u.release("one"), "one", true)

	u.write(u.site, "modules/app/module.yaml", "description: mine")
	u.wantUnusable("differs from what modules.lock pins")
	u.wantRefusal(true, "differs from what modules.lock pins")
	u.write(u.site, "modules.lock", "")
	u.wantRefusal(false, "modules/app is the site's own")
	if got := u.read("modules/app/module.yaml"); got != "description: mine" {
		t.Errorf("the module now has %q", got)
	}
}

func TestARefusedModuleLeavesNothingInTheSite(t *testing.T) {
	u := newUpstream(t, "HEAD")
	u.release("[")
	u.wantRefusal(false, "what was fetched is not a module")
	if err := os.Symlink("../..", filepath.Join(u.dir, "app/link")); err != nil {
		t.Fatal(err)
	}
	u.release("one")
	u.wantRefusal(false, "not inside the module")
	if entries, err := os.ReadDir(u.site); len(entries) != 1 || err != nil {
		t.Errorf("the site now has %v, %v", entries, err)
	}
}

func TestAModuleFromGitMayHaveLinksThatStayInside(t *testing.T) {
	u := newUpstream(t, "main")
	link := func(name, target string) {
		if err := os.Symlink(target, filepath.Join(u.dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	u.write(u.dir, "app/files/a", "text")
	link("app/files/b", "a")
	u.wantInstall(false, u.release("one"), "one", true)
	if got := u.read("modules/app/files/b"); got != "text" {
		t.Errorf("the link gives %q", got)
	}

	u.write(u.dir, "outside", "text")
	link("app/files/c", "../../outside")
	u.release("two")
	u.wantRefusal(true, `the link "files/c" leads to "../../outside", which is not inside the module`)
}
