package lab

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Gateway is the address that hosts see the lab's commands come from.
const Gateway = "10.213.0.1"

// A network is a namespace with a loopback, and a bridge that the hosts plug into.
type network struct {
	namespace *os.File
}

func newNetwork(ctx context.Context) (*network, error) {
	namespace, err := onSpareThread(func() (*os.File, error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return nil, err
		}
		return os.Open("/proc/thread-self/ns/net")
	})
	if err != nil {
		return nil, fmt.Errorf("making the lab's network: %w", err)
	}
	n := &network{namespace}
	err = n.ip(ctx,
		"link set lo up",
		"link add switch address 02:00:0a:d5:00:01 up type bridge",
		"address add "+Gateway+"/24 dev switch")
	if err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func (n *network) close() { n.namespace.Close() }

func (n *network) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	enter := fmt.Sprintf("--net=/proc/%d/fd/%d", os.Getpid(), n.namespace.Fd())
	return exec.CommandContext(ctx, "nsenter", append([]string{enter, "--", name}, args...)...)
}

// ip runs commands of ip(8) in the network.
func (n *network) ip(ctx context.Context, commands ...string) error {
	cmd := n.command(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	_, err := output(cmd)
	return err
}

// Command returns a command that runs on this machine, but in the lab's network: it
// reaches the hosts, a loopback that only this lab has, and nothing else. If it is
// still running when the lab closes, it is killed.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	cmd := l.network.command(context.Background(), name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(l.scratch.commands.Fd())}
	return cmd
}

// SSH logs in to a host with OpenSSH's client and runs a command there.
func (l *Lab) SSH(user string, h *Host, command string) (string, error) {
	// The client's own first choice of key exchange takes it a tenth of a second to prepare.
	return output(l.Command("ssh", "-F", l.SSHConfig, "-o", "BatchMode=yes", "-o", "ConnectTimeout=20",
		"-o", "KexAlgorithms=^curve25519-sha256", "-l", user, h.Name, command))
}

// Dial connects to an IP address and port from inside the lab's network.
func (l *Lab) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	// A name would be resolved, and perhaps dialled, by threads outside the lab.
	if host, _, _ := net.SplitHostPort(address); net.ParseIP(host) == nil {
		return nil, fmt.Errorf("dialling %q in the lab: not an IP address and port", address)
	}
	return inNetwork(l.network, func() (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	})
}

// Listen listens for TCP inside the lab's network, on its loopback or on Gateway,
// until the test ends.
func (l *Lab) Listen(tb testing.TB, address string) net.Listener {
	tb.Helper()
	listener, err := inNetwork(l.network, func() (net.Listener, error) { return net.Listen("tcp", address) })
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	return listener
}

// Get fetches a page from inside the lab's network, over a new connection.
func (l *Lab) Get(tb testing.TB, url string) string {
	tb.Helper()
	client := http.Client{Timeout: waitLimit, Transport: &http.Transport{DialContext: l.Dial, DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		tb.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		tb.Fatalf("GET %s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}

// inNetwork calls open inside the network. A socket stays in the namespace it was opened in.
func inNetwork[T any](n *network, open func() (T, error)) (T, error) {
	return onSpareThread(func() (socket T, err error) {
		if err := unix.Setns(int(n.namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return socket, err
		}
		return open()
	})
}

// onSpareThread calls f on a thread that runs nothing afterwards, so f may change its namespaces.
func onSpareThread[T any](f func() (T, error)) (result T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		result, err = f()
	}()
	<-done
	return result, err
}
