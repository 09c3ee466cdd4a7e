package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"

	"suil.dev/suil/internal/fault"
)

// ErrKeyChanged is wrapped by the error for a host that presents another key than the one on record.
var ErrKeyChanged = errors.New("has changed")

// AcceptedKeys stores the host keys accepted on first contact, as "type base64".
type AcceptedKeys interface {
	// Accepted returns the key stored for an address, or "".
	Accepted(ctx context.Context, address string) (string, error)
	// Accept stores a key, and fails if the address already has another.
	Accept(ctx context.Context, address, key string) error
}

// trust is what is known of one hop's host key. The first source that has a key for it
// decides: the pin, known_hosts, then the keys accepted before.
type trust struct {
	hop *hop
	// address is the hop as known_hosts is asked about it.
	address  string
	db       *knownhosts.HostKeyDB
	accepted AcceptedKeys

	keys []ssh.PublicKey
	// source says where keys came from.
	source       string
	hasAuthority bool
	// portless are the keys that known_hosts has for port 22, if it has none for the hop's port.
	// As with ssh, they can accept a key but never reject one: that port may be another machine's.
	portless []ssh.PublicKey
	// verified is the key of the first exchange, which every later one must repeat.
	verified ssh.PublicKey
}

func (d *Dialer) trustFor(ctx context.Context, h *hop) (*trust, error) {
	t := &trust{hop: h, address: h.address(), accepted: d.options.AcceptedKeys}
	if h.hostKeyAlias != "" {
		t.address = net.JoinHostPort(h.hostKeyAlias, "22") // ssh looks an alias up without a port.
	}
	var err error
	if t.db, err = d.knownHosts.load(h.knownHostsFiles); err != nil {
		return nil, err
	}
	if h.pinnedKey != "" {
		return t, t.expect(h.pinnedKey, "ssh_host_key")
	}
	t.keys, t.source = t.readKnownHosts(), "known_hosts"
	if len(t.keys) == 0 && !t.hasAuthority && h.hostKeyAlias == "" {
		t.address = net.JoinHostPort(h.host, "22")
		t.portless = t.readKnownHosts()
	}
	if len(t.keys) > 0 || t.accepted == nil {
		return t, nil
	}
	key, err := t.accepted.Accepted(ctx, h.endpoint())
	if err != nil || key == "" {
		return t, err
	}
	return t, t.expect(key, "the key accepted on first contact")
}

// readKnownHosts returns the plain keys that known_hosts has for t.address, and notes any authority.
func (t *trust) readKnownHosts() (keys []ssh.PublicKey) {
	for _, known := range t.db.HostKeys(t.address) {
		if known.Cert {
			t.hasAuthority = true
		} else {
			keys = append(keys, known.PublicKey)
		}
	}
	return keys
}

// onRecord returns every key that the hop may present.
func (t *trust) onRecord() []ssh.PublicKey { return slices.Concat(t.keys, t.portless) }

func (t *trust) expect(text, source string) error {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil {
		return fault.Errorf("%s is not a public key", source).Hint("write it as in /etc/ssh/ssh_host_ed25519_key.pub on the node")
	}
	t.keys, t.source = []ssh.PublicKey{key}, source
	return nil
}

// algorithms lists first the key types that are on record, since a host has several keys and might
// otherwise present an unknown one. The other types follow, so that a host which has lost its recorded
// key is reported as changed.
func (t *trust) algorithms() []string {
	var algorithms []string
	if t.hasAuthority {
		algorithms = []string{ssh.CertAlgoED25519v01, ssh.CertAlgoECDSA256v01, ssh.CertAlgoECDSA384v01,
			ssh.CertAlgoECDSA521v01, ssh.CertAlgoRSASHA512v01, ssh.CertAlgoRSASHA256v01}
	}
	var rest []string
	for _, algorithm := range []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384,
		ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA} {
		keyType := algorithm
		if strings.HasPrefix(algorithm, "rsa-") {
			keyType = ssh.KeyAlgoRSA
		}
		if slices.ContainsFunc(t.onRecord(), func(key ssh.PublicKey) bool { return key.Type() == keyType }) {
			algorithms = append(algorithms, algorithm)
		} else {
			rest = append(rest, algorithm)
		}
	}
	return append(algorithms, rest...)
}

// check is called at each key exchange of a connection.
func (t *trust) check(ctx context.Context, key ssh.PublicKey) error {
	if t.verified == nil {
		if err := t.verify(ctx, key); err != nil {
			return err
		}
		t.verified = key
	}
	if !sameKey(t.verified, key) {
		return fmt.Errorf("the host key of %s changed in mid-connection", t.hop.address())
	}
	return nil
}

