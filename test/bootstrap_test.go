package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

// An awkwardHost is one way in which a host can make the executor hard to start.
type awkwardHost struct {
	name string
	// setUp and undo are scripts for the host.
	setUp, undo string
	deployment  string
	env         string
	// refusal is what suilctl should say. Without one, it should converge the host.
	refusal []string
}

func tryHardHosts(t *testing.T, l *lab.Lab, tests []awkwardHost) {
	t.Helper()
	h := l.Hosts[0]
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			h.Run(t, test.setUp)
			defer h.Run(t, test.undo)
			s := deployedSite(t, l, "%s", test.deployment)
			s.Env = append(s.Env, strings.Fields(test.env)...)

			result := s.Suilctl(t, "apply", "--yes")
			if test.refusal != nil {
				result.Want(t, 1, test.refusal...)
			} else if result.Want(t, 0); h.ReadFile(t, "/srv/marker") != t.Name() {
				t.Error("the apply succeeded without writing its file")
			}
			h.AssertNoTrace(t)
		})
	}
}

func TestSudo(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	l.Hosts[0].Run(t, `echo "admin:it's \$ecret" | chpasswd`)
	sudoers := func(lines string) string { return "printf '" + lines + "\n' >/etc/sudoers.d/admin" }
	const password, asks, free = `sudo_password: "it's $ecret"`, "admin ALL=(ALL) ALL", "admin ALL=(ALL) NOPASSWD: ALL"

	needsPassword, hasNoRights := "a password is required", "not in the sudoers"
	if lab.HasSudoRS() {
		needsPassword, hasNoRights = "authentication is required", "I can't do that"
	}
	hosts := []awkwardHost{
		{name: "password", setUp: sudoers(asks + "\nDefaults lecture=always"), deployment: password},
		{name: "password not needed", setUp: sudoers(free), deployment: password},
		{name: "password missing", setUp: sudoers(asks), refusal: []string{needsPassword, "SUIL_SUDO_PASSWORD"}},
		{name: "password wrong", setUp: sudoers(asks), env: "SUIL_SUDO_PASSWORD=wrong", refusal: []string{"sudo refused the password"}},
		{name: "use_pty and logging", setUp: sudoers(asks + "\nDefaults use_pty,log_output"), deployment: password},
		{name: "no rights", setUp: sudoers(""), deployment: password, refusal: []string{hasNoRights, "--bootstrap-user"}},
		{name: "not installed", setUp: "mv /usr/bin/sudo /root", undo: "mv /root/sudo /usr/bin", refusal: []string{"the node has no sudo"}},
		{name: "not needed by root", setUp: "mv /usr/bin/sudo /root", undo: "mv /root/sudo /usr/bin", deployment: "ssh_user: root"},
	}
	if !lab.HasSudoRS() {
		hosts = append(hosts, awkwardHost{name: "requiretty", setUp: sudoers(free + "\nDefaults requiretty"), refusal: []string{"!requiretty"}})
	}
	tryHardHosts(t, l, hosts)
}

