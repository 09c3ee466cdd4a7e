// Package kind defines the kinds of resource. Each is a struct whose tags
// declare its attributes. Its Probes say what to observe on a node, and its Diff
// is a pure function from the answers to operations. Nothing here touches a node.
//
// symlink.go is a short example, and traits.go has the optional interfaces.
package kind

import (
	"cmp"
	"reflect"
	"slices"
	"sync"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Resource is one thing that must be true of a node. It is immutable.
type Resource interface {
	// Validate reports a mistake in the attributes.
	Validate() error
	// Probes returns the questions whose answers Diff needs.
	Probes() []*executorv1.Probe
	// Diff compares the resource with the node.
	Diff(Input) (Diff, error)
}

// ID identifies a resource on a node.
type ID struct {
	Kind string
	Name string
}

// String returns the ID as people write it.
func (id ID) String() string { return id.Kind + "[" + id.Name + "]" }

// IDOf converts an ID from the API's form.
func IDOf(id *suilv1.ResourceId) ID { return ID{Kind: id.GetKind(), Name: id.GetName()} }

// Proto converts the ID to the API's form.
func (id ID) Proto() *suilv1.ResourceId { return &suilv1.ResourceId{Kind: id.Kind, Name: id.Name} }

// Compare orders IDs by kind, then by name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Name, other.Name))
}

// Declared is a resource with its identity.
type Declared struct {
	ID       ID
	Resource Resource
}

// Kind describes one kind of resource.
type Kind struct {
	Name string
	Doc  string
	// Key is the attribute that names a resource.
	Key Attribute
	// Attributes are the others, in the order declared.
	Attributes []Attribute

	goType reflect.Type
}

// All returns every kind, in the order of the manual.
func All() []Kind { return slices.Clone(kinds()) }

// kinds is the list of every kind. It is built once, since that takes reflection.
var kinds = sync.OnceValue(func() []Kind {
	return []Kind{
		describe[File]("file", "A regular file. Without `content` or `source` it only has to exist."),
		describe[Directory]("directory", "A directory."),
		describe[Symlink]("symlink", "A symbolic link."),
		describe[Permissions]("permissions", "The owner and mode of a file or directory, if it exists. It never makes or removes one."),
		describe[Line]("line", "One line of a file. The rest of the file stays as it is, byte for byte."),
		describe[Block]("block", "The lines of a file between two markers. The rest of the file stays as it is, byte for byte."),
		describe[Setting]("setting", "One key of an ini, key-value or JSON file. The rest of the file stays as it is, byte for byte."),
		describe[Download]("download", "A file that is known by its hash. It is fetched and sent only if the node's copy differs."),
		describe[Archive]("archive", "The members of a zip or tar archive (plain, gzip, bzip2, xz or zstd), unpacked. It has converged when they match by hash."),
		describe[Certificate]("certificate", "A certificate from the site's own CA, with its private key. It is renewed when it is due."),
		describe[Tree]("tree", "A folder of the module or site, copied into a directory. Only the files that differ are sent."),
		describe[Package]("package", "A package, by apt or dnf."),
		describe[Upgrade]("upgrade", "Only in a task: an upgrade of every installed package that has a newer version, by apt or dnf."),
		describe[Debconf]("debconf", "The answer to a question that a Debian package asks. It is set before that package is installed."),
		describe[Alternative]("alternative", "The program that a generic name such as `editor` stands for, by `update-alternatives`."),
		describe[Service]("service", "A systemd unit. A refresh restarts it; `reload_on` is like `subscribe` but reloads it, and a restart wins."),
		describe[User]("user", "A user account."),
		describe[Group]("group", "A group of users."),
		describe[AuthorizedKeys]("authorized_keys", "The SSH keys that may log in as a user."),
		describe[Sysctl]("sysctl", "A kernel setting, live and in a file of its own in `/etc/sysctl.d`."),
		describe[SSHDSetting]("sshd_setting", "One setting of the OpenSSH server, judged by the value in effect. If that differs, it gets a file of its own in `/etc/ssh/sshd_config.d`."),
		describe[Mount]("mount", "A mounted file system, live and in `/etc/fstab`."),
		describe[Hostname]("hostname", "The host name, live and in `/etc/hostname`."),
		describe[NftTable]("nft_table", "One nftables table, live and in a file of its own in `/etc/nftables.d`. A rule added by hand is drift; other tables are left alone."),
		describe[Command]("command", "A command. Outside a task it needs at least one of `creates`, `unless`, `only_if` and `on_refresh`, and runs only when every one of those that it has says to."),
		describe[Reboot]("reboot", "A reboot, after which the run goes on. Outside a task it needs `on_refresh` or `if_needed`. With both, it happens only when both say so."),
		describe[Check]("check", "Something that must work. It changes nothing, runs at its place in every apply, and in a plan if no change precedes it or it has `reads`. It fails the node if it does not work in time."),
	}
})

// Lookup returns the kind of that name.
func Lookup(name string) (Kind, bool) {
	if i := slices.IndexFunc(kinds(), func(k Kind) bool { return k.Name == name }); i >= 0 {
		return kinds()[i], true
	}
	return Kind{}, false
}
