// Package trial starts an sshd for one connection, so that the server can try a login
// with the configuration that the running sshd has not read yet. It listens on no port of the node.
package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/tool"
)

// Start runs sshd with options, and returns the client's end of its connection. To sshd, the
// connection goes from client to server, since its rules may name those addresses.
func Start(ctx context.Context, client, server string, options []string) (io.ReadWriteCloser, error) {
	from, fromErr := netip.ParseAddrPort(client)
	to, toErr := netip.ParseAddrPort(server)
	sshd, err := tool.Find("sshd")
	if err := errors.Join(fromErr, toErr, err); err != nil {
		return nil, err
	}

	var near, far *os.File
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets this thread.
		err := isolate(ctx, from.Addr(), to.Addr())
		if err == nil {
			near, far, err = connect(from, to)
		}
		done <- err
	}()
	if err := <-done; err != nil {
		return nil, fmt.Errorf("make a private network: %w", err)
	}
	defer far.Close()

	// sshd itself runs in the node's own network, where PAM may need a directory server.
	cmd := exec.Command(sshd, append([]string{"-i"}, options...)...)
	cmd.Stdin, cmd.Stdout, cmd.Env = far, far, []string{"PATH=" + tool.Path}
	return near, cmd.Start()
}

// isolate moves this thread to a new network that has the addresses.
func isolate(ctx context.Context, addresses ...netip.Addr) error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	call := tool.Command("ip", "-batch", "-")
	call.Stdin = "link set lo up\n"
	for _, address := range addresses {
		call.Stdin += "address replace " + address.WithZone("").String() + " dev lo\n"
	}
	_, err := call.Output(ctx)
	return err
}

// connect returns both ends of a TCP connection. If it fails the program ends, so it closes nothing.
func connect(from, to netip.AddrPort) (near, far *os.File, err error) {
	listener, address, err := bind(to)
	if err != nil {
		return nil, nil, err
	}
	client, _, err := bind(from)
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(unix.Listen(listener, 1), unix.Connect(client, address)); err != nil {
		return nil, nil, err
	}
	server, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	return os.NewFile(uintptr(client), "client"), os.NewFile(uintptr(server), "server"), err
}

func bind(at netip.AddrPort) (socket int, address unix.Sockaddr, err error) {
	family := unix.AF_INET6
	address = &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())}
	if at.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	if socket, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
		err = errors.Join(unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1), unix.Bind(socket, address))
	}
	return socket, address, err
}
