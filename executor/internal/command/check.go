package command

import (
	"context"
	"fmt"
	"io"
	"net"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const maxCheckOutput = 16 << 10

// Check retries a command or a TCP connection until it succeeds or the timeout passes. If it fails,
// only the last attempt's output is written.
func Check(ctx context.Context, check *executorv1.Check, output io.Writer) error {
	timeout := time.Duration(check.GetTimeoutNanoseconds())
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var failure error
	var printed []byte
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		head := &Head{Limit: maxCheckOutput}
		err := attempt(ctx, check, head)
		if err == nil {
			return nil
		}
		// An attempt that the deadline cut short says less than the one before.
		if failure == nil || ctx.Err() == nil {
			failure, printed = err, head.Bytes
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			_, _ = output.Write(printed) // The failure matters more than its output.
			return fmt.Errorf("still failing after %v: %w", timeout, failure)
		}
	}
}

func attempt(ctx context.Context, check *executorv1.Check, output io.Writer) error {
	if check.GetCommand() != nil {
		return Run(ctx, check.GetCommand(), output)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", check.GetTcp())
	if err != nil {
		return err
	}
	return conn.Close()
}
