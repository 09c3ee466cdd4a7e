package test

import (
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// builtByHand is what a person did to both hosts. No text with HIDDEN in it may be printed.
const builtByHand = `
groupadd -g 2000 ops
useradd -m -u 1500 -G ops,sudo -c 'Alice A' -s /bin/bash -p '$6$salt$HIDDENHIDDENHIDDENHIDDEN' alice
echo '# by hand' >>/etc/sudo.conf; echo '# by hand' >>/etc/ssh/sshd_config; echo '# HIDDEN' >>/etc/sudoers
printf 'TOKEN=HIDDEN\n30 2 * * * date +\\%%F\n@daily cat%%HIDDEN\n@daily PGPASSWORD=HIDDEN pg_dump x\n@daily mysqldump -pHIDDEN x\n' | crontab -u alice -
echo '5 4 * * * root /usr/local/bin/backup' >/etc/cron.d/backup
printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/worker@.service
systemctl enable --quiet --now worker@mail
mkdir -p /srv/cache /srv/app/private; chmod 700 /srv/app/private
printf 'tmpfs /srv/cache tmpfs size=1m,nodev 0 0\ntmpfs /srv/later tmpfs noauto 0 0\n' >>/etc/fstab; mount /srv/cache
echo 'net.core.somaxconn = 5000' >/etc/sysctl.d/10-local.conf; sysctl -qw net.core.somaxconn=5000
cd /srv/app; echo HIDDEN >private/key; printf '!ENC[abc] {{ x }}\r\n' >'odd: #name'; printf 'caf\351\n' >latin1; ln -s latin1 link; : >empty
`

func TestInspectedNodesStandAsTheirOwnData(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 2)
	h1, h2 := l.Hosts[0], l.Hosts[1]
	h1.Run(t, builtByHand)
	h2.Run(t, builtByHand+"useradd -M -u 1600 bob; useradd -M -o -u 0 toor")
	h1.Install(t, "jq", "less")
	s := l.Site(t, map[string]string{
		"data/common.yaml":   "",
		"data/nodes/h1.yaml": "deployment: {ssh_user: admin}\n",
		"data/nodes/h2.yaml": "deployment: {ssh_user: root}\n",
	})
	inspect := func(args []string, want, unwanted []string) string {
		t.Helper()
		printed := s.Suilctl(t, append([]string{"inspect"}, args...)...).Want(t, 0, want...).Stdout
		for _, text := range append(unwanted, "HIDDEN") {
			if strings.Contains(printed, text) {
				t.Errorf("inspect %v printed %q", args, text)
			}
		}
		return printed
	}

	// What a person added, on two hosts, is a role and two node files that change nothing.
	files := strings.Split(inspect(nil,
		[]string{"name: alice", "name: toor", "name: ops", "jq", "less", "name: worker@mail", "ExecStart=/bin/sleep", "/etc/sudo.conf:", "/etc/ssh/sshd_config:",
			"# file[/etc/sudoers]: its content is left out", `30 2 * * * date +\%F`, "/usr/local/bin/backup"},
		[]string{"name: root", "libc6", "libjq1", "getty", "apt-compat", "/etc/pam.d"}), "\n---\n")
	if len(files) != 3 || !strings.Contains(files[0], "name: alice") || !strings.Contains(files[1], "jq") || !strings.Contains(files[2], "name: bob") {
		t.Fatalf("want alice in the role, jq on h1 and bob on h2, in %d documents", len(files))
	}
	s.Write(t, "data/roles/old.yaml", files[0]+"\n")
	s.Write(t, "data/nodes/h1.yaml", "role: old\n"+files[1]+"\n")
	s.Write(t, "data/nodes/h2.yaml", "role: old\n"+files[2])
	s.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitUnchanged)

	// Every kind, on one host, is its node file.
	s.Write(t, "data/nodes/h1.yaml", "deployment: {ssh_user: admin}\n")
	every := []string{"h1"}
	for _, resource := range []string{"user[*]", "group[*]", "package[jq]", "service[*]", "file[/srv/app/**]", "file[/etc/**]", "cron[*]", "mount[*]"} {
		every = append(every, "--resource", resource)
	}
	s.Write(t, "data/nodes/h1.yaml", inspect(every,
		[]string{"name: root", "/srv/cache:", "# mount[/srv/later]: left out", "target: latin1", "# file[/etc/shadow]: its content is left out"}, nil))
	s.Suilctl(t, "plan", "h1", "--detailed-exitcodes").Want(t, exitUnchanged)

	// A setting gains a file, and keeps its value.
	s.Write(t, "data/nodes/h1.yaml", inspect([]string{"h1", "--resource", "sysctl[*]"}, []string{"net.core.somaxconn: 5000"}, []string{"ip_forward"}))
	s.Suilctl(t, "plan", "h1").Want(t, 0, "sysctl[net.core.somaxconn]")
	h1.AssertNoTrace(t)
}
