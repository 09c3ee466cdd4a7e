// Package server is Suil's entry point for Go programs. [Embed] runs a server inside
// the process, which is called through suil.v1 like any other. The other functions
// write the files of a site, and need no server.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// MaxResponseSize is the size of message that a client should accept. The
// catalogue or report of a large node passes gRPC's default of 4 MiB.
const MaxResponseSize = 256 << 20

// Options configure an embedded server.
type Options struct {
	// Site is the site's folder.
	Site string
	// State is the folder for history and facts. The default is .suil in Site.
	State string
	// Classifier is a program that lists more nodes than the site's files do.
	Classifier string
	// AgeKey is an age identity, and AgeKeyFile a list of files that hold identities.
	AgeKey, AgeKeyFile string
	// SSHConfig names an ssh_config. Empty means OpenSSH's default files, and "none" reads no file.
	SSHConfig string
	// SudoPassword is used for nodes that have no sudo_password.
	SudoPassword string
	// Passphrase asks for the passphrase of a key file. It may be nil.
	Passphrase func(keyFile string) ([]byte, error)
}

// Embedded is a connection to a server inside this process, which answers
// suil.v1 as suild does. Its current revision is whatever is in the site's folder,
// and every call is made as the local user.
type Embedded struct {
	*grpc.ClientConn

	instance *serve.Instance
	server   *grpc.Server
}

// Embed starts a server and connects to it. Calls that only read the site do not
// touch the state folder. The first other call locks it until Close, or fails with
// UNAVAILABLE if another process has locked it.
//
// Panics, and errors that no call can return, go to the handler of [slog.Default].
func Embed(o Options) (*Embedded, error) {
	if o.Site == "" {
		return nil, errors.New("no site folder is given")
	}
	i, err := serve.Start(context.Background(), serve.Config{
		Site:       o.Site,
		Classifier: o.Classifier,
		State:      cmp.Or(o.State, filepath.Join(o.Site, ".suil")),
		Embedded:   true,
		AgeKey:     o.AgeKey,
		AgeKeyFile: o.AgeKeyFile,
		Remote:     transport.Options{SSHConfig: o.SSHConfig, SudoPassword: o.SudoPassword, Passphrase: o.Passphrase},
		Log:        slog.New(errorsOnly{slog.Default().Handler()}),
	})
	if err != nil {
		return nil, err
	}
	listener := bufconn.Listen(256 << 10)
	conn, err := grpc.NewClient("passthrough:///embedded",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxResponseSize)),
	)
	if err != nil {
		return nil, errors.Join(err, i.Close())
	}
	server := api.NewServer(i.Backend, api.AsUser(localUser()))
	go server.Serve(listener) //nolint:errcheck // This listener fails only when Close stops the server.
	return &Embedded{ClientConn: conn, instance: i, server: server}, nil
}

// Close cancels unfinished runs, waits for their current operations, and releases
// the state folder.
func (e *Embedded) Close() error {
	err := e.ClientConn.Close()
	e.server.Stop()
	return errors.Join(err, e.instance.Drain(context.Background(), true), e.instance.SweepBriefly(context.Background()), e.instance.Close())
}

// localUser returns the user's name, or their uid if the name is not valid in an actor.
func localUser() string {
	if u, err := user.Current(); err == nil && ledgerrow.ValidateActor("user:"+u.Username) == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}

// errorsOnly is a log handler that drops everything below the level of errors.
type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (h errorsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return errorsOnly{h.Handler.WithAttrs(attrs)}
}

func (h errorsOnly) WithGroup(name string) slog.Handler { return errorsOnly{h.Handler.WithGroup(name)} }
