package test

import (
	"regexp"
	"strings"
	"testing"
)

// logsIn fails the test unless the lab's key does, or does not, log in as a user.
func (n soloNode) logsIn(t *testing.T, user string, want bool) {
	t.Helper()
	if out, err := n.lab.SSH(user, n.Host, "true"); (err == nil) != want {
		t.Errorf("%s logging in: %v (%s), want success to be %v", user, err, out, want)
	}
}

// withUsers returns a node's data, in which KEY stands for the lab's key.
func (n soloNode) withUsers(t *testing.T, users string) string {
	t.Helper()
	key := strings.TrimSpace(n.ReadFile(t, "/home/admin/.ssh/authorized_keys"))
	return "modules: [accounts, ssh]\naccounts: {users: [" + strings.ReplaceAll(users, "KEY", "'"+key+"'") + "]}\n"
}

func TestAccountsAreFitForUse(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	// OpenSSH 9.8 and later would hold the refused logins against the lab's address.
	n.Run(t, `! sshd -T | grep -qi ^persourcepenalties || { echo 'PerSourcePenalties no' >/etc/ssh/sshd_config.d/lab.conf; systemctl reload ssh; }`)

	t.Run("a new user gets a number, a group and a home of its own", func(t *testing.T) {
		n.Run(t, `mkdir /home/ann /srv/full; touch /srv/full/theirs`)
		data := n.withUsers(t, `{name: ann}, {name: deploy, uid: 1001, groups: [deploy, adm]}, {name: own, group: own, home: /srv/full},
			{name: backup1, system: yes, ssh_keys: [KEY]}, {name: leaver, home: /data/people/leaver}`)
		n.apply(t, data).Want(t, exitChanged, "/srv/full holds others' files")
		n.apply(t, data).Want(t, exitUnchanged)
		n.prints(t, `id -u deploy; id -Gn deploy; id -gn own; stat -c %U /home/ann /home/ann/.profile /srv/full`, "1001 deploy adm own ann ann root")
		n.logsIn(t, "backup1", true)
	})

	t.Run("a leaver's home goes to nobody", func(t *testing.T) {
		uid := n.Run(t, `id -u leaver`)
		n.apply(t, n.withUsers(t, `{name: leaver, state: absent}, {name: bob}`)).Want(t, exitChanged)
		n.Run(t, `userdel bob`)
		n.converge(t, n.withUsers(t, `{name: cleo}, {name: ann, home: /srv/new/ann}`))
		n.prints(t, `find /data/people/leaver /home/bob -maxdepth 0 -nouser -nogroup; stat -c %u /data/people/leaver`, "/data/people/leaver /home/bob "+uid)
		n.prints(t, `stat -c %U /srv/new /srv/new/ann /srv/new/ann/.profile`, "root ann ann")

		n.refuse(t, n.withUsers(t, `{name: dora, uid: `+n.Run(t, `stat -c %u /home/bob`)+`}`), "/home/bob, which was another user's home")
		n.refuse(t, n.withUsers(t, `{name: eve, home: /home/bob, ssh_keys: [KEY]}`), "its home, /home/bob, belongs to uid")
		n.Run(t, `test ! -e /home/bob/.ssh; userdel eve`)
	})

	t.Run("a user who comes back has its home again", func(t *testing.T) {
		numbers := n.Run(t, `stat -c '%u %g' /home/bob`)
		n.converge(t, n.withUsers(t, `{name: finn}, {name: bob, ssh_keys: [KEY]}`))
		n.prints(t, `id -u bob; id -g bob`, numbers)
		n.logsIn(t, "bob", true)
	})

	t.Run("keys log in, or the node says why not", func(t *testing.T) {
		data := n.withUsers(t, `{name: deploy, ssh_keys: [KEY]}`)
		n.Run(t, `install -d -m 700 ~deploy/.ssh; ssh-keygen -q -t ed25519 -N '' -f /root/other; cp /root/other.pub ~deploy/.ssh/authorized_keys2`)
		n.converge(t, data)
		n.logsIn(t, "deploy", true)
		n.prints(t, `cat ~deploy/.ssh/authorized_keys2`, "")

		const theirs = "/etc/ssh/sshd_config.d/theirs.conf"
		n.Run(t, `mkdir /etc/ssh/keys; cp /root/other.pub /etc/ssh/keys/deploy`)
		n.WriteFile(t, theirs, "Match User deploy\n AuthorizedKeysFile %h/.ssh/authorized_keys /etc/ssh/keys/%u\n", 0o644)
		n.refuse(t, data, "from /etc/ssh/keys/deploy")
		n.Run(t, `rm /etc/ssh/keys/deploy`)
		n.WriteFile(t, theirs, "Match User deploy\n AuthorizedKeysFile /etc/ssh/keys/%u\n", 0o644)
		n.site.Suilctl(t, "plan").Want(t, 1, "it has AuthorizedKeysFile /etc/ssh/keys/%u")

		n.WriteFile(t, theirs, "Match Address 10.0.0.0/8\n PubkeyAuthentication yes\nMatch User deploy\n PubkeyAuthentication no\n", 0o644)
		n.apply(t, data).Want(t, exitUnchanged)
		n.Run(t, `rm "$1"; chmod o+w ~deploy`, theirs)
		n.refuse(t, data, "others can write to its home")
		n.Run(t, `chmod o-w ~deploy; usermod -e 2001-01-01 deploy`)
		n.refuse(t, data, "the account has expired")
		n.Run(t, `usermod -e '' deploy`)

		// What a later module does to sshd counts.
		n.refuse(t, data+"ssh: {settings: {AllowGroups: [admin]}}", "it has AllowGroups admin")
		n.apply(t, data+"ssh: {settings: {AllowGroups: [admin, deploy]}}").Want(t, exitChanged)
		n.logsIn(t, "deploy", true)
	})

	t.Run("a site takes back only its own keys", func(t *testing.T) {
		as := func(id, users string, code int) {
			t.Helper()
			n.site.Env = append(n.site.Env, "SUIL_STATE="+t.TempDir())
			n.site.Write(t, "data/common.yaml", id+"\ndeployment: {ssh_user: admin}\n")
			n.apply(t, n.withUsers(t, users)).Want(t, code)
		}
		as("site_id: one", `{name: cleo, ssh_keys: [KEY]}`, exitChanged)
		as("site_id: two", `{name: cleo}, {name: ann, ssh_keys: [KEY]}`, exitChanged)
		as("site_id: two", ``, exitChanged)
		n.logsIn(t, "ann", false)
		n.logsIn(t, "cleo", true)
		n.logsIn(t, "deploy", true)
	})
}

