package login

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"suil.dev/suil/internal/fault"
)

// An offer is the keys to present to one hop, in order: the configured ones first, since
// sshd hangs up after a few wrong ones.
type offer struct {
	hop     *hop
	signers []ssh.Signer
	// locked are the keys that need a passphrase.
	locked []keyFile
	// offered names every key that has been in signers, and skipped says why others were not.
	offered, skipped []string
	// password is nil unless the hop may be sent one after the keys.
	password *passwordTrial

	agentConn net.Conn
	agentKeys []agentKey
}

type agentKey struct {
	signer ssh.Signer
	// public is the key itself, even if the signer presents a certificate for it.
	public ssh.PublicKey
}

func (k *keyring) gather(h *hop) (*offer, error) {
	o := &offer{hop: h}
	if err := o.openAgent(); err != nil {
		o.skipped = append(o.skipped, "the agent: "+err.Error())
	}
	if h.siteKey != "" {
		f, err := k.read(h.siteKey)
		if err != nil {
			o.close()
			return nil, fmt.Errorf("ssh_key: %w", err)
		}
		o.addIdentity(f)
	}
	for _, path := range h.identityFiles {
		if f, err := k.read(path); err == nil {
			o.addIdentity(f)
		} else if !errors.Is(err, fs.ErrNotExist) {
			o.skipped = append(o.skipped, err.Error())
		}
	}
	if !h.identitiesOnly {
		for _, key := range o.agentKeys {
			o.addCertified(key.signer, h.certificateFiles)
			o.add(ssh.FingerprintSHA256(key.public)+" from the agent", key.signer)
		}
	}
	if len(o.signers) == 0 {
		k.unlock(o)
	}
	return o, nil
}

func (o *offer) openAgent() error {
	if o.hop.agentSocket == "" {
		return nil
	}
	conn, err := net.DialTimeout("unix", o.hop.agentSocket, o.hop.timeout)
	if err != nil {
		return err
	}
	o.agentConn = deadlineConn{conn, o.hop.timeout}
	signers, err := agent.NewClient(o.agentConn).Signers()
	for _, signer := range signers {
		if key, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()); err == nil {
			o.agentKeys = append(o.agentKeys, agentKey{signer, plainKey(key)})
		}
	}
	return err
}

// A deadlineConn sets a new deadline with each request that it writes.
type deadlineConn struct {
	net.Conn
	limit time.Duration
}

func (c deadlineConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (o *offer) close() {
	if o.agentConn != nil {
		o.agentConn.Close()
	}
}

func (o *offer) addIdentity(f keyFile) {
	usable := f.signer != nil
	if usable {
		o.addFile(f.path, f.signer)
	}
	for _, key := range o.agentKeys {
		if f.public != nil && sameKey(key.public, f.public) {
			o.addFile(f.path, key.signer)
			usable = true
		}
	}
	switch {
	case usable:
	case f.encrypted:
		o.locked = append(o.locked, f)
	default:
		o.skipped = append(o.skipped, f.path+": only the agent could sign with it, and does not hold it")
	}
}

// addFile adds the key of a file, after any certificate for it.
func (o *offer) addFile(path string, signer ssh.Signer) {
	beside := strings.TrimSuffix(path, ".pub") + "-cert.pub"
	o.addCertified(signer, append([]string{beside}, o.hop.certificateFiles...))
	o.add(path, signer)
}

// addCertified adds whichever of the certificates are for the signer's key.
func (o *offer) addCertified(signer ssh.Signer, certificateFiles []string) {
	for _, path := range certificateFiles {
		if cert, ok := readPublicKey(path).(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(cert, signer); err == nil {
				o.add(path, certified)
			}
		}
	}
}

func (o *offer) add(name string, signer ssh.Signer) {
	if !slices.ContainsFunc(o.signers, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), signer.PublicKey()) }) {
		o.signers, o.offered = append(o.signers, signer), append(o.offered, name)
	}
}

var errRefused = errors.New("refused the login")

// refusal is the error for an sshd that accepted none of the keys. With tooMany,
// it hung up before it had seen them all.
func (o *offer) refusal(h *hop, tooMany bool) error {
	cause := "offered " + strings.Join(o.offered, ", ")
	hint := "check deployment.ssh_user, that user's authorized_keys, and AllowUsers in sshd_config"
	switch {
	case len(o.offered) == 0:
		cause, hint = "there was no key to offer", "set deployment.ssh_key, or add a key to the agent"
	case tooMany:
		cause, hint = "too many authentication failures; "+cause, "name the right key as deployment.ssh_key, and only that is offered"
	}
	for _, reason := range o.skipped {
		cause += "; could not use " + reason
	}
	return fault.Errorf("%s %w as %s: %s", h.address(), errRefused, h.user, cause).Hint("%s", hint)
}
