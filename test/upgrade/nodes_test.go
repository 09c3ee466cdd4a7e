package upgrade_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"suil.dev/suil/internal/testkit/loopback"
)

// The stored revisions name this folder and these addresses, so they can never change.
const (
	stageDir       = "/tmp/suil-upgrade"
	credentialsDir = stageDir + "/credentials"
)

var addresses = map[string]string{
	"web1":   "127.78.45.1:17822",
	"web2":   "127.78.45.2:17822",
	"db1":    "127.78.45.3:17822",
	"cache1": "127.78.45.4:17822",
}

// nodes are empty loopback nodes with new keys, at the places that the fixtures name.
type nodes struct {
	// open lets connections through. Until then they wait, so a run that the
	// schedule starts cannot end and change the server's answers.
	open     func()
	hostKeys map[string]string
}

// startNodes waits until no other test process has the places, and takes them.
func startNodes(t *testing.T) *nodes {
	t.Helper()
	lock := listen(t, "127.78.45.100:17822")
	t.Cleanup(func() { lock.Close() })
	check(t, os.RemoveAll(stageDir))
	check(t, os.Mkdir(stageDir, 0o700))
	t.Cleanup(func() { check(t, os.RemoveAll(stageDir)) })
	check(t, os.Mkdir(credentialsDir, 0o700))
	key := must(loopback.NewKey(filepath.Join(credentialsDir, "key")))(t)

	opened := make(chan struct{})
	n := &nodes{open: sync.OnceFunc(func() { close(opened) }), hostKeys: map[string]string{}}
	for name, address := range addresses {
		check(t, os.MkdirAll(onNode(name, ""), 0o700))
		node := must(loopback.Start(onNode(name, ""), key))(t)
		n.hostKeys[name] = node.HostKey
		front := listen(t, address)
		var forwarding sync.WaitGroup
		forwarding.Go(func() {
			select {
			case <-opened:
				forward(front, fmt.Sprint("127.0.0.1:", node.Port))
			case <-t.Context().Done():
			}
		})
		t.Cleanup(func() {
			front.Close()
			forwarding.Wait()
			node.Close()
		})
	}
	n.trust(t)
	return n
}

// trust lists these nodes alone in known_hosts, which beats a key that the store has accepted.
func (n *nodes) trust(t *testing.T, names ...string) {
	t.Helper()
	var lines strings.Builder
	for _, name := range names {
		host, port, _ := strings.Cut(addresses[name], ":")
		fmt.Fprintf(&lines, "[%s]:%s %s\n", host, port, n.hostKeys[name])
	}
	write(t, filepath.Join(credentialsDir, "known_hosts"), lines.String())
}

func listen(t *testing.T, address string) (listener net.Listener) {
	t.Helper()
	await(t, address+" is free", func() bool {
		var err error
		if listener, err = net.Listen("tcp", address); !errors.Is(err, syscall.EADDRINUSE) {
			check(t, err)
		}
		return err == nil
	})
	return listener
}

// forward joins each connection to a new one to the address, until front is closed.
func forward(front net.Listener, address string) {
	relay := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // The server reports a connection that breaks.
	}
	for {
		client, err := front.Accept()
		if err != nil {
			return
		}
		node, err := net.Dial("tcp", address)
		if err != nil {
			client.Close()
			continue
		}
		go relay(node, client)
		go relay(client, node)
	}
}

func onNode(node, file string) string { return filepath.Join(stageDir, "nodes", node, file) }

// contentOf returns "" for a file that the node does not have.
func contentOf(node, file string) string {
	content, _ := os.ReadFile(onNode(node, file))
	return string(content)
}
