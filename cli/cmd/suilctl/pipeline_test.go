package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"suil.dev/suil/internal/testkit/guide"
	"suil.dev/suil/internal/testkit/loopback"
)

// pipelineSetup leaves what the guide assumes: a server whose nodes run the main branch, and a
// checkout of a branch that changes them.
const pipelineSetup = `set -e
suild --state server --credentials keys --policy policy.yaml --listen 127.0.0.1:0 >suild.log 2>&1 &
server=$!
trap 'kill $server; wait $server' EXIT
until grep -q address= suild.log; do kill -0 $server; sleep 0.05; done
export SUIL_SERVER=$(sed -n 's/.* address=\([^ ]*\).*/\1/p' suild.log | head -1) SUIL_CA=$PWD/server/ca.pem SUIL_TOKEN=$(cat server/admin.token)
cd site
git init -q
git add .
git commit -qm 'Open the shop'
git update-ref refs/remotes/origin/main HEAD
suilctl push
suilctl apply --yes --override-policy 'the first apply'
echo 'vars: {motd: Welcome to the new shop.}' >data/roles/shop.yaml
echo 'modules: [motd]' >>data/roles/shop.yaml
git commit -qam 'Greet'
`

func TestThePipelineGuideWorks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name, format string, args ...any) {
		t.Helper()
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, format, args...), 0o600))
	}
	page, err := os.ReadFile("../../../docs/guides/pipeline.md")
	check(err)
	write("policy.yaml", "%s", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1])
	check(os.Mkdir(filepath.Join(dir, "keys"), 0o700))
	key, err := loopback.NewKey(filepath.Join(dir, "keys", "key"))
	check(err)
	write("site/data/common.yaml", "deployment: {ssh_host: 127.0.0.1, ssh_user: tester, ssh_key: %s/keys/key, sudo: no}\n", dir)
	write("site/data/roles/shop.yaml", "modules: [motd]\nvars: {motd: Welcome.}\n")
	write("site/modules/motd/module.yaml", "description: Greets.\n")
	write("site/modules/motd/main.star", "def resources(config, node):\n    file(node.vars[\"home\"] + \"/motd\", content = node.vars[\"motd\"] + \"\\n\")\n")
	homes := map[string]string{}
	for name, env := range map[string]string{"stage1": "staging", "prod1": "prod"} {
		homes[name] = t.TempDir()
		node, err := loopback.Start(homes[name], key)
		check(err)
		defer node.Close()
		write("site/data/nodes/"+name+".yaml", "role: shop\nlabels: {env: %s}\nvars: {home: %q}\ndeployment: {ssh_port: %d, ssh_host_key: %q}\n", env, homes[name], node.Port, node.HostKey)
	}

	guide.Run(t, "pipeline.md", func(script string) *exec.Cmd {
		shell := exec.CommandContext(t.Context(), "sh", "-c", pipelineSetup+script)
		shell.Dir = dir
		shell.Env, err = environment(dir)
		check(err)
		return shell
	})
	for name, home := range homes {
		if motd, err := os.ReadFile(filepath.Join(home, "motd")); string(motd) != "Welcome to the new shop.\n" {
			t.Errorf("%s has %q, %v", name, motd, err)
		}
	}
}
