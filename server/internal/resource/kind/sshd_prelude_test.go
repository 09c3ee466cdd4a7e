package kind_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

// afterPrelude returns what a script prints on a node that has only these files. The node's root is a
// folder, so every path of the prelude gets that prefix, as does ROOT in the files.
func afterPrelude(t *testing.T, files map[string]string, script string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(content, "ROOT", root)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var moves []string
	for _, top := range []string{"/etc/", "/run/", "/usr/", "/lib/"} {
		moves = append(moves, " "+top, " "+root+top)
	}
	prelude := strings.NewReplacer(append(moves, "\t/run/", "\t"+root+"/run/")...).Replace(kind.SSHDPrelude())
	out, err := exec.CommandContext(t.Context(), "sh", "-euc", prelude+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestSSHDsOptionsAreReadAsSystemdReadsThem(t *testing.T) {
	t.Parallel()
	const stock = "[Service]\nEnvironmentFile=-ROOT/etc/default/ssh\nExecStart=/usr/sbin/sshd -D $SSHD_OPTS\n"
	port := []string{"-p", "2222"}
	for _, c := range []struct {
		unit, file string
		want       []string
	}{
		{stock, "# SSHD_OPTS=-4\n; SSHD_OPTS=-6\nSSHD_OPTS=\n", nil},
		{stock, "SSHD_OPTS=-4\nSSHD_OPTS=-p 2222 \n", port},
		{stock, " SSHD_OPTS = '-p 2222' \r\n", port},
		{stock, "SSHD_OPTS=\"-p\n2222\"\nOTHER='\nSSHD_OPTS=-4\n'", port},
		{stock, "SSHD_OPTS=-p 22\\\n22", port},
		{stock, "SSHD_OPTS=-De -E /log -Dp2222", port},
		{stock, "SSHD_OPTS=-q", []string{"-o", "LogLevel=QUIET"}},
		{stock, `SSHD_OPTS=-o "Port 2222"`, []string{"-o", "Port 2222"}},
		{stock, `SSHD_OPTS="-o 'Port 2222'"`, []string{"-o", "Port 2222"}},
		{stock, `SSHD_OPTS="-o \"Banner it's\" $(id) * ` + "`id`" + `"`, []string{"-o", "Banner it's", "$(id)", "*", "`id`"}},
		{stock + `Environment=A=b "SSHD_OPTS=-p\x202222"`, "", port},
		{stock + "Environment=SSHD_OPTS=-4", "SSHD_OPTS=-p 2222", port},
		{stock + "Environment=SSHD_OPTS=-4\nEnvironment=\nEnvironmentFile=", "SSHD_OPTS=-6", nil},
		{stock + "UnsetEnvironment=SSHD_OPTS", "SSHD_OPTS=-6", nil},
		{stock + "EnvironmentFile=\nEnvironmentFile=ROOT/etc/def*/%p", "SSHD_OPTS=-p 2222", port},
		{stock + `ExecStart=/usr/sbin/sshd -o "Port ${P}" $UNSET ${UNSET}`, "P=2222", []string{"-o", "Port 2222", ""}},
		{stock + `ExecStart=-@/usr/sbin/sshd name -o "Banner %%u$$"`, "", []string{"-o", "Banner %u$"}},
		{stock + "ExecStart=/usr/bin/nice -n 1 /usr/sbin/sshd -p 2222", "", port},
		{stock + `ExecStart=/bin/sh -c "exec /usr/sbin/sshd"`, "OPTIONS=-p 2222", port},
		{"", "SSHD_OPTS=-p 2222", port},
	} {
		files := map[string]string{"etc/default/ssh": c.file}
		if c.unit != "" {
			files["lib/systemd/system/ssh.service"] = c.unit
		}
		got := strings.Split(afterPrelude(t, files, `sshd() { printf '%s\0' "$@"; }; next_sshd -T`), "\x00")
		if want := slices.Concat([]string{"-T"}, c.want, []string{""}); !slices.Equal(got, want) {
			t.Errorf("%q with %q gives %q, want %q", c.unit, c.file, got, want)
		}
	}
}

func TestOptionsThatAScriptHidesAreThoseOfTheRunningSSHD(t *testing.T) {
	t.Parallel()
	got := afterPrelude(t, map[string]string{
		"lib/systemd/system/ssh.service": "[Service]\nExecStart=/usr/local/sbin/wrapper",
		"run/sshd.pid":                   "..ROOT/listener\n",
		"listener/cmdline":               "sshd: /usr/sbin/sshd -D -o X11Forwarding yes -oBanner=$A [listener] 0 of 10-100 startups\x00\x00",
	}, `sshd() { printf '%s|' "$@"; }; next_sshd -T`)
	if want := "-T|-o|X11Forwarding yes|-o|Banner=$A|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSSHDsUnitIsReadAsSystemdReadsIt(t *testing.T) {
	t.Parallel()
	got := afterPrelude(t, map[string]string{
		"usr/lib/systemd/system/sshd.service":          "[Service]\nUser=overridden",
		"etc/systemd/system/sshd.service":              "[Unit]\nUser=x\n[Service]\r\nExecStart=sshd \\\r\n  User=decoy\r\n# User=y\r\n ProtectHome = yes \r\n",
		"etc/systemd/system/sshd.service.d/c.conf":     "[Service]\nProtectHome=",
		"usr/lib/systemd/system/sshd.service.d/c.conf": "[Service]\nUser=overridden",
		"run/systemd/system/service.d/b.conf":          "[Service]\nInaccessiblePaths=%t/%N \\\n; a comment\n/%H%%n\nReadOnlyPaths=/c \\",
		"etc/systemd/system/sshd.service.d/d.conf.old": "[Service]\nUser=ignored",
		"etc/systemd/system/ssh.service.d/a.conf":      "[Service]\nUser=another",
	}, `printf %s "$sshd_service"`)
	const want = "Id=sshd.service\nExecStart=sshd  User=decoy\nProtectHome=yes\nInaccessiblePaths=/run/sshd  /%H%%n\nReadOnlyPaths=/c\nProtectHome="
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
