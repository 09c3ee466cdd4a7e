package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"net"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"suil.dev/suil/server/console"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store"
)

// webConsole is the console, with its connection to the API. That is in memory,
// and passes the same gate as any other, so every call needs its user's token.
type webConsole struct {
	http.Handler
	conn   *grpc.ClientConn
	server *grpc.Server
}

func newConsole(ctx context.Context, c Config, s store.Store, methods *api.API) (*webConsole, error) {
	// Servers that share a store have the same store key, and so accept each other's sign-ins.
	storeKey, err := c.OpenStoreKey(ctx, s)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(storeKey.Digest("console cookie")))

	listener := bufconn.Listen(256 << 10)
	conn, err := grpc.NewClient("passthrough:///console",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
	if err != nil {
		return nil, err
	}
	handler, err := console.New(conn, key[:], c.Log)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	server := methods.GRPC()
	go func() { _ = server.Serve(listener) }() // The listener fails only when close stops the server.
	return &webConsole{Handler: handler, conn: conn, server: server}, nil
}

// close returns when the console's calls have ended.
func (w *webConsole) close() error {
	err := w.conn.Close()
	w.server.Stop()
	return err
}
