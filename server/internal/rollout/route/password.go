package route

import (
	"context"

	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/site"
)

// FirstContact is the password of a run's bootstrap user, and the only nodes that may be sent it.
type FirstContact struct {
	password *transport.Password
	nodes    map[string]bool
}

// NewFirstContact returns a FirstContact.
func NewFirstContact(password string, nodes []*site.Node) *FirstContact {
	c := &FirstContact{password: transport.NewPassword(password), nodes: make(map[string]bool)}
	for _, node := range nodes {
		c.nodes[node.Name] = true
	}
	return c
}

type firstContactKey struct{}

// Context returns a context under which routes have the password. It travels with a run's
// work, and not in the run's record, so that nothing can store it.
func (c *FirstContact) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, firstContactKey{}, c)
}

// passwordFor returns nil if the node is to get none.
func passwordFor(ctx context.Context, node string) *transport.Password {
	if c, ok := ctx.Value(firstContactKey{}).(*FirstContact); ok && c.nodes[node] {
		return c.password
	}
	return nil
}
