package converge

import (
	"slices"
	"testing"
)

func TestSSHDsOptionsAreReadAsSystemdReadsThem(t *testing.T) {
	t.Parallel()
	const stock = `/usr/sbin/sshd -D "\$SSHD_OPTS"`
	port := []string{"-p", "2222"}
	for _, c := range []struct {
		command            string
		environment, files []string
		want               []string
	}{
		{command: stock, files: []string{"# SSHD_OPTS=-4\n; SSHD_OPTS=-6\nSSHD_OPTS=\n"}},
		{command: stock, files: []string{"SSHD_OPTS=-p 2222\n"}, want: port},
		{command: stock, files: []string{" SSHD_OPTS = '-p 2222' \r\n"}, want: port},
		{command: stock, files: []string{"SSHD_OPTS=\"-p\n2222\"\nOTHER='\nSSHD_OPTS=-4\n'"}, want: port},
		{command: stock, files: []string{"SSHD_OPTS=-p 22\\\n22"}, want: port},
		{command: stock, files: []string{`SSHD_OPTS=-o "Port 2222"`}, want: []string{"-o", "Port 2222"}},
		{command: stock, files: []string{`SSHD_OPTS="-o \"Port 2222\" $(id)"`}, want: []string{"-o", "Port 2222", "$(id)"}},
		{command: stock, environment: []string{"SSHD_OPTS=-p 2222"}, want: port},
		{command: stock, environment: []string{"SSHD_OPTS=-4"}, files: []string{"SSHD_OPTS=-6", "SSHD_OPTS=-p 2222"}, want: port},
		{command: `/usr/sbin/sshd -e -o "Port ${P}" $UNSET`, environment: []string{"P=2222"}, want: []string{"-o", "Port 2222"}},
		{command: `/bin/sh -c "exec sshd"`, files: []string{"OPTIONS=-p 2222"}, want: port},
	} {
		if got := sshdOptions(c.command, c.environment, c.files); !slices.Equal(got, c.want) {
			t.Errorf("%q with %q and %q gives %q, want %q", c.command, c.environment, c.files, got, c.want)
		}
	}
}
