package simulated

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/stdio"
)

// session plays the shell that the server asks for, and then the executor.
func (n *node) session(channel ssh.Channel) error {
	in := bufio.NewReader(channel)
	if err := bootstrap(in, channel); err != nil {
		return err
	}
	stdio.Serve(context.Background(), stdio.Conn(in, halfCloser{channel}), func(server grpc.ServiceRegistrar) {
		executorv1.RegisterExecutorServiceServer(server, n)
	})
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
			token = strings.TrimSuffix(strings.Fields(call)[0], ";")
		}
	}
	fmt.Fprintf(out, "%[1]s system Linux x86_64 cat,gzip\n%[1]s ready\n", token)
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
