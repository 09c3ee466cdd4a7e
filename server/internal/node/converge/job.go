package converge

import (
	"context"
	"io"
	"net/netip"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// Job is one node's part in a run.
type Job struct {
	Node string
	// Dial is called at the start, and again after a reboot or a lost connection. Every
	// session that it returns is closed before Plan or Apply returns.
	Dial Dialer
	// Expect, if set, is called after the first Dial. It returns nil, or the catalogue that Compile
	// will probably return, whose resources are then observed in the same round trip as the facts.
	Expect func() *catalog.Catalog
	// Compile returns the node's catalogue, given its fresh facts.
	Compile   func(context.Context, *suilv1.Facts, Prober) (*catalog.Catalog, error)
	Store     Store
	Downloads kind.Fetcher
	// Key seals what must not be stored in the clear, and makes digests that cannot test a guess.
	Key *secret.StoreKey
	// Packages, if set, learns what is installed on the node when the run ends.
	Packages *installed.Watch
	// Emit, if set, receives progress events. It is never called concurrently.
	Emit func(*suilv1.Event)
	// Approved, if set, is the node's report in the plan that binds an apply.
	Approved *suilv1.Report
	// Resumed, if set, is how an earlier apply of that plan left the node.
	Resumed *suilv1.Binding
	// Resumes says that the run goes on with an earlier one, and so must not repeat its reboots.
	Resumes bool
	// Removals says how much the run takes away of what has left the catalogue.
	Removals Removals
	// ImageSecrets names the resources whose secrets may go into the node, if it is an image.
	ImageSecrets []string
	// NoReboot, if set, is why the run may not reboot the node. A reboot that is due then stays owed.
	NoReboot error
	// BeforeChange, if set, is called once, when a forecast first shows a change. That is so in a plan too.
	// It reports whether it has changed the node itself. If it fails, so does the run.
	BeforeChange func(context.Context, *Session) (changedNode bool, _ error)
	// Converged, if set, is called as the last thing in an apply that has neither failed nor been
	// stopped. Both may use the session that they are given, and must not close it.
	Converged func(context.Context, *Session)
}

// Removals is how much a run takes away of what has left the catalogue.
type Removals int

const (
	// Revoke takes away what grants access or runs by itself, and lists the rest.
	Revoke Removals = iota
	// Prune also removes the rest, as far as Suil created it. With a partial catalogue it is Revoke.
	Prune
	// Overlook neither takes away nor lists anything. It is for a run that only restores an earlier
	// catalogue, and for a catalogue that is applied once.
	Overlook
)

// Store keeps what one node's runs leave behind. A write is durable when it returns.
type Store interface {
	SaveCatalog(context.Context, *suilv1.Catalog) error
	// Memory returns the zero value if nothing was ever applied to the node.
	Memory(context.Context) (Memory, error)
	SaveMemory(context.Context, Memory) error
	// SetChanged is called with true before the first operation that may change the
	// node, and again with false if it turns out that none did.
	SetChanged(ctx context.Context, changed bool) error
	// KeepOriginals is called before the changes that would lose them are sent.
	KeepOriginals(context.Context, []Original) error
}

// Dialer starts an executor on a job's node. An executor that is not read-only
// holds the node's lock until its session is closed. The context limits only
// the dialing: the session outlives it.
type Dialer func(ctx context.Context, readOnly bool) (*Session, error)

// Session is a running executor, and the login that started it.
type Session struct {
	Conn  Conn
	Login Login
	// HostKey is the key that the node presented, or "" on the local transport.
	HostKey string
	// Delays holds what has been slow on this session so far.
	Delays Delays
}

// Conn is a connection to an executor. Closing it ends the executor.
type Conn interface {
	grpc.ClientConnInterface
	io.Closer
}

// Login is how the server gets onto the node. Guarded changes must not break it.
type Login struct {
	// Users are the accounts that the server logs in as. The declared one comes first.
	Users []string
	// Bootstrap says that the declared login need not work until the run has set it up.
	Bootstrap bool
	// Logged says that sudo logs all that passes to and from the executor.
	Logged bool
	// Far says that a round trip takes longer than a few milliseconds of the node's work.
	Far bool
	// Confirm logs in and escalates on a new connection. If it is nil, as on the
	// local transport, nothing is guarded.
	Confirm func(context.Context) error
	// Client and Server are the ends of the connection, as the node sees them. If
	// they are not known, only a login judges a change.
	Client, Server netip.AddrPort
	// ConfirmNext is Confirm with a new sshd, which is started with the options for this one login.
	ConfirmNext func(ctx context.Context, options []string) error
	// ConfirmCopy is Confirm with a copy of sshd's unit.
	ConfirmCopy func(context.Context, transport.UnitCopy) error
}

// RefusalError is an error of [Job.Compile] that keeps the run off the node, though the site has no mistake.
type RefusalError struct{ Cause error }

func (e RefusalError) Error() string { return e.Cause.Error() }

func (e RefusalError) Unwrap() error { return e.Cause }
