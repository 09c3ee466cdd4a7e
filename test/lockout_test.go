package test

import "testing"

func TestALockoutIsUndoneByTheNode(t *testing.T) {
	t.Parallel()
	const sound = `
modules: [base, nftables]
ssh: {settings: {MaxAuthTries: 5}}
nftables: {input: {rules: [{name: ssh, tcp: 22}]}}
`
	const state = `nft list ruleset; find /etc/fstab /etc/ssh /etc/sudoers.d /etc/nftables.d /home/admin/.ssh -type f | sort | xargs sha256sum`

	for name, data := range map[string]string{
		"a firewall drops the live connection": `
modules: [nftables]
nftables: {input: {policy: drop, established: no}}`,
		"AllowUsers leaves the login user out": `
modules: [ssh]
ssh: {settings: {AllowUsers: [nobody]}}`,
		"sudoers takes its rights away": `
modules: [sudo]
sudo: {rules: [{name: nothing, users: admin, runas: ALL, commands: ["!ALL"]}]}`,
		"a mount hides its home": `
modules: [mounts]
mounts: {filesystems: {/home: {source: tmpfs, type: tmpfs}}}`,
		"its key is replaced": `
modules: [accounts]
accounts:
  users:
    - name: admin
      ssh_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startSolo(t)
			n.apply(t, sound).Want(t, exitChanged)
			before := n.Run(t, state)

			n.refuse(t, data, "h1: failed (reverted)")

			n.Await(t, `test "$(`+state+`)" = "$1"`, before)
			if out, err := n.lab.SSH("admin", n.Host, "sudo -n true"); err != nil {
				t.Fatalf("the login user is locked out: %v: %s", err, out)
			}
			n.apply(t, sound).Want(t, exitUnchanged)
			n.AssertNoTrace(t)
		})
	}
}
