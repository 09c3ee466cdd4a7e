package lab

import (
	"context"
	"fmt"
)

// Throttle puts the lab's commands behind one thin uplink, until the returned function is called.
// It limits what they send to the hosts, and queues up to 100 ms of that, as a small router does.
func (l *Lab) Throttle(ctx context.Context, kilobitsPerSecond int) (undo func() error, err error) {
	tc := func(ctx context.Context, args ...string) error {
		_, err := output(l.network.command(ctx, "tc", append([]string{"qdisc"}, args...)...))
		return err
	}
	undo = func() error { return tc(context.WithoutCancel(ctx), "delete", "dev", "switch", "root") }
	return undo, tc(ctx, "add", "dev", "switch", "root", "tbf", "rate", fmt.Sprintf("%dkbit", kilobitsPerSecond), "burst", "32kb", "latency", "100ms")
}
