package test

import (
	"strings"
	"testing"
)

func TestABootstrapUserMakesTheDeclaredLogin(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	key := strings.TrimSpace(n.ReadFile(t, "/root/.ssh/authorized_keys"))
	n.Run(t, `userdel --remove admin; rm /etc/sudoers.d/admin`)
	data := `
modules: [base]
deployment: {ssh_user: suil}
accounts: {users: [{name: suil, shell: /bin/sh, ssh_keys: '` + key + `'}]}
sudo: {rules: [{name: suil, users: suil, commands: ALL, nopasswd: yes}]}
ssh: {settings: {PermitRootLogin: no}}
`
	n.refuse(t, data, "unreachable")

	n.apply(t, data, "--bootstrap-user", "root").Want(t, exitChanged)

	if _, err := n.lab.SSH("root", n.Host, "true"); err == nil {
		t.Error("root still logs in")
	}
	n.apply(t, data).Want(t, exitUnchanged)
}

func TestOneModuleAppliesAloneAndWhatLeftIsListed(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const data = `
modules: [files, cron]
files: {files: {/etc/motd: {content: hello}}}
cron: {jobs: [{name: tick, schedule: "@hourly", command: "true"}]}
`
	n.apply(t, data, "--module", "files").Want(t, exitChanged)
	n.prints(t, `cat /etc/motd; find /etc/cron.d -name 'suil-*'`, "hello")

	if partial := n.apply(t, data, "--module", "cron").Want(t, exitChanged); strings.Contains(partial.Stdout, "/etc/motd") {
		t.Errorf("a module that was only left out counts as gone:\n%s", partial.Stdout)
	}
	n.apply(t, data).Want(t, exitUnchanged)

	n.site.Write(t, "data/nodes/h1.yaml", `modules: [files, cron]`)
	n.site.Suilctl(t, "plan").Want(t, 0, "o longer managed", "file[/etc/motd]")
	n.converge(t, `modules: [files, cron]`)
	n.prints(t, `cat /etc/motd; find /etc/cron.d -name 'suil-*'`, "hello")
}
