// Package server is Suil's entry point for Go programs. [Embed] runs a server inside
// the process, which is called through suil.v1 like any other. The other functions
// write the files of a site, and need no server.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"google.golang.org/grpc"

	"suil.dev/suil/internal/version"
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
	// OnWait, if set, is called when Close has to wait for another process's run.
	OnWait func()
}

// Embedded is a connection to a server inside this process, which answers
// suil.v1 as suild does. Its current revision is whatever is in the site's folder,
// and every call is made as the local user.
type Embedded struct {
	*grpc.ClientConn

	server *serve.Embedded
	onWait func()
}

// Embed starts a server and connects to it. Calls that only read the site do not
// touch the state folder. The first other call locks it until Close.
//
// If another embedded server of this user has locked it, that one answers such calls for as long
// as it lasts. A call fails with UNAVAILABLE if it depends on an option in which the
// two differ, or if suild has locked the folder.
//
// Panics, and errors that no call can return, go to the handler of [slog.Default].
func Embed(o Options) (*Embedded, error) {
	if o.Site == "" {
		return nil, errors.New("no site folder is given")
	}
	server, err := serve.Embed(serve.Config{
		Site:       o.Site,
		Classifier: o.Classifier,
		State:      cmp.Or(o.State, filepath.Join(o.Site, ".suil")),
		AgeKey:     o.AgeKey,
		AgeKeyFile: o.AgeKeyFile,
		Remote:     transport.Options{SSHConfig: o.SSHConfig, SudoPassword: o.SudoPassword, Passphrase: o.Passphrase},
		Log:        slog.New(errorsOnly{slog.Default().Handler()}),
	}, api.Setup{User: localUser(), Settings: o.settings()}, grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxResponseSize)))
	if err != nil {
		return nil, err
	}
	e := &Embedded{ClientConn: server.Conn, server: server, onWait: o.OnWait}
	if e.onWait == nil {
		e.onWait = func() {}
	}
	return e, nil
}

// Close cancels unfinished runs, waits for their current operations, and releases
// the state folder. If this server is doing a run for another process, Close waits for its end.
func (e *Embedded) Close() error { return e.server.Close(e.onWait) }

// settings returns what must be the same for one embedded server to answer for another.
func (o Options) settings() []api.Setting {
	var keyFiles []string
	for _, file := range filepath.SplitList(o.AgeKeyFile) {
		keyFiles = append(keyFiles, canonical(file))
	}
	return []api.Setting{
		{Name: "site folder", Value: canonical(o.Site), For: api.NeedsSite},
		{Name: "classifier", Value: canonical(o.Classifier), For: api.NeedsSite},
		{Name: "version of Suil", Value: version.Number(), For: api.NeedsAll},
		{Name: "age key", Value: fmt.Sprintf("%q %q", o.AgeKey, keyFiles), For: api.NeedsAll},
		{Name: "SSH config", Value: canonical(o.SSHConfig), For: api.NeedsAll},
		{Name: "sudo password", Value: o.SudoPassword, For: api.NeedsAll},
	}
}

// canonical returns one name for a file, however it was reached. Anything else stays as it is.
func canonical(name string) string {
	absolute, err := filepath.Abs(name)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil || name == "" {
		return name
	}
	return absolute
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
