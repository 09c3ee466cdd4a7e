package test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/test/internal/lab"
)

// What apply and plan exit with, given --detailed-exitcodes.
const (
	exitUnchanged = 0
	exitChanged   = 2
	exitFailed    = 4
)

// soloNode is a site whose only node is a lab host.
type soloNode struct {
	*lab.Host
	lab  *lab.Lab
	site *lab.Site
}

func startSolo(t *testing.T) soloNode {
	t.Helper()
	l := lab.Start(t, 1)
	return soloNode{Host: l.Hosts[0], lab: l, site: l.Site(t, nil)}
}

// apply makes data the node's file, and applies it.
func (n soloNode) apply(t *testing.T, data string, flags ...string) lab.Result {
	t.Helper()
	n.site.Write(t, "data/nodes/h1.yaml", data)
	return n.site.Suilctl(t, append([]string{"apply", "--yes", "--detailed-exitcodes"}, flags...)...)
}

// converge applies data, which must change the node once and then no more.
func (n soloNode) converge(t *testing.T, data string) {
	t.Helper()
	n.apply(t, data).Want(t, exitChanged)
	n.apply(t, data).Want(t, exitUnchanged)
}

// refuse applies data, which must fail on the node with each of texts.
func (n soloNode) refuse(t *testing.T, data string, texts ...string) {
	t.Helper()
	result := n.apply(t, data)
	result.Want(t, exitFailed|result.Code&exitChanged, texts...)
}