func TestAwkwardShellsAndFolders(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	l.Hosts[0].Install(t, "tcsh", "busybox")
	const bash = "usermod -s /bin/bash admin"

	tryHardHosts(t, l, []awkwardHost{
		{
			name:  "chatty profile",
			setUp: `echo 'head -c 100000 /dev/urandom; printf "no newline"; echo Password: >&2; umask 777' >~admin/.bashrc`,
			undo:  "rm ~admin/.bashrc",
		},
		{name: "tcsh", setUp: "usermod -s /usr/bin/tcsh admin", undo: bash},
		{name: "nologin", setUp: "usermod -s /usr/sbin/nologin admin", undo: bash, refusal: []string{"This account is currently not available"}},
		{name: "bash as sh", setUp: "ln -sf bash /usr/bin/sh", undo: "ln -sf dash /usr/bin/sh"},
		{
			name:  "BusyBox",
			setUp: "for tool in head gzip mktemp sha256sum; do ln -s /bin/busybox /usr/local/bin/$tool; done; ln -sf busybox /usr/bin/sh",
			undo:  "rm /usr/local/bin/*; ln -sf dash /usr/bin/sh",
		},
		{name: "no gzip", setUp: "mv /usr/bin/gzip /root", undo: "mv /root/gzip /usr/bin"},
		{
			name:  "noexec and full folders are passed over",
			setUp: "mount -t tmpfs -o noexec none /tmp; mount -t tmpfs -o size=64k none /var/tmp",
			undo:  "umount /tmp /var/tmp",
		},
		{
			name:       "no folder will do",
			setUp:      "mount -t tmpfs -o noexec none /tmp; mount -t tmpfs -o size=64k none /var/tmp",
			undo:       "umount /tmp /var/tmp",
			deployment: "executor_dirs: [/tmp, /var/tmp, /root]",
			refusal:    []string{"/tmp: programs may not run there", "/var/tmp: No space left on device", "/root: Permission denied"},
		},
		{
			name:       "profile that hangs",
			setUp:      "echo 'cat >/dev/null' >~admin/.bashrc",
			undo:       "rm ~admin/.bashrc",
			deployment: "timeout: 5s",
			refusal:    []string{"5s", "deployment.timeout"},
		},
	})
}

// The host claims to be arm64, and its sudo starts programs under qemu. Registering qemu
// with the kernel instead would change this machine.
func TestReleaseBuildConvergesAnArm64Node(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("the other tests already run the arm64 executor")
	}
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	root, err := testbin.Root()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if out, err := exec.Command("make", "-C", root, "BIN="+bin).CombinedOutput(); err != nil {
		t.Fatalf("make: %v\n%s", err, out)
	}
	s := deployedSite(t, l, "")
	suilctl := func(args ...string) string {
		cmd := l.Command(filepath.Join(bin, "suilctl"), args...)
		cmd.Dir, cmd.Env = s.Dir, slices.Clone(s.Env)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("suilctl %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	if facts := suilctl("facts", "--json"); !strings.Contains(facts, `"amd64"`) {
		t.Errorf("the facts do not say amd64:\n%s", facts)
	}

	h.Install(t, "qemu-user")
	h.WriteFile(t, "/usr/local/bin/uname", "#!/bin/sh\n/usr/bin/uname \"$@\" | sed s/x86_64/aarch64/\n", 0o755)
	h.WriteFile(t, "/usr/local/bin/sudo", "#!/bin/sh\nshift 3; exec /usr/bin/sudo -n qemu-aarch64 \"$@\"\n", 0o755)
	if facts := suilctl("facts", "--json"); !strings.Contains(facts, `"arm64"`) {
		t.Errorf("the facts do not say arm64:\n%s", facts)
	}
	suilctl("apply", "--yes")
	if got := h.ReadFile(t, "/srv/marker"); got != t.Name() {
		t.Errorf("the file holds %q", got)
	}
	h.AssertNoTrace(t)
}

func TestBuildWithoutAnExecutorSaysHowToGetOne(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	program, err := os.ReadFile(testbin.Program(t, testbin.Suilctl))
	if err != nil {
		t.Fatal(err)
	}
	h := l.Hosts[0]
	h.WriteFile(t, "/opt/suilctl", string(program), 0o755)
	h.WriteFile(t, "/opt/site/data/common.yaml", "deployment: {transport: local}\n", 0o644)
	h.WriteFile(t, "/opt/site/data/roles/plain.yaml", "modules: []\n", 0o644)
	h.WriteFile(t, "/opt/site/data/nodes/self.yaml", "role: plain\n", 0o644)
	const facts = "su admin -c '/opt/suilctl facts self --site /opt/site --state ~/state' 2>&1"

	if out, err := h.Try(facts); err == nil || !strings.Contains(out, "go build -o /opt/suil-executor-") {
		t.Errorf("with no executor: %v\n%s", err, out)
	}
	h.Upload(t, testbin.Executor(t), "/opt/suil-executor", 0o755)
	if out, err := h.Try(facts); err != nil || !strings.Contains(out, "debian") {
		t.Errorf("with an executor beside it: %v\n%s", err, out)
	}
}
