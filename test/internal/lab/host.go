package lab

import (
	"bytes"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Host is one machine of a lab. Its methods enter the host's namespaces directly, so
// they depend neither on Suil nor on the host's sshd, sudo or firewall.
type Host struct {
	Name    string
	Address string
	// HostKey is sshd's public key, as "type base64".
	HostKey string

	mac string
	lab *Lab
	// pid is that of the host's systemd, as this machine sees it. It is 0, which nsenter refuses, while the host is down.
	pid      atomic.Int64
	keptDown atomic.Bool
	// switching is held while the host is switched on or off, and guards container.
	switching sync.Mutex
	container *container
}

// Command returns a command that runs a sh script on the host as root, with args as $1 and up.
func (h *Host) Command(script string, args ...string) *exec.Cmd {
	enter := []string{"--all", "--target", strconv.FormatInt(h.pid.Load(), 10), "--", "sh", "-ec", script, "sh"}
	cmd := exec.Command("nsenter", append(enter, args...)...)
	cmd.Env = hostEnv()
	return cmd
}

// Try runs a script as Command does, stopping at its first failure, and returns its trimmed output.
func (h *Host) Try(script string, args ...string) (string, error) {
	return output(h.Command(script, args...))
}

// Run is like Try, but fails the test if the script fails.
func (h *Host) Run(tb testing.TB, script string, args ...string) string {
	tb.Helper()
	out, err := h.Try(script, args...)
	if err != nil {
		tb.Fatalf("on %s: %s: %v", h.Name, script, err)
	}
	return out
}

// Await runs a script until it succeeds, and fails the test if it never does.
func (h *Host) Await(tb testing.TB, script string, args ...string) {
	tb.Helper()
	Await(tb, func() error {
		if _, err := h.Try(script, args...); err != nil {
			return fmt.Errorf("on %s: %s: %w", h.Name, script, err)
		}
		return nil
	})
}

// Install installs packages from the host's local repository.
func (h *Host) Install(tb testing.TB, packages ...string) {
	tb.Helper()
	h.Run(tb, `apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"`, packages...)
}

// WriteFile writes a file on the host, making its parents if they are missing.
func (h *Host) WriteFile(tb testing.TB, path, content string, perm fs.FileMode) {
	tb.Helper()
	cmd := h.Command(`mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"`, path, fmt.Sprintf("%o", perm))
	cmd.Stdin = strings.NewReader(content)
	if _, err := output(cmd); err != nil {
		tb.Fatalf("writing %s on %s: %v", path, h.Name, err)
	}
}

// Upload copies a file of this machine to the host.
func (h *Host) Upload(tb testing.TB, from, to string, perm fs.FileMode) {
	tb.Helper()
	content, err := os.ReadFile(from)
	if err != nil {
		tb.Fatal(err)
	}
	h.WriteFile(tb, to, string(content), perm)
}

// ReadFile returns the exact content of a file on the host.
func (h *Host) ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	content, err := h.Command(`cat "$1"`, path).Output()
	if err != nil {
		tb.Fatalf("reading %s on %s: %v", path, h.Name, err)
	}
	return string(content)
}

// Reboot shuts the host down cleanly and waits until it is up again. It keeps its
// disk and loses its network's state: rules, sysctls and connections. So it does when it reboots itself.
func (h *Host) Reboot(tb testing.TB) {
	tb.Helper()
	h.switching.Lock()
	defer h.switching.Unlock()
	_, err := h.Try("systemctl poweroff") // The shutdown may kill systemctl itself.
	select {
	case <-h.container.stopped:
	case <-time.After(waitLimit):
		tb.Fatalf("%s did not shut down: %v", h.Name, err)
	}
	if err := h.bootAgain(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

// KeepDown makes the host stay down when it next reboots itself, until [Host.PowerOn].
func (h *Host) KeepDown() { h.keptDown.Store(true) }

// AwaitDown waits until a host that is kept down has shut down.
func (h *Host) AwaitDown(tb testing.TB) {
	tb.Helper()
	Await(tb, func() error {
		if h.pid.Load() != 0 {
			return fmt.Errorf("%s is still up", h.Name)
		}
		return nil
	})
}

// PowerOn undoes KeepDown. It waits until the host has shut down, and then until it is up again.
func (h *Host) PowerOn(tb testing.TB) {
	tb.Helper()
	h.AwaitDown(tb)
	h.switching.Lock()
	defer h.switching.Unlock()
	h.keptDown.Store(false)
	if err := h.bootAgain(tb.Context()); err != nil {
		tb.Fatal(err)
	}
}

// BootID returns the id of the host's boot. Though hosts share a kernel, each boot of each has its own.
func (h *Host) BootID(tb testing.TB) string {
	tb.Helper()
	return h.Run(tb, "cat /proc/sys/kernel/random/boot_id")
}

// Cut makes the host's link lose every packet, without either end being told.
func (h *Host) Cut(tb testing.TB) {
	tb.Helper()
	if err := h.lab.network.ip(tb.Context(), "link set "+h.Name+" nomaster"); err != nil {
		tb.Fatal(err)
	}
}

// Reconnect undoes Cut, and waits until the host answers: an ARP request that
// was lost during the cut would still fail the next connection.
func (h *Host) Reconnect(tb testing.TB) {
	tb.Helper()
	if err := h.lab.network.ip(tb.Context(), "link set "+h.Name+" master switch"); err != nil {
		tb.Fatal(err)
	}
	Await(tb, func() error {
		conn, err := h.lab.Dial(tb.Context(), "tcp", net.JoinHostPort(h.Address, "22"))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// AssertNoTrace waits until no executor runs on the host, and fails the test if a file
// named after Suil is left anywhere outside /etc, where modules put their drop-ins.
func (h *Host) AssertNoTrace(tb testing.TB) {
	tb.Helper()
	h.Await(tb, `! pgrep -af '[s]uil-executor' >&2`)
	h.Await(tb, `! find / \( -path /proc -o -path /sys -o -path /etc -o -path /usr \) -prune -o \
		\( -name 'suil-*' -o -name '.suil*' \) -print | grep . >&2`)
}

// output runs a command and returns its trimmed output. An error carries its error output.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), err
}