// prints fails the test unless a script prints want, however it is spaced.
func (n soloNode) prints(t *testing.T, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(n.Run(t, script)), " "); got != want {
		t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestBuiltinsWithoutConfigChangeNothing(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const listing = `find /etc -printf '%p %T@ %m\n' | sort`
	n.Run(t, `rm -rf /etc/cron.d /etc/apt/keyrings /etc/sysctl.d /usr/sbin/nft`)
	before := n.Run(t, listing)

	n.apply(t, `modules: [repositories, base, nftables, files, services, cron, hosts, mounts]`).Want(t, exitUnchanged)

	if diff := cmp.Diff(before, n.Run(t, listing)); diff != "" {
		t.Errorf("the host's files changed:\n%s", diff)
	}
}

func TestBaseSetsUpAHostAndTakesBackWhatItOwns(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Install(t, "tree")
	loginKey := strings.TrimSpace(n.ReadFile(t, "/home/admin/.ssh/authorized_keys"))

	n.converge(t, `
modules: [base]
system: {hostname: one.example.com, timezone: Asia/Tokyo}
packages: {install: [less], hold: [jq], remove: [tree]}
sysctl:
  settings: {net.core.somaxconn: 777, net.ipv4.ip_local_port_range: 20000 50000}
accounts:
  groups: [{name: crew, gid: 3000}]
  users:
    - {name: admin, groups: [crew]}
    - {name: first.last, uid: 3001, groups: [crew], shell: /bin/sh, ssh_keys: ['`+loginKey+`']}
sudo:
  defaults: ['env_keep += "EDITOR PAGER"']
  rules:
    - name: first.last echoes
      users: [first.last, Domain User]
      commands: ['/usr/bin/echo a, /usr/bin/id', '/usr/bin/echo b=c:d #e']
      nopasswd: yes
`)
	n.prints(t, `hostname; hostname --fqdn; date +%Z; [ ! -e /etc/timezone ] || grep -qx Asia/Tokyo /etc/timezone`, "one.example.com one.example.com JST")
	n.prints(t, `command -v less; ! command -v tree; apt-mark showhold`, "/usr/bin/less jq")
	n.prints(t, `sysctl -n net.core.somaxconn net.ipv4.ip_local_port_range`, "777 20000 50000")
	n.prints(t, `id -Gn admin; id -u first.last; getent group crew | cut -d: -f3`, "admin crew 3001 3000")
	if out, err := n.lab.SSH("first.last", n.Host, `sudo -n echo a, /usr/bin/id && sudo -n echo b=c:d '#e' && ! sudo -n id`); err != nil {
		t.Errorf("the user's sudo rights are not exactly the two commands: %v: %s", err, out)
	}

	n.converge(t, `
modules: [base]
packages: {unhold: [jq]}
sysctl:
  settings: {net.core.somaxconn: 777}
accounts:
  users: [{name: admin}, {name: first.last}]
`)
	if _, err := n.lab.SSH("first.last", n.Host, "true"); err == nil {
		t.Error("a key that left the data still logs in")
	}
	n.prints(t, `ls -I README /etc/sudoers.d; apt-mark showhold; id -Gn admin`, "admin admin crew")
	n.Reboot(t)
	n.prints(t, `sysctl -n net.core.somaxconn net.ipv4.ip_local_port_range`, "777 32768 60999")

	n.converge(t, `
modules: [base]
accounts:
  groups: [{name: crew, state: absent}]
  users: [{name: first.last, state: absent}]
`)
	n.Run(t, `! getent passwd first.last && ! getent group crew && test -d /home/first.last`)

	n.refuse(t, "modules: [base]\nsystem: {timezone: Asia/Tokio}", "tzdata has no zone Asia/Tokio")
	n.prints(t, `date +%Z; [ ! -e /etc/timezone ] || grep -qx Asia/Tokyo /etc/timezone`, "JST")
}

func TestSudoRulesMustBeReadButOthersMayBeBroken(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const data = `
modules: [sudo]
sudo:
  rules: [{name: nobody, users: [nobody], commands: [/usr/bin/id], nopasswd: yes}]
`
	n.WriteFile(t, "/etc/sudoers.d/broken", "this is not sudoers\n", 0o440)
	n.converge(t, data)
	n.prints(t, `runuser -u nobody -- sudo -n id -un; stat -c %a /etc/sudoers.d/suil`, "root 440")

	n.Run(t, `sed -i /includedir/d /etc/sudoers; cat /etc/sudoers.d/admin >>/etc/sudoers`)
	n.refuse(t, data, "sudo would ignore these rules")
}

func TestCronRunsJobsAsWritten(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const data = `
modules: [cron]
cron:
  env: {GREETING: 'say "hi"'}
  jobs:
    - name: boot
      schedule: "@reboot"
      user: admin
      command: printf '%s|' "$GREETING" "$LOGNAME" 'a\\b\%c' >~/part && mv ~/part ~/ran
    - {name: nightly, schedule: 30 2 * jan-dec mon-fri, command: /bin/true}
`
	n.WriteFile(t, "/etc/cron.d/theirs", "@daily root /bin/true\n", 0o644)
	n.converge(t, data)
	n.Run(t, `rm -f /run/crond.reboot; systemctl restart cron`)
	n.Await(t, `test -f /home/admin/ran`)
	n.prints(t, `cat /home/admin/ran`, `say "hi"|admin|a\\b\%c|`)
	n.Run(t, `! journalctl -u cron | grep -i -e error -e bad >&2`)

	n.Run(t, `echo '30  2 * jan-dec mon-fri /bin/true' | crontab -`)
	n.refuse(t, data, "/etc/cron.d/suil-nightly is also in /var/spool/cron/crontabs/root")

	n.converge(t, `modules: [cron]`)
	n.Run(t, `test -f /etc/cron.d/theirs && ! ls /etc/cron.d/suil-*`)
}

func TestFilesAndServicesRunAnApplication(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.site.Write(t, "files/app.sh", "#!/bin/sh\necho $(cat /etc/app.conf) $FLAVOUR >/run/app.out\nexec sleep infinity\n")
	n.site.Write(t, "templates/app.conf.j2", "{{ node.name }} {{ vars.size }} {{ vars.colour }}\n")
	const files = `
modules: [mounts, files, services]
vars: {size: small, colour: red}
mounts:
  filesystems:
    /srv/app: {source: tmpfs, type: tmpfs, options: [size=1m, nodev]}
files:
  directories:
    /srv/app/data: {owner: admin, mode: 750}
    /srv/empty: {}
  links:
    /etc/app.conf: {target: /srv/app/app.conf}
  lines:
    - {name: editor, path: /etc/environment, line: EDITOR=vi}
  files:
    /usr/local/bin/app: {source: app.sh, mode: 0755}
    /srv/app/data/note: {content: inline}
    /srv/app/app.conf:
      template: app.conf.j2
      notify: app
`
	const service = `
services:
  units:
    - name: app
      running: yes
      enabled: yes
      unit:
        Service: {ExecStart: /usr/local/bin/app}
        Install: {WantedBy: multi-user.target}
`
	const dropIn = "      drop_ins: {flavour: {Service: {Environment: FLAVOUR=mint}}}\n"
	reports := func(want string) { n.Await(t, `test "$(cat /run/app.out)" = "$1"`, want) }

	n.converge(t, files+service+dropIn)
	reports("h1 small red mint")
	n.prints(t, `findmnt -no FSTYPE /srv/app; findmnt --fstab -no OPTIONS /srv/app`, "tmpfs size=1m,nodev")
	n.prints(t, `stat -c '%U %a' /srv/app/data /srv/empty; cat /etc/environment /srv/app/data/note`, "admin 750 root 755 EDITOR=vi inline")
	n.prints(t, `systemctl is-enabled app`, "enabled")

	n.converge(t, files+service)
	reports("h1 small red")

	n.converge(t, files+"      vars: {colour: blue}"+service)
	reports("h1 small blue")

	n.converge(t, `
modules: [services, files, mounts]
services: {units: [{name: app, state: absent}]}
files: {files: {/usr/local/bin/app: {state: absent}}}
mounts: {filesystems: {/srv/app: {state: absent}}}
`)
	n.prints(t, `systemctl show app --value -p LoadState -p ActiveState; find /etc/systemd/system /usr/local/bin -name 'app*' ! -type d`, "not-found inactive")
	n.Run(t, `! findmnt /srv/app && ! grep /srv/app /etc/fstab`)
}

func TestRepositoriesServeSignedPackages(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Install(t, "gnupg", "dpkg-dev")
	key := n.Run(t, `
		mkdir -p /srv/own /tmp/own/DEBIAN && cd /srv/own
		printf 'Package: own\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: own\n' >/tmp/own/DEBIAN/control
		dpkg-deb --build /tmp/own own.deb >&2
		dpkg-scanpackages . >Packages
		printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" $(sha256sum <Packages | cut -c-64) $(wc -c <Packages) >Release
		gpg --batch --passphrase '' --quick-generate-key lab ed25519 >&2
		gpg --clearsign --output InRelease Release
		gpgconf --kill all
		gpg --armor --export | sed 's/^/        /'`)

	n.converge(t, `
modules: [packages, repositories]
packages: {install: [own]}
repositories:
  apt:
    - name: own
      uris: file:/srv/own
      suites: ./
      key: |
        `+key+"\n")
	n.prints(t, `dpkg-query --show own`, "own 1")

	n.converge(t, `modules: [repositories]`)
	n.prints(t, `find /etc/apt -name 'suil-*'; apt-get indextargets --format '$(URI)' | grep /srv/own || true`, "")
}

func TestDnfReadsItsRepositories(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Install(t, "createrepo-c")
	installDnf(t, n.Host)
	n.Run(t, `mkdir /srv/own; createrepo_c /srv/own`)
	const usable = `dnf --releasever 40 --quiet repoinfo | awk '/^(Repo-(id|name|baseurl)|Repo ID|Name| +Base URL) +:/ {print $NF}'`

	n.converge(t, `
modules: [repositories]
repositories:
  dnf:
    - {name: own, description: Ours, baseurl: "file:///srv/own", priority: 5}
    - {name: spare, baseurl: "file:///srv/own", enabled: no}
`)
	n.prints(t, usable, "own Ours file:///srv/own")

	n.converge(t, `modules: [repositories]`)
	n.prints(t, usable, "")
}

func TestARemovedUsersKeysGoButTheLoginUsersStay(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	key := strings.TrimSpace(n.ReadFile(t, "/home/admin/.ssh/authorized_keys"))
	users := func(names ...string) string {
		data := "modules: [base, nftables]\naccounts:\n  users:\n"
		for _, name := range names {
			data += "    - {name: " + name + ", ssh_keys: ['" + key + "']}\n"
		}
		return data
	}
	logsIn := func(user string, want bool) {
		t.Helper()
		if _, err := n.lab.SSH(user, n.Host, "true"); (err == nil) != want {
			t.Errorf("%s logging in: %v, want success to be %v", user, err, want)
		}
	}
	n.apply(t, users("admin", "leaver")).Want(t, exitChanged)

	n.apply(t, users("admin"), "--module", "sysctl").Want(t, exitUnchanged)
	n.site.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitChanged, "authorized_keys[leaver]", "user[leaver]")
	logsIn("leaver", true)
	n.converge(t, users("admin"))
	logsIn("leaver", false)

	// With an empty store, the marks on the node decide. A copied file and the login user's keys stay.
	n.apply(t, users("admin", "leaver")).Want(t, exitChanged)
	n.Run(t, `useradd --create-home copier; cp -r ~leaver/.ssh ~copier; chown -R copier ~copier
		useradd --non-unique --uid $(id -u admin) --home-dir /home/admin twin`)
	env := n.site.Env
	n.site.Env = append(n.site.Env, "SUIL_STATE="+t.TempDir())
	n.apply(t, "modules: [sysctl]").Want(t, exitUnchanged)
	n.apply(t, "modules: [base]").Want(t, exitChanged, "authorized_keys[leaver]")
	logsIn("leaver", false)
	logsIn("copier", true)
	logsIn("admin", true)
	n.site.Env = env

	// A home that passes to another name keeps that user's keys.
	n.apply(t, users("admin", "ann")).Want(t, exitChanged)
	n.Run(t, `usermod --login anna ann; useradd --non-unique --uid $(id -u anna) --gid ann --home-dir /home/ann ann`)
	n.apply(t, users("admin", "anna")).Want(t, exitUnchanged)
	logsIn("anna", true)

	n.apply(t, "modules: [base, nftables]").Want(t, exitChanged, "authorized_keys[admin] (no longer managed: it stays")
	logsIn("anna", false)
	logsIn("admin", true)

	n.site.Write(t, "data/nodes/h1.yaml", "modules: [sysctl]")
	plan := n.site.Suilctl(t, "plan", "--detailed-exitcodes")
	if plan.Want(t, exitUnchanged); strings.Contains(plan.Stdout, "suil-nftables") {
		t.Errorf("a unit that never existed is listed:\n%s", plan.Stdout)
	}
}
