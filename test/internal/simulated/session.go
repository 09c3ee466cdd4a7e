package simulated

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/stdio"
)

// session plays the shell that the server asks for, and then the executor.
func (n *node) session(channel ssh.Channel, requests <-chan *ssh.Request) error {
	defer channel.Close()
	if request, ok := <-requests; ok {
		_ = request.Reply(request.Type == "exec", nil) // The next read fails if this did.
	}
	go ssh.DiscardRequests(requests)

	in := bufio.NewReader(channel)
	if err := bootstrap(in, channel); err != nil {
		return err
	}
	server := grpc.NewServer()
	defer server.Stop()
	executorv1.RegisterExecutorServiceServer(server, n)
	_ = server.Serve(newListener(stdio.Conn(in, halfCloser{channel}))) // It ends with the connection.
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{}))
	return nil
}

// bootstrap says what the server's bootstrap.sh would, on a node that logs it in as root.
func bootstrap(in *bufio.Reader, out io.Writer) error {
	var token string
	for token == "" {
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		if call, ok := strings.CutPrefix(line, "main -token="); ok {
			token, _, _ = strings.Cut(call, " ")
		}
	}
	fmt.Fprintf(out, "%[1]s system Linux x86_64 gzip -dc\n%[1]s ready\n", token)
	var size, piece int64
	header, err := in.ReadString('\n')
	if err == nil {
		_, err = fmt.Sscan(header, &size, &piece)
	}
	if err != nil {
		return err
	}
	for ; size > 0; size -= piece {
		if _, err := io.CopyN(io.Discard, in, min(size, piece)); err != nil {
			return err
		}
		if size > piece {
			fmt.Fprintln(out, token, "more")
		}
	}
	_, err = fmt.Fprintf(out, "%[1]s starting no\n%[1]s %s\n", token, stdio.Hello)
	return err
}

// halfCloser leaves a channel open for its exit status.
type halfCloser struct{ ssh.Channel }

func (h halfCloser) Close() error { return h.CloseWrite() }

// listener accepts one connection, and fails once that has been closed.
type listener struct {
	net.Conn
	accepted bool
	closed   chan struct{}
	closing  sync.Once
}

func newListener(conn net.Conn) *listener { return &listener{Conn: conn, closed: make(chan struct{})} }

func (l *listener) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l, nil
	}
	<-l.closed
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return l.Conn.Close()
}

func (l *listener) Addr() net.Addr { return l.LocalAddr() }
