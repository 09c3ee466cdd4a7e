package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

// gitSetup gives a script a Git that none of the user's settings reach.
const gitSetup = `export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
	GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@localhost GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@localhost
`

// shellIn runs a script in a folder of this machine, with the checkout as $ROOT, and returns its trimmed output.
func shellIn(t *testing.T, dir, script string) string {
	t.Helper()
	root, err := testbin.Root()
	if err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", gitSetup+script)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "ROOT="+root), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func TestTheVersionFollowsHistory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, step := range []struct{ script, want string }{
		{`echo a >file`, "0.0.0"},
		{`git init -q`, "0.0.0"},
		{`git add file; git commit -qm first; git tag nightly`, "0.0.0+1.gHEAD"},
		{`git tag v1.0.0-rc.1`, "1.0.0-rc.1"},
		{`git commit -qm second --allow-empty`, "1.0.0-rc.1+1.gHEAD"},
		{`git tag -am release v1.0.0`, "1.0.0"},
		{`echo b >file`, "1.0.0+0.gHEAD.dirty"},
		{`mkdir unpacked; cd unpacked`, "0.0.0"},
	} {
		got := shellIn(t, dir, step.script+`; "$ROOT/packaging/version.sh"`)
		want := strings.Replace(step.want, "HEAD", shellIn(t, dir, "git rev-parse --short=7 HEAD || true"), 1)
		if got != want {
			t.Errorf("after %s: got %s, want %s", step.script, got, want)
		}
	}
}

func TestWhatACloneBuildsWorksWithoutIt(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("a release is not built with -short")
	}
	testbin.Program(t, testbin.Suilctl) // So that a change to the sources repeats this test.
	dir := t.TempDir()
	// The origin holds the files as they are now, committed or not. The second packing stands for a later release.
	shellIn(t, dir, `
		git init -q --bare origin
		origin() { git --git-dir=origin --work-tree="$ROOT" "$@"; }
		origin add --all; origin commit -qm all; origin tag v1.0.0-rc.1
		git clone -q "file://$PWD/origin" clone
		top=$PWD arch=$(go env GOARCH) tools=$ROOT/.cache/tools
		cd clone
		make install dist PREFIX="$top/a prefix" TOOLS="$tools" PLATFORMS=linux/$arch FORMATS=deb
		(cd dist && sha256sum --check SHA256SUMS)
		mv dist ../candidate
		PATH=$tools:$PATH GOOS=linux GOARCH=$arch VERSION=1.0.0 MAINTAINER=Suil packaging/pack.sh bin deb
		mv dist ../release
		cd ..
		rm -rf clone origin`)

	prefix := filepath.Join(dir, "a prefix")
	t.Run("on lab hosts", func(t *testing.T) {
		l := lab.Start(t, 2)
		t.Run("installed by make", func(t *testing.T) { checkInstalledOnHost(t, l, prefix) })
		t.Run("as packages", func(t *testing.T) {
			checkPackages(t, l, filepath.Join(dir, "candidate"), filepath.Join(dir, "release"))
		})
	})
	t.Run("on loopback, and uninstalled", func(t *testing.T) { checkInstalled(t, prefix) })
}

func checkInstalledOnHost(t *testing.T, l *lab.Lab, prefix string) {
	t.Helper()
	apply := l.Command("sh", "-ec", `
		suilctl init site
		rm site/data/nodes/local.yaml
		echo '{modules: [accounts], accounts: {users: [{name: cloned, uid: 1900}]}, deployment: {ssh_user: admin}}' >site/data/nodes/h2.yaml
		suilctl apply --yes --site site`)
	apply.Dir = t.TempDir()
	apply.Env = []string{"HOME=" + apply.Dir, "PATH=" + prefix + "/bin:" + os.Getenv("PATH"), "SUIL_SSH_CONFIG=" + l.SSHConfig}
	if out, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wantOutput(t, l.Hosts[1], "id -u cloned", "1900")
	l.Hosts[1].AssertNoTrace(t)
}

func checkInstalled(t *testing.T, prefix string) {
	t.Helper()
	home := t.TempDir()
	key, err := loopback.NewKey(filepath.Join(home, "key"))
	if err != nil {
		t.Fatal(err)
	}
	node, err := loopback.Start(home, key)
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()

	got := shellIn(t, home, fmt.Sprintf(`
		installed() { env -i HOME="$PWD" PATH="%s/bin:$PATH" SUIL_SSH_CONFIG=none "$@"; }
		installed suilctl init site >&2
		rm site/data/nodes/local.yaml
		cat >site/data/nodes/far.yaml <<-EOF
			modules: [files]
			files: {files: {"$PWD/motd": {content: hello}}}
			deployment: {ssh_host: 127.0.0.1, ssh_port: %d, ssh_host_key: %q, ssh_key: "$PWD/key", sudo: no}
		EOF
		installed suilctl apply --yes --site site >&2
		{ installed suilctl version; installed suild version; } | cut -d' ' -f1,2
		cat motd`, prefix, node.Port, node.HostKey))
	if want := "suilctl 1.0.0-rc.1\nsuild 1.0.0-rc.1\nhello"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	left := shellIn(t, prefix, `touch bin/other; make -C "$ROOT" uninstall DESTDIR="$PWD" PREFIX= >&2; find . -type f`)
	if left != "./bin/other" {
		t.Errorf("make uninstall left\n%s", left)
	}
}
