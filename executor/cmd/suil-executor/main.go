// Suil-executor is the program that Suil pushes to a node for the length of a run. It
// serves gRPC on its standard input and output, and exits when the server has gone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"google.golang.org/grpc"

	"suil.dev/suil/executor/internal/child"
	"suil.dev/suil/executor/internal/image"
	"suil.dev/suil/executor/internal/nodelock"
	"suil.dev/suil/executor/internal/service"
	"suil.dev/suil/executor/internal/trial"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/heap"
	"suil.dev/suil/internal/stdio"
)

type options struct {
	token    string
	holder   string
	readOnly bool
	trySSHD  bool
	image    bool
	confined bool
	lockWait time.Duration
}

func main() {
	heap.DelayFirstCollection()
	var o options
	flag.StringVar(&o.token, "token", "", "the prefix of the lines that are meant for the server")
	flag.StringVar(&o.holder, nodelock.HolderFlag, "", "the run to name to others while the node is locked")
	flag.BoolVar(&o.readOnly, "read-only", false, "refuse operations, and take no lock")
	flag.DurationVar(&o.lockWait, "lock-wait", 0, "how long to wait for another run to end")
	flag.BoolVar(&o.trySSHD, "try-sshd", false, "carry one connection to a new sshd; the arguments are its client, its server and the options")
	flag.BoolVar(&o.image, "image", false, "build an image, even outside a chroot")
	flag.BoolVar(&o.confined, image.ConfinedFlag, false, "this is the second start of an executor that builds an image")
	flag.Parse()

	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "suil-executor:", err)
		os.Exit(1)
	}
}

// trySSHD joins standard input and output to a new sshd, until either end hangs up.
func trySSHD(ctx context.Context, token string, args []string) error {
	if len(args) < 2 {
		return errors.New("-try-sshd needs two addresses")
	}
	conn, err := trial.Start(ctx, args[0], args[1], args[2:])
	if err != nil {
		return err
	}
	fmt.Printf("\n%s %s\n", token, stdio.Hello)
	ctx, end := context.WithCancel(ctx)
	relay := func(to io.Writer, from io.Reader) {
		defer end()
		_, _ = io.Copy(to, from) // The server sees any failure as the end of the connection.
	}
	go relay(conn, os.Stdin)
	go relay(os.Stdout, conn)
	<-ctx.Done()
	return nil
}

// confine keeps an image build from the running system. It reports whether another process has done the run.
func confine(o options) (done bool, _ error) {
	if o.confined {
		return false, image.Enter()
	}
	if building, err := image.Detect(o.image); !building {
		return false, err
	}
	return image.Confine()
}

func run(o options) error {
	if o.token == "" {
		return errors.New("suilctl and suild start this program on nodes; it is not for running by hand")
	}
	// The guard must be able to undo a change after the connection is lost. These are
	// caught rather than ignored because children would inherit ignoring them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	// Should this fail, the shell that uploaded the file removes it after the run.
	if !o.confined {
		_ = os.Remove(os.Args[0])
	}
	syscall.Umask(0o022) // What tools create must not depend on who logged in.
	// The login's home may be closed to a command's user, or about to be unmounted.
	if err := os.Chdir("/"); err != nil {
		return err
	}

	keeper := new(child.Keeper)
	if o.trySSHD {
		return trySSHD(ctx, o.token, flag.Args())
	}
	if done, err := confine(o); done || err != nil {
		return err
	}
	if !o.readOnly {
		lock, err := nodelock.Acquire(nodelock.Path(), o.lockWait)
		if held, ok := errors.AsType[*nodelock.HeldError](err); ok {
			fmt.Printf("\n%s %s %s\n", o.token, stdio.Locked, held.Holder)
		}
		if err != nil {
			return err
		}
		defer lock.Close()
		keeper.Lock = lock
	}
	defer keeper.Close()

	link := stdio.Conn(os.Stdin, os.Stdout)
	executor := service.New(link, o.readOnly)
	defer executor.Close() // Undoes unconfirmed guarded changes while the node is still locked.

	greeting := stdio.Hello
	if isLogged() {
		greeting += " " + stdio.Logged
	}
	fmt.Printf("\n%s %s\n", o.token, greeting)
	stdio.Serve(ctx, link, func(server grpc.ServiceRegistrar) {
		executorv1.RegisterExecutorServiceServer(server, executor)
	}, keptBy(keeper)...)
	return nil
}