func TestSudoCronAndSSHDActOnWhatIsWritten(t *testing.T) {
	t.Parallel()
	n := startSolo(t)

	t.Run("sudo takes domain groups, target groups and defaults for one user", func(t *testing.T) {
		n.Run(t, `printf '%s\n' 'EXAMPLE\ops:x:4000:nobody' >>/etc/group`)
		n.converge(t, `
modules: [sudo]
sudo:
  defaults: ['Defaults:nobody env_keep += "KEPT"']
  rules: [{name: ops, groups: ['EXAMPLE\ops'], runas: ["ALL:ALL"], commands: [/usr/bin/id, /usr/bin/printenv], nopasswd: yes}]
`)
		n.prints(t, `runuser -u nobody -- sudo -n -u daemon -g adm /usr/bin/id -gn; runuser -u nobody -- env KEPT=1 sudo -n /usr/bin/printenv KEPT`, "adm 1")
	})

	t.Run("a regular expression bans, or is refused", func(t *testing.T) {
		const data = `
modules: [sudo]
sudo:
  rules: [{name: a, users: [nobody], commands: ['/usr/bin/echo ^x[0-9]{1,3}\..*$', '!/usr/bin/echo ^.*\.key$', '/usr/bin/echo a\b'], nopasswd: yes}]
`
		if regexp.MustCompile(`^(sudo-rs|Sudo version 1\.9\.\d\b|Sudo version 1\.9\.\dp)`).MatchString(n.Run(t, `sudo -V 2>&1`)) {
			n.refuse(t, data, "this sudo has no regular expressions")
			return
		}
		n.converge(t, data)
		n.prints(t, `for a in x12.conf x1234.conf x1.key 'a\b' ab; do if runuser -u nobody -- sudo -n /usr/bin/echo "$a" >/dev/null 2>&1; then echo yes; else echo no; fi; done`,
			"yes no no yes no")
	})

	t.Run("a job that could not run, or would run twice, is not written", func(t *testing.T) {
		job := func(user string) string {
			return "cron: {jobs: [{name: a, schedule: '@daily', user: " + user + ", command: /bin/true}]}\n"
		}
		n.Run(t, `echo '00 0 * * * /bin/true' | crontab -`)
		n.refuse(t, "modules: [cron]\n"+job("root"), "is also in /var/spool/cron/crontabs/root")
		n.refuse(t, "modules: [cron]\n"+job("ann"), `"ann" does not exist`)
		n.Run(t, `test ! -e /etc/cron.d/suil-a`)
		n.converge(t, "modules: [cron, accounts]\naccounts: {users: [{name: ann}]}\n"+job("ann"))
	})

	t.Run("a subsystem replaces the stock one for as long as it is set", func(t *testing.T) {
		stock := n.ReadFile(t, "/etc/ssh/sshd_config")
		const data = "modules: [ssh]\nssh: {settings: {Subsystem: sftp internal-sftp, MaxAuthTries: 3}}"
		n.WriteFile(t, "/etc/ssh/sshd_config.d/00-a.conf", "MaxAuthTries 9\n", 0o644)
		n.refuse(t, data, "/etc/ssh/sshd_config.d/00-a.conf:1")
		n.Run(t, `rm /etc/ssh/sshd_config.d/00-a.conf; grep -q ^Subsystem /etc/ssh/sshd_config`)

		n.converge(t, data)
		n.prints(t, `sshd -T | grep -i ^subsystem | cut -d' ' -f2-`, "sftp internal-sftp")
		n.converge(t, "modules: [ssh]")
		if got := n.ReadFile(t, "/etc/ssh/sshd_config"); got != stock {
			t.Errorf("sshd_config is not as it was:\n%s", got)
		}
	})
}
