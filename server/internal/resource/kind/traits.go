package kind

import (
	"context"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// A kind must implement Resource, and may implement any of these interfaces, its
// traits. For example, a kind gets its changes confirmed at once by having the method
//
//	func (*NftTable) guarded() bool { return true }
//
// Other packages ask through the functions below, and never test for a kind by name.
type (
	// pathOwner manages paths. A purge keeps them, and two owners of one path conflict.
	pathOwner interface{ paths() []string }
	// sharer can share its path with some other resources, without a conflict.
	sharer interface{ shares(other Resource) bool }
	// sweeper removes or spares paths according to what other resources manage.
	sweeper interface{ sweeps() bool }
	// editor manages a part of a file. Edits of one file are merged into one write.
	editor interface {
		edit(lines) (lines, error)
		coexists(other Resource) bool
	}
	// dependent comes after some other resources, if they are declared.
	dependent interface{ after() []ID }
	// forerunner comes before some other resources, if they are declared.
	forerunner interface{ before() []ID }
	// nicknamed has further IDs, by which a dependent may name it.
	nicknamed interface{ alsoKnownAs() []ID }
	// removable can be declared absent.
	removable interface{ absent() bool }
	// guarded is likely to lock Suil out. If that depends on the node, set Diff.Guard instead.
	guarded interface{ guarded() bool }
	// secretive has attributes that are never shown, even if no secret went into them.
	secretive interface{ sensitive() []string }
	// unsecret can say that its file holds no secret, even if that is private.
	unsecret interface{ public() bool }
	// keeper has attributes that other users of the node cannot read. No other may hold a secret.
	keeper interface{ keepsPrivate() []string }
	// closer can give its path a mode that keeps some users out.
	closer interface{ statesPrivateMode() bool }
	// exposer has its own advice on a secret in an attribute that any user of the node can read.
	exposer interface{ exposes(attribute string) error }
	// modeKeeper writes text to a file, and can leave its mode as it is.
	modeKeeper interface{ keepsMode() bool }
	// sourceReader runs the package manager, which quotes its configuration.
	sourceReader interface{ readsPackageSources() }
	// quoter prints text that may quote the files it requires, as a service's journal does.
	quoter interface{ quotesRequirements() }
	// refreshable acts on Input.Refresh.
	refreshable interface{ refreshable() }
	// volatile has a state that any change to the node may alter, so a plan cannot see past one.
	volatile interface{ volatile() bool }
	// action does something, as a command does, and describes nothing that stays on the node.
	action interface{ action() }
	// checker is an action whose operations only test the node.
	checker interface{ check() }
	// repeater can be declared so that it acts in every run, which only a task may do. It then returns the error for a module.
	repeater interface{ repeats() error }
	// rebooter is an action that reboots the node. Any reboot serves as its refresh.
	rebooter interface{ reboots() }
	// batcher has diffs of one operation, and neighbours of its kind share that operation.
	batcher interface {
		joinBatch(batch, own *executorv1.Operation)
	}
	// preparer needs content from the network. It returns a copy that is ready to diff.
	preparer interface {
		prepare(context.Context, Fetcher) (Resource, error)
	}
	// live manages a part of the running system, which an image lacks. See image.go.
	live interface{ diffImage(Input) (Diff, error) }
	// coauthor changes a part of a file that others write too.
	coauthor interface{ coauthors() }
	// destroyer can overwrite or remove a file that is too large to keep, and knows whether the site allows that.
	destroyer interface{ allowsLoss() bool }
	// confined runs tools that write only some files. See reach.go.
	confined interface{ mayWrite(path string) bool }
	// tracer leaves something on a node besides whole paths, or has more to say of those. See trace.go.
	tracer interface{ trace(*footprint) }
	// heir can tell whether it wants what another resource, or a part of one, left on the node.
	// Whole paths need no such method.
	heir interface {
		inherits(left *Applied, t *Trace, s *Succession) bool
	}
)

// A method with a typo in it would silently lose its trait. These lists make that a compile error.
var (
	_ = []pathOwner{&File{}, &Tree{}, &Permissions{}, &Directory{}, &Symlink{}, &Line{}, &Block{}, &Setting{}, &Download{}, &Archive{}, &Sysctl{}, &SSHDSetting{}, &Mount{}, &Hostname{}, &NftTable{}}
	_ = []sharer{&Tree{}, &Permissions{}, &Line{}, &Block{}, &Setting{}, &Archive{}, &Mount{}}
	_ = []sweeper{&Directory{}, &Tree{}}
	_ = []editor{&Line{}, &Block{}, &Setting{}}
	_ = []dependent{
		&File{}, &Directory{}, &Symlink{}, &Permissions{}, &Line{}, &Block{}, &Setting{}, &Download{}, &Archive{}, &Tree{},
		&Service{}, &User{}, &AuthorizedKeys{}, &Sysctl{}, &SSHDSetting{}, &Mount{}, &NftTable{}, &Command{}, &Check{}, &Alternative{},
	}
	_ = []forerunner{&Debconf{}}
	_ = []nicknamed{&User{}, &Line{}, &Block{}, &Setting{}}
	_ = []removable{&File{}, &Directory{}, &Symlink{}, &Line{}, &Block{}, &Setting{}, &Package{}, &User{}, &Group{}, &Sysctl{}, &Mount{}, &NftTable{}}
	_ = []guarded{&File{}, &Tree{}, &Permissions{}, &Directory{}, &Symlink{}, &Line{}, &Block{}, &Setting{}, &Download{}, &Service{}, &SSHDSetting{}, &Mount{}, &NftTable{}}
	_ = []secretive{&File{}, &Line{}, &Block{}, &Setting{}, &Download{}, &User{}, &Debconf{}}
	_ = []unsecret{&File{}, &Line{}, &Block{}, &Setting{}, &Download{}, &AuthorizedKeys{}}
	_ = []keeper{&File{}, &Line{}, &Block{}, &Setting{}, &Download{}, &Archive{}, &Command{}, &User{}, &AuthorizedKeys{}, &NftTable{}, &Sysctl{}, &Debconf{}}
	_ = []closer{&File{}, &Tree{}, &Permissions{}, &Download{}, &Directory{}}
	_ = []exposer{&Mount{}, &Debconf{}}
	_ = []modeKeeper{&File{}, &Line{}, &Block{}, &Setting{}, &Download{}}
	_ = []sourceReader{&Package{}, &Upgrade{}}
	_ = []quoter{&Service{}}
	_ = []refreshable{&Service{}, &Command{}, &Reboot{}}
	_ = []volatile{&Package{}, &Upgrade{}, &Command{}}
	_ = []action{&Command{}, &Check{}, &Reboot{}}
	_ = []repeater{&Upgrade{}, &Service{}, &Command{}, &Reboot{}}
	_ = []rebooter{&Reboot{}}
	_ = []checker{&Check{}}
	_ = []batcher{&Package{}}
	_ = []preparer{&Download{}, &Archive{}, &Package{}}
	_ = []live{&Service{}, &Sysctl{}, &Hostname{}, &Mount{}, &NftTable{}, &Command{}, &Reboot{}, &Check{}}
	_ = []coauthor{&Line{}, &Block{}, &Setting{}, &Mount{}, &AuthorizedKeys{}, &Removal{}}
	_ = []destroyer{&File{}, &Directory{}, &Symlink{}, &Download{}, &Archive{}, &Tree{}}
	_ = []confined{&Sysctl{}, &Hostname{}, &NftTable{}, &Mount{}, &Group{}, &User{}}
	_ = []tracer{&File{}, &Line{}, &Block{}, &Setting{}, &Package{}, &Service{}, &User{}, &Group{}, &AuthorizedKeys{}, &Mount{}, &NftTable{}, &Debconf{}, &Alternative{}}
	_ = []heir{&Line{}, &Block{}, &Setting{}, &Package{}, &Service{}, &User{}, &AuthorizedKeys{}}
)

func has[Trait any](r Resource) bool {
	_, ok := r.(Trait)
	return ok
}

// ask calls a trait's method on r. It returns the zero value if r lacks the trait.
func ask[Trait, Answer any](r Resource, method func(Trait) Answer) (answer Answer) {
	if trait, ok := r.(Trait); ok {
		return method(trait)
	}
	return answer
}

func isAbsent(r Resource) bool { return ask(r, removable.absent) }

// Paths returns the paths that r manages.
func Paths(r Resource) []string { return ask(r, pathOwner.paths) }

// Sweeps reports whether r's diff depends on where other resources' paths lead.
func Sweeps(r Resource) bool { return ask(r, sweeper.sweeps) }

// IsEdit reports whether r manages a part of a file.
func IsEdit(r Resource) bool { return has[editor](r) }

// Guarded reports whether a change to r is confirmed at once, unless the site says otherwise.
func Guarded(r Resource) bool { return ask(r, guarded.guarded) }

// Sensitive returns the attributes of r that are never shown.
func Sensitive(r Resource) []string { return ask(r, secretive.sensitive) }

// Public reports whether r says that its files hold no secret.
func Public(r Resource) bool { return ask(r, unsecret.public) }

// KeepsMode reports whether r writes to a file, and leaves the mode of one that exists.
func KeepsMode(r Resource) bool { return ask(r, modeKeeper.keepsMode) }

// StatesMode reports whether r gives a file a mode.
func StatesMode(r Resource) bool { return has[modeKeeper](r) && !KeepsMode(r) }

// StatesPrivateMode reports whether r gives its path a mode that keeps some users out.
func StatesPrivateMode(r Resource) bool { return ask(r, closer.statesPrivateMode) }

// WritesText reports whether r writes text of the site's to a file.
func WritesText(r Resource) bool { return has[modeKeeper](r) }

// ReadsPackageSources reports whether what is said about r may quote the package manager's configuration.
func ReadsPackageSources(r Resource) bool { return has[sourceReader](r) }

// QuotesRequirements reports whether r's output may quote the files that it requires.
func QuotesRequirements(r Resource) bool { return has[quoter](r) }

// Refreshable reports whether a refresh means anything to r.
func Refreshable(r Resource) bool { return has[refreshable](r) }

// Volatile reports whether any earlier change, however small, may alter what r needs.
func Volatile(r Resource) bool { return ask(r, volatile.volatile) }

// IsAction reports whether r does something, rather than describe a thing.
func IsAction(r Resource) bool { return has[action](r) }

// IsCheck reports whether r's operations leave the node as it is.
func IsCheck(r Resource) bool { return has[checker](r) }

// Reboots reports whether r's operations reboot the node.
func Reboots(r Resource) bool { return has[rebooter](r) }

// Lasting reports whether r leaves something on a node.
func Lasting(r Resource) bool { return !IsAction(r) && !isAbsent(r) }

// Batches reports whether neighbours of r's kind change in one operation.
func Batches(r Resource) bool { return has[batcher](r) }

// JoinBatch merges r's own operation into an earlier neighbour's. Batches(r) must hold.
func JoinBatch(r Resource, batch, own *executorv1.Operation) { r.(batcher).joinBatch(batch, own) }

// Prepare returns r, ready for Probes and Diff. It is separate from New because
// it may use the network, which compiling never does.
func Prepare(ctx context.Context, r Resource, f Fetcher) (Resource, error) {
	if r, ok := r.(preparer); ok {
		return r.prepare(ctx, f)
	}
	return r, nil
}
