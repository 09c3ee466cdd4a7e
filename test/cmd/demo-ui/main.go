// Demo-ui shows the web console with a fleet of throwaway nodes on loopback, whose history
// comes from real runs. It needs no root, and touches nothing outside a temporary folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"suil.dev/suil/internal/testkit/testbin"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo-ui:", err)
		os.Exit(1)
	}
}

func run() error {
	if runtime.GOOS != "linux" {
		return errors.New("the demo's nodes are this machine, and nodes must run Linux")
	}
	fmt.Println("Building suild, suilctl and the executor...")
	bin, err := testbin.Build(testbin.Suild, testbin.Suilctl, testbin.SuilExecutor)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	dir, err := os.MkdirTemp("", "suil-")
	if err != nil {
		return err
	}
	d := &demo{dir: dir, bin: bin}
	err = d.perform(ctx)
	if ctx.Err() != nil {
		err = nil // Ctrl-C is how the demo ends.
	}
	fmt.Println("\nRemoving the fleet.")
	return errors.Join(err, d.close())
}

func (d *demo) perform(ctx context.Context) error {
	if err := d.startNodes(ctx); err != nil {
		return err
	}
	if err := d.startServer(ctx); err != nil {
		return err
	}
	if err := d.startConsole(); err != nil {
		return err
	}
	if err := d.makeHistory(ctx); err != nil {
		return err
	}
	fmt.Printf("\nThe fleet keeps busy until Ctrl-C. To use suilctl on it, run: . %s\n", d.path("env"))
	return d.keepBusy(ctx)
}
