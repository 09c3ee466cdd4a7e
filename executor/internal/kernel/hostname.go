// Package kernel reads and changes the running kernel's settings and host name.
package kernel

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// SetHostname sets the kernel's host name, and records how to undo it.
func SetHostname(op *executorv1.SetHostname, journal *guard.Journal) error {
	old, err := os.Hostname()
	if err != nil {
		return err
	}
	if err := unix.Sethostname([]byte(op.GetName())); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	journal.Add(func(context.Context) error { return unix.Sethostname([]byte(old)) })
	return nil
}
