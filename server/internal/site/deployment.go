package site

import (
	"cmp"
	"maps"
	"math"
	"net"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/sshaddr"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Transport is how Suil reaches a node.
type Transport string

// The transports.
const (
	TransportSSH   Transport = "ssh"
	TransportLocal Transport = "local"
)

// Deployment says how to reach a node and become root on it. A zero field is unset.
type Deployment struct {
	Transport             Transport
	SSHHost               string // the node's name unless set
	SSHPort               int
	SSHUser               string
	SSHKey                string
	SSHKnownHostsFile     string
	SSHProxyJump          string
	SSHHostKey            string
	SSHAcceptUnknownHosts bool
	Sudo                  *bool
	SudoPassword          *yamltree.Value // see [Deployment.Password]
	ExecutorDirs          []string
	Timeout               time.Duration
	ImageSecrets          []string // resources, as people write them

	source *yamltree.Value
}

// Password returns the sudo password, decrypted, or "" if none is set.
func (d Deployment) Password(keys *secret.Keys) (string, error) {
	if d.SudoPassword == nil {
		return "", nil
	}
	return d.SudoPassword.Reveal(keys)
}

// Pos returns where a key such as "ssh_key" was set, or zero if it was not.
func (d Deployment) Pos(key string) problem.Pos {
	if v := d.source.Get(key); v != nil {
		return v.Pos
	}
	return problem.Pos{}
}

// Mode is what a scheduled run does about drift.
type Mode string

// The modes of a schedule.
const (
	Enforce Mode = "enforce" // repair it
	Audit   Mode = "audit"   // only report it
	Monitor Mode = "monitor" // only report it, but let automatic rollouts apply
)

// Schedule says when a server runs a node automatically.
type Schedule struct {
	Interval, Splay time.Duration
	Mode            Mode
	// Reboot says that a run which nobody started may reboot the node.
	Reboot bool
}

const defaultInterval = 30 * time.Minute

// readDeployments reads each node's deployment and schedule. It runs last, since a lookup in
// those reads the other nodes.
func (l *loader) readDeployments() {
	for _, ly := range append(slices.Collect(maps.Values(l.layers)), l.common) {
		// Layers that no node reads yet are checked too.
		readDeployment(ly.alone(keyDeployment), &l.problems)
		readSchedule(ly.alone(keySchedule), &l.problems)
	}
	r := l.Resolver(nil)
	for _, n := range l.nodes {
		layers := l.stack(n, nil)
		n.Deployment = readDeployment(r.merge(n, layers, keyDeployment).finish(&l.problems), &l.problems)
		n.Deployment.SSHHost = cmp.Or(n.Deployment.SSHHost, n.Name)
		n.Schedule = readSchedule(r.merge(n, layers, keySchedule).finish(&l.problems), &l.problems)
	}
}

func readDeployment(v *yamltree.Value, problems *problem.List) Deployment {
	f := readFields(v, keyDeployment, problems,
		"transport", "ssh_host", "ssh_port", "ssh_user", "ssh_key", "ssh_known_hosts_file", "ssh_proxy_jump",
		"ssh_host_key", "ssh_accept_unknown_hosts", "sudo", "sudo_password", "executor_dirs", "timeout", "image_secrets")
	d := Deployment{
		Transport:             choice(f, "transport", TransportSSH, TransportLocal),
		SSHHost:               read(f, "ssh_host", f.Get("ssh_host"), asHost),
		SSHPort:               f.positive("ssh_port", math.MaxUint16),
		SSHUser:               read(f, "ssh_user", f.Get("ssh_user"), asUser),
		SSHKey:                read(f, "ssh_key", f.Get("ssh_key"), asKeyFile),
		SSHKnownHostsFile:     f.line("ssh_known_hosts_file"),
		SSHProxyJump:          read(f, "ssh_proxy_jump", f.Get("ssh_proxy_jump"), asJumps),
		SSHHostKey:            read(f, "ssh_host_key", f.Get("ssh_host_key"), asHostKey),
		SSHAcceptUnknownHosts: f.flag("ssh_accept_unknown_hosts"),
		ExecutorDirs:          readList(f, "executor_dirs", asDir),
		Timeout:               f.duration("timeout"),
		ImageSecrets:          readList(f, "image_secrets", asResource),
		source:                v,
	}
	if f.has("sudo") {
		d.Sudo = new(f.flag("sudo"))
	}
	switch password := f.Get("sudo_password"); {
	case password.Is(yamltree.Secret) && password.Unencrypted:
		f.note("sudo_password", problem.Warnf(password.Pos, "is not encrypted, so anyone with the site's files can read it").
			Hint("encrypt it with `suilctl secret encrypt`, or set SUIL_SUDO_PASSWORD"))
		fallthrough
	case password.Is(yamltree.Secret):
		d.SudoPassword = password
	case !password.IsNull():
		f.failf("sudo_password", "expected a secret, found %s", password.Kind)
	}
	return d
}

// hidePassword returns a deployment whose sudo_password is a secret, even if it was not encrypted.
func hidePassword(deployment *yamltree.Value) *yamltree.Value {
	i := slices.Index(deployment.Keys(), "sudo_password")
	if !deployment.Is(yamltree.Map) || i < 0 || !deployment.Entries[i].Value.Is(yamltree.Scalar) {
		return deployment
	}
	hidden, password := *deployment, *deployment.Entries[i].Value
	password.Kind, password.Unencrypted = yamltree.Secret, true
	hidden.Entries = slices.Clone(hidden.Entries)
	hidden.Entries[i].Value = &password
	return &hidden
}

// asDir reads a folder on the node. YAML reads a bare ~ as null; here it is the home folder.
func asDir(v *yamltree.Value) (string, error) {
	if v.IsNull() {
		return "~", nil
	}
	dir, err := asLine(v)
	if err == nil && !strings.HasPrefix(dir, "/") && !strings.HasPrefix(dir+"/", "~/") {
		return "", problem.Errorf(v.Pos, "%q is neither an absolute path nor one that starts with ~/", dir)
	}
	return dir, err
}

func asResource(v *yamltree.Value) (string, error) {
	text, err := asLine(v)
	if _, ok := phrase.ParseResource(text); err == nil && !ok {
		return "", problem.Errorf(v.Pos, "%q is not a resource, such as file[/etc/token]", text)
	}
	return text, err
}

// asWord reads text that ssh could take as a host's or a user's name.
func asWord(v *yamltree.Value) (string, error) {
	word, err := asLine(v)
	if strings.HasPrefix(word, "-") || strings.ContainsAny(word, " /,") {
		return "", problem.Errorf(v.Pos, "%q is not one name", word)
	}
	return word, err
}

func asHost(v *yamltree.Value) (string, error) {
	host, err := asWord(v)
	if _, _, noPort := net.SplitHostPort(host); noPort == nil || strings.Contains(host, "@") {
		return "", problem.Errorf(v.Pos, "%q is more than a host's name or address", host).
			Hint("a user goes in ssh_user, and a port in ssh_port")
	}
	if _, invalid := sshaddr.Host(host); host != "" && invalid != nil {
		return "", problem.Errorf(v.Pos, "%w", invalid)
	}
	return host, err
}

func asUser(v *yamltree.Value) (string, error) {
	user, err := asWord(v)
	if invalid := sshaddr.CheckUser(user); user != "" && invalid != nil {
		return "", problem.Errorf(v.Pos, "%w", invalid)
	}
	return user, err
}

func asJumps(v *yamltree.Value) (string, error) {
	list, err := asLine(v)
	if _, invalid := sshaddr.ParseJumps(list); list != "" && invalid != nil {
		return "", problem.Errorf(v.Pos, "%w", invalid).Hint("write each jump host as [user@]host[:port], with commas between them")
	}
	return list, err
}

func asHostKey(v *yamltree.Value) (string, error) {
	line, err := asLine(v)
	if _, _, _, _, invalid := ssh.ParseAuthorizedKey([]byte(line)); line != "" && invalid != nil {
		return "", problem.Errorf(v.Pos, "expected a public key").
			Hint("write it as in /etc/ssh/ssh_host_ed25519_key.pub on the node, not as a fingerprint")
	}
	return line, err
}

func asKeyFile(v *yamltree.Value) (string, error) {
	if v.Is(yamltree.Secret) || strings.Contains(v.Text, "PRIVATE KEY") {
		return "", problem.Errorf(v.Pos, "expected the name of a key file, not the key itself")
	}
	return asLine(v)
}

func readSchedule(v *yamltree.Value, problems *problem.List) *Schedule {
	if v.IsNull() {
		return nil
	}
	f := readFields(v, keySchedule, problems, "interval", "splay", "mode", "reboot")
	s := &Schedule{Interval: defaultInterval, Mode: choice(f, "mode", Enforce, Audit, Monitor), Reboot: f.flag("reboot")}
	if f.has("interval") {
		s.Interval = read(f, "interval", f.Get("interval"), asInterval)
	}
	if s.Splay = s.Interval; f.has("splay") {
		s.Splay = f.duration("splay")
	}
	return s
}

func asInterval(v *yamltree.Value) (time.Duration, error) {
	d, err := v.AsDuration()
	if err == nil && d < time.Second {
		return 0, problem.Errorf(v.Pos, "must be at least 1s")
	}
	return d, err
}

// Equal reports whether two deployments reach a node in the same way.
func (d Deployment) Equal(other Deployment) bool {
	password := func(d Deployment) string { return cmp.Or(d.SudoPassword, &yamltree.Value{}).Text }
	samePassword := password(d) == password(other)
	d.SudoPassword, d.source, other.SudoPassword, other.source = nil, nil, nil, nil
	return samePassword && reflect.DeepEqual(d, other)
}

// SameAddress reports whether two deployments lead to the same place, whoever logs in there.
func (d Deployment) SameAddress(other Deployment) bool {
	return d.Transport == other.Transport && d.SSHHost == other.SSHHost && d.SSHPort == other.SSHPort && d.SSHProxyJump == other.SSHProxyJump
}
