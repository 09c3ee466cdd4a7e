package loopback

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"net"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// A Handler serves the command of one SSH session, and returns its exit status.
type Handler func(user, command string, channel ssh.Channel) (status uint32)

// A Node is one running SSH server.
type Node struct {
	// Port is where it listens on 127.0.0.1.
	Port int
	// HostKey is its public key, as "type base64".
	HostKey string

	handle  Handler
	config  *ssh.ServerConfig
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Serve is like [Start], but passes each command to handle instead of a shell.
func Serve(authorized ssh.PublicKey, handle Handler) (*Node, error) {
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
		handle:  handle,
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
	login, channels, requests, err := ssh.NewServerConn(conn, n.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if opening.ChannelType() != "session" {
			_ = opening.Reject(ssh.Prohibited, "only sessions are served")
		} else if channel, requests, err := opening.Accept(); err == nil {
			n.running.Go(func() { n.session(login.User(), channel, requests) })
		}
	}
}

// session serves one exec request (RFC 4254, section 6.5). A failure to answer means
// that the client has gone, and leaves nothing to do.
func (n *Node) session(user string, channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var payload struct{ Command string }
		ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(ok, nil)
		if ok {
			go ssh.DiscardRequests(requests)
			status := struct{ Status uint32 }{n.handle(user, payload.Command, channel)}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}
