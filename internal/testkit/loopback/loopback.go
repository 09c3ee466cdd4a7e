// Package loopback runs throwaway nodes for the demo and for tests. A node is an SSH
// server on 127.0.0.1 that runs commands as the current user, with a home of its own.
package loopback

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// A Node is one running SSH server.
type Node struct {
	// Port is where it listens on 127.0.0.1.
	Port int
	// HostKey is its public key, as "type base64".
	HostKey string

	home    string
	config  *ssh.ServerConfig
	stop    context.CancelFunc
	running sync.WaitGroup
}

// NewKey writes a new private key to a file, and returns its public half.
func NewKey(path string) (ssh.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	return ssh.NewPublicKey(public)
}

// Start starts a node that lets in the holder of one key, under any user name.
func Start(home string, authorized ssh.PublicKey) (*Node, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	hostKey, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { listener.Close() })
	n := &Node{
		Port:    listener.Addr().(*net.TCPAddr).Port,
		HostKey: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(hostKey.PublicKey()))),
		home:    home,
		stop:    stop,
		config: &ssh.ServerConfig{
			PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
				if !bytes.Equal(key.Marshal(), authorized.Marshal()) {
					return nil, errors.New("unknown key")
				}
				return &ssh.Permissions{}, nil
			},
		},
	}
	n.config.AddHostKey(hostKey)
	n.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			n.running.Go(func() { n.serve(ctx, conn) })
		}
	})
	return n, nil
}

// Close drops the node's connections, and waits for the commands that they started.
func (n *Node) Close() error {
	n.stop()
	n.running.Wait()
	return nil
}

func (n *Node) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, channels, requests, err := ssh.NewServerConn(conn, n.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if opening.ChannelType() != "session" {
			_ = opening.Reject(ssh.Prohibited, "only sessions are served")
		} else if channel, requests, err := opening.Accept(); err == nil {
			n.running.Go(func() { n.session(channel, requests) })
		}
	}
}

// session serves one exec request (RFC 4254, section 6.5). A failure to answer means
// that the client has gone, and leaves nothing to do.
func (n *Node) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var payload struct{ Command string }
		ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(ok, nil)
		if ok {
			go ssh.DiscardRequests(requests)
			status := struct{ Status uint32 }{n.run(payload.Command, channel)}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

func (n *Node) run(command string, channel ssh.Channel) (status uint32) {
	const cannotRun = 126
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = n.home, channel, channel.Stderr()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + n.home, "SUIL_NODE_LOCK=" + n.home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// With the channel as Stdin, Wait would also wait for the client to close it.
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return cannotRun
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel)
	}()
	_ = cmd.Wait()
	return uint32(cmd.ProcessState.ExitCode()) & 0xff
}
