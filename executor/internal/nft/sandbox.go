package nft

import (
	"encoding/binary"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// inSandbox calls f on a thread in a new network namespace, which the programs
// it starts inherit. The namespace has a stand-in for each of the node's
// interfaces that script mentions, since rules such as `iif eth0` need one.
func inSandbox(script string, f func() error) error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets this thread.
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			done <- fmt.Errorf("make a network namespace to try the table in: %w", err)
			return
		}
		for _, link := range links {
			if link.Flags&net.FlagLoopback == 0 && strings.Contains(script, link.Name) {
				addLink(link.Name)
			}
		}
		done <- f()
	}()
	return <-done
}

// addLink makes a veth interface. It avoids the dummy type, whose kernel module adds an interface to
// the node when it loads. Errors are ignored: if the rules need the link, nft reports it.
func addLink(name string) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return
	}
	defer unix.Close(socket)
	body := slices.Concat(
		make([]byte, unix.SizeofIfInfomsg),
		attribute(unix.IFLA_IFNAME, []byte(name+"\x00")),
		attribute(unix.IFLA_LINKINFO, attribute(unix.IFLA_INFO_KIND, []byte("veth"))),
	)
	header := make([]byte, unix.SizeofNlMsghdr)
	binary.NativeEndian.PutUint32(header, uint32(len(header)+len(body)))
	binary.NativeEndian.PutUint16(header[4:], unix.RTM_NEWLINK)
	binary.NativeEndian.PutUint16(header[6:], unix.NLM_F_REQUEST|unix.NLM_F_CREATE)
	// The kernel has dealt with the request by the time this returns.
	_ = unix.Sendto(socket, append(header, body...), 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK})
}

// attribute encodes a netlink attribute, padded to four bytes.
func attribute(kind uint16, value []byte) []byte {
	encoded := binary.NativeEndian.AppendUint16(nil, uint16(unix.SizeofRtAttr+len(value)))
	encoded = binary.NativeEndian.AppendUint16(encoded, kind)
	return slices.Concat(encoded, value, make([]byte, -len(value)&3))
}
