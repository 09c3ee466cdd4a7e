package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Check says why this machine cannot boot hosts, or returns nil if it can.
func Check() error {
	if os.Geteuid() != 0 {
		return errors.New("booting lab hosts needs root")
	}
	for _, tool := range []string{"mmdebstrap", "systemd-nspawn", "dpkg-scanpackages", "ip", "nsenter", "ssh"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("booting lab hosts needs %s, which `make test` installs on Debian", tool)
		}
	}
	cgroups, err := cgroupRoot()
	if err != nil {
		return err
	}
	const writable = 2
	if err := syscall.Access(cgroups, writable); err != nil {
		return fmt.Errorf("booting lab hosts needs to write to %s: %w", cgroups, err)
	}
	probe := exec.Command("true")
	probe.SysProcAttr = hostNamespaces()
	if err := probe.Run(); err != nil {
		return fmt.Errorf("booting lab hosts needs the right to make namespaces: %w", err)
	}
	return nil
}

// cgroupRoot finds the version 2 cgroup hierarchy.
func cgroupRoot() (string, error) {
	for _, dir := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		if _, err := os.Stat(filepath.Join(dir, "cgroup.controllers")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("booting lab hosts needs version 2 cgroups under /sys/fs/cgroup")
}

// checkRoom says why this machine cannot hold n hosts, or returns nil if it can.
func checkRoom(n int) error {
	if n < 0 || n > maxHosts {
		return fmt.Errorf("a lab has up to %d hosts, not %d", maxHosts, n)
	}
	const inotifyPerHost = 5
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_user_instances")
	if err != nil {
		return err
	}
	if limit, _ := strconv.Atoi(strings.TrimSpace(string(text))); n*inotifyPerHost > limit {
		return fmt.Errorf("%d hosts need %d inotify instances: raise the sysctl fs.inotify.max_user_instances from %d",
			n, n*inotifyPerHost, limit)
	}
	return nil
}
