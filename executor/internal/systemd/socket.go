package systemd

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// holders returns the running services that keep a socket from starting. It returns none for
// other units, and for a socket that starts a service for each connection.
func holders(ctx context.Context, u *unit, name string) []string {
	if !strings.HasSuffix(name, ".socket") || property[bool](ctx, u, "Socket", "Accept") {
		return nil
	}
	return u.client.running(ctx, property[[]string](ctx, u, "Unit", "Triggers"))
}

// running returns those of the units that are not stopped.
func (c *Client) running(ctx context.Context, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		state := property[string](ctx, c.unit(ctx, name), "Unit", "ActiveState")
		return state == "inactive" || state == "failed"
	})
}

// withDependents adds to units the running ones that systemd would stop together with them.
func (c *Client) withDependents(ctx context.Context, units []string) []string {
	for i := 0; i < len(units); i++ {
		u := c.unit(ctx, units[i])
		for _, relation := range []string{"RequiredBy", "BoundBy", "ConsistsOf"} {
			for _, name := range c.running(ctx, property[[]string](ctx, u, "Unit", relation)) {
				if !slices.Contains(units, name) {
					units = append(units, name)
				}
			}
		}
	}
	return units
}

// restartSocket stops a socket and the services that hold it, and starts all that this stopped,
// the socket first. The others are started even if the socket fails.
func (c *Client) restartSocket(ctx context.Context, name string, services []string, out io.Writer) error {
	units := append([]string{name}, services...)
	stopped := c.withDependents(ctx, slices.Clone(units))
	err := systemctl(ctx, out, append([]string{"stop", "--"}, units...)...)
	for _, unit := range stopped {
		err = errors.Join(err, c.start(ctx, unit, "start", out))
	}
	return err
}
