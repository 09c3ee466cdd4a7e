package server_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/server"
)

func (u upstream) want(source string) {
	u.write(u.site, "modules.yaml", "modules:\n  app: {"+source+"}")
}

// lock pins a commit with these files: names and contents in turn, in the order of the names.
func (u upstream) lock(commit string, files ...string) {
	sum := sha256.New()
	for i := 0; i < len(files); i += 2 {
		fmt.Fprintf(sum, "%x %q\n", sha256.Sum256([]byte(files[i+1])), files[i])
	}
	u.write(u.site, "modules.lock", fmt.Sprintf("modules:\n  app: {git: %s, ref: main, path: app, commit: %q, sum: 'sha256:%x'}", u.dir, commit, sum.Sum(nil)))
}

func (u upstream) wantFile(name, want string) {
	u.t.Helper()
	if got := u.read("modules/app/" + name); got != want {
		u.t.Errorf("%s has %q, want %q", name, got, want)
	}
}

func (u upstream) uninstall() {
	u.t.Helper()
	if err := os.RemoveAll(filepath.Join(u.site, "modules")); err != nil {
		u.t.Fatal(err)
	}
}

func TestAModuleGetsItsCommitsBytesUnlessTheLockPinsConvertedOnes(t *testing.T) {
	u := newUpstream(t, "main")
	u.write(u.dir, "app/.gitattributes", "a eol=crlf\nb ident\ndropped export-ignore\n")
	u.write(u.dir, "app/files/a", "text\n")
	u.write(u.dir, "app/files/dropped/c", "text")
	commit := u.release("one")
	u.lock(commit, "files/a", "other", "module.yaml", "description: one")
	u.wantRefusal(false, "does not have the files that modules.lock pins")
	u.lock(commit, "files/a", "text\r\n", "module.yaml", "description: one")
	u.wantInstall(false, commit, "one", true)
	u.wantFile("files/a", "text\r\n")

	u.write(u.dir, "app/files/b", "$Id$")
	u.wantInstall(true, u.release("two"), "two", true)
	u.wantFile("files/a", "text\n")
	u.wantFile("files/b", "$Id$")
	u.wantFile("files/dropped/c", "text")
}

func TestASubmoduleIsRefusedByNameUnlessTheLockPinsItEmpty(t *testing.T) {
	u := newUpstream(t, "main")
	first := u.release("one")
	addSubmodule := func(name string) string {
		u.git("update-index", "--add", "--cacheinfo", "160000,"+first+","+name)
		u.git("commit", "-m", name)
		return u.git("rev-parse", "HEAD")
	}
	addSubmodule("apple")
	u.wantInstall(false, addSubmodule("app/.ci"), "one", true)
	commit := addSubmodule("app/files/lib")
	u.wantRefusal(true, `"app/files/lib" is a Git submodule`)
	u.uninstall()
	u.lock(commit, "module.yaml", "description: one")
	u.wantInstall(false, commit, "one", true)

	u.want("git: " + u.dir + ", path: apple/core")
	u.wantRefusal(false, `the path "apple/core" is in the Git submodule "apple"`)
}

func TestARefNeedNotBeABranchOrATag(t *testing.T) {
	u := newUpstream(t, "main")
	first, proposed := u.release("one"), u.release("two")
	u.git("update-ref", "refs/pull/1/head", proposed)
	u.git("reset", "--hard", first)
	for _, ref := range []string{"refs/pull/1/head", "pull/1/head"} {
		u.want("git: 'file://" + u.dir + "', path: app, ref: " + ref) // A plain path would copy every object.
		for range 2 {                                                 // by the ref, then by the locked commit
			u.uninstall()
			if got, err := server.InstallModules(t.Context(), u.site, false); err != nil || got[0].Commit != proposed {
				t.Fatalf("%s: got %v, %v", ref, got, err)
			}
		}
	}
}

func TestACommittedModuleSurvivesACheckoutThatConvertsLineEndings(t *testing.T) {
	u := newUpstream(t, "main")
	u.write(u.dir, "app/.gitattributes", "a eol=crlf\n")
	u.write(u.dir, "app/files/a", "text\n")
	commit := u.release("one")
	u.wantInstall(false, commit, "one", true)
	site := upstream{t: t, dir: u.site}
	site.git("init")
	site.git("add", ".")
	site.git("commit", "-m", "site")
	u.site = t.TempDir()
	site.git("clone", "-c", "core.autocrlf=true", ".", u.site)
	u.wantInstall(false, commit, "one", false)

	u.write(u.site, "modules/app/files/a", "text\r\n")
	u.wantUnusable("modules/app/files/a has CRLF line endings")
	u.wantRefusal(false, "core.autocrlf")
}