func (t *trust) verify(ctx context.Context, presented ssh.PublicKey) error {
	if err := t.checkRevocation(ctx, presented); err != nil {
		return err
	}
	key := plainKey(presented)
	cert, certified := presented.(*ssh.Certificate)
	var certErr error
	if certified && t.hasAuthority {
		if certErr = t.lookUp(cert); certErr == nil {
			return nil
		}
	}
	shown := key.Type() + " " + ssh.FingerprintSHA256(key)
	switch {
	case slices.ContainsFunc(t.onRecord(), func(known ssh.PublicKey) bool { return sameKey(known, key) }):
		return nil
	case len(t.keys) > 0:
		return t.changed(key, shown)
	case certErr != nil:
		return fmt.Errorf("the host certificate of %s is not valid: %w", t.hop.address(), certErr)
	case t.hop.acceptUnknown && t.accepted != nil:
		return t.accepted.Accept(ctx, t.hop.endpoint(), formatKey(key))
	}
	return fault.Errorf("the host key of %s is unknown: %s", t.hop.address(), shown).
		Hint("once you have checked it, add it to known_hosts or pin it as deployment.ssh_host_key; or set deployment.ssh_accept_unknown_hosts")
}

func (t *trust) changed(key ssh.PublicKey, shown string) error {
	source, fix := t.source, "pin its new key as deployment.ssh_host_key, or put it in known_hosts"
	if t.hop.pinnedKey != "" {
		fix = "update deployment.ssh_host_key"
	} else if mismatch, ok := errors.AsType[*xknownhosts.KeyError](t.lookUp(key)); ok {
		for _, want := range mismatch.Want {
			if sameKey(want.Key, t.keys[0]) {
				source, fix = want.Filename+":"+strconv.Itoa(want.Line), "replace that line"
			}
		}
	}
	return fault.Errorf("the host key of %s %w: it presents %s, which does not match %s", t.hop.address(), ErrKeyChanged, shown, source).
		Hint("someone may be intercepting the connection; if the node was rebuilt, %s", fix)
}

func (t *trust) lookUp(key ssh.PublicKey) error {
	return t.db.HostKeyCallback()(t.address, &net.TCPAddr{}, key)
}

// checkRevocation comes before any source of trust, the pin included.
func (t *trust) checkRevocation(ctx context.Context, presented ssh.PublicKey) error {
	marked := func(key ssh.PublicKey) bool {
		_, revoked := errors.AsType[*xknownhosts.RevokedError](t.lookUp(key))
		return revoked
	}
	if cert, certified := presented.(*ssh.Certificate); marked(plainKey(presented)) || certified && marked(cert.SignatureKey) {
		return fmt.Errorf("the host key of %s, or its authority, is marked @revoked in known_hosts", t.hop.address())
	}
	file := t.hop.revokedKeysFile
	if file == "" {
		return nil
	}
	switch listed, err := listsKey(ctx, file, presented); {
	case err != nil:
		return fault.Errorf("cannot tell whether the host key of %s is revoked: %w", t.hop.address(), err).Hint("mend the file that RevokedHostKeys names in ssh_config")
	case listed:
		return fmt.Errorf("the host key of %s, or its authority, is revoked by %s (RevokedHostKeys in ssh_config)", t.hop.address(), file)
	}
	return nil
}

func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if cert, ok := key.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// knownHostsCache parses each set of files once for a whole fleet, and again when one changes.
type knownHostsCache struct {
	mu     sync.Mutex
	parsed map[string]knownHosts
}

type knownHosts struct {
	stamp string
	db    *knownhosts.HostKeyDB
}

func (c *knownHostsCache) load(files []string) (*knownhosts.HostKeyDB, error) {
	var present []string
	var stamp strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			present = append(present, file)
			fmt.Fprintln(&stamp, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	name := strings.Join(files, "\n")

	c.mu.Lock()
	defer c.mu.Unlock()
	if cached, ok := c.parsed[name]; ok && cached.stamp == stamp.String() {
		return cached.db, nil
	}
	db, err := knownhosts.NewDB(present...)
	if err != nil {
		return nil, fmt.Errorf("reading known_hosts: %w", err)
	}
	if c.parsed == nil {
		c.parsed = map[string]knownHosts{}
	}
	c.parsed[name] = knownHosts{stamp.String(), db}
	return db, nil
}

// formatKey returns a key, or the key that a certificate is for, as "type base64".
func formatKey(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(plainKey(key))))
}
