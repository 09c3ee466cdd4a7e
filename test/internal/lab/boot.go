package lab

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/testkit/loopback"
)

//go:embed boot.sh
var bootScript string

// hostEnv is the environment of whatever runs on a host other than by SSH.
func hostEnv() []string {
	return []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"}
}

func hostNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWPID | syscall.CLONE_NEWNET,
		Unshareflags: syscall.CLONE_NEWNS,
		Setsid:       true,
	}
}

// A container is one boot of a host.
type container struct {
	script *exec.Cmd
	// power keeps the container running until it is closed.
	power io.WriteCloser
	// stopped is closed when the host has shut down.
	stopped chan struct{}
}

// rebootStatus is the exit status of systemd-nspawn for a host that reboots.
const rebootStatus = "133"

// newHost writes the few files in which a host differs from the image: its name and its host key.
func (l *Lab) newHost(number int) (*Host, error) {
	h := &Host{
		Name:    fmt.Sprintf("h%d", number),
		Address: fmt.Sprintf("10.213.0.%d", 10+number),
		mac:     fmt.Sprintf("02:00:0a:d5:00:%02x", 10+number),
		lab:     l,
	}
	etc := filepath.Join(h.dir(), "upper", "etc")
	keyFile := filepath.Join(etc, "ssh", "ssh_host_ed25519_key")
	if err := os.MkdirAll(filepath.Dir(keyFile), 0o755); err != nil {
		return nil, err
	}
	public, err := loopback.NewKey(keyFile)
	if err != nil {
		return nil, err
	}
	h.HostKey = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	return h, errors.Join(
		os.WriteFile(filepath.Join(etc, "hostname"), []byte(h.Name+"\n"), 0o644),
		os.WriteFile(filepath.Join(etc, "hosts"), []byte("127.0.0.1 localhost\n127.0.1.1 "+h.Name+"\n"), 0o644),
		os.WriteFile(keyFile+".pub", []byte(h.HostKey+"\n"), 0o644),
	)
}

func (h *Host) dir() string    { return filepath.Join(h.lab.scratch.dir, h.Name) }
func (h *Host) log() string    { return filepath.Join(h.dir(), "log") }
func (h *Host) cgroup() string { return filepath.Join(h.lab.scratch.cgroup, h.Name) }

// boot starts the host, with a clean network, and waits for its services.
func (h *Host) boot(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	err := h.powerOn(func() { cancel(errors.New("it stopped")) })
	if err == nil {
		err = h.plugIn(ctx)
	}
	if err == nil {
		err = poll(ctx, h.booted)
	}
	if err != nil {
		log, _ := os.ReadFile(h.log())
		return fmt.Errorf("booting %s: %w\n%s", h.Name, err, log)
	}
	return nil
}

// bootAgain replaces a container that has stopped. The caller holds h.switching.
func (h *Host) bootAgain(ctx context.Context) error {
	h.powerOff()
	if err := removeCgroup(h.cgroup()); err != nil {
		return err
	}
	return h.boot(ctx)
}

// restart does a firmware's part for a container that has stopped in order to reboot.
func (h *Host) restart(c *container) {
	h.switching.Lock()
	defer h.switching.Unlock()
	if h.container != c || h.keptDown.Load() {
		return
	}
	if err := h.bootAgain(h.lab.running); err != nil && h.lab.running.Err() == nil {
		fmt.Fprintln(os.Stderr, "lab:", err) // Whoever waits for the host fails.
	}
}

func (h *Host) powerOn(onStop func()) error {
	if err := os.Mkdir(h.cgroup(), 0o755); err != nil {
		return err
	}
	log, err := os.Create(h.log())
	if err != nil {
		return err
	}
	defer log.Close()

	cgroup := filepath.Join(filepath.Base(h.lab.scratch.cgroup), h.Name)
	disk := "volatile"
	if h.lab.durable {
		disk = "rw"
	}
	c := &container{
		script:  exec.Command("sh", "-c", bootScript, "boot.sh", h.Name, h.lab.image.root(), h.dir(), cgroup, disk),
		stopped: make(chan struct{}),
	}
	c.script.Env, c.script.Stderr, c.script.SysProcAttr = hostEnv(), log, hostNamespaces()
	if c.power, err = c.script.StdinPipe(); err != nil {
		return err
	}
	status, err := c.script.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.script.Start(); err != nil {
		return err
	}
	h.container = c
	go func() {
		line := bufio.NewScanner(status)
		rebooting := line.Scan() && line.Text() == rebootStatus
		h.pid.Store(0)
		close(c.stopped)
		if onStop(); rebooting {
			h.restart(c)
		}
	}()
	return nil
}

func (h *Host) plugIn(ctx context.Context) error {
	// The link of an earlier boot goes only when the kernel gets round to it.
	_ = h.lab.network.ip(ctx, "link delete "+h.Name)
	err := h.lab.network.ip(ctx, fmt.Sprintf("link add %s master switch up type veth peer name eth0 address %s netns %d",
		h.Name, h.mac, h.container.script.Process.Pid))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(h.container.power, "%s/24\n", h.Address)
	return err
}

// booted returns nil once systemd has started all that it is going to.
func (h *Host) booted() error {
	pids, err := os.ReadFile(filepath.Join(h.cgroup(), "payload", "init.scope", "cgroup.procs"))
	if err != nil {
		return err
	}
	// For a moment each of systemd's children is in its cgroup too.
	if len(strings.Fields(string(pids))) != 1 {
		return errors.New("systemd is still starting")
	}
	pid, err := strconv.ParseInt(strings.TrimSpace(string(pids)), 10, 64)
	if err != nil {
		return err
	}
	h.pid.Store(pid)
	state, err := h.Try("systemctl is-system-running --wait")
	if state == "degraded" { // A test may break a unit and then reboot.
		return nil
	}
	return err
}

func (h *Host) powerOff() {
	if h.container != nil {
		h.container.power.Close()
		<-h.container.stopped
		_ = h.container.script.Wait() // boot reports its failures.
		h.container = nil
	}
}
