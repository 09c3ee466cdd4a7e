package login

import (
	"errors"
	"slices"
	"sync"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/fault"
)

// ErrPasswordWanted matches the refusal of a host that might have taken a password, had there been one.
var ErrPasswordWanted = errors.New("it asks for a password")

// A Password is for the nodes that refuse every key. It is never sent to a host a second time unless
// it worked there, so a typo cannot lock an account. The zero value has none, and only finds out
// which hosts want one. It is safe for concurrent use.
type Password struct {
	// text is a function so that no formatting verb can print it.
	text func() string

	mu    sync.Mutex
	hosts map[string]*passwordHost // by endpoint
}

// passwordHost is locked during a login, since several nodes can be one host.
type passwordHost struct {
	sync.Mutex
	failed bool
}

// NewPassword returns a Password.
func NewPassword(text string) *Password { return &Password{text: func() string { return text }} }

// Reveal returns the password, or "" if there is none or p is nil.
func (p *Password) Reveal() string {
	if p == nil || p.text == nil {
		return ""
	}
	return p.text()
}

// passwordTrial is a password's part in one login, which may take several connections.
type passwordTrial struct {
	text string
	host *passwordHost
	// wanted says that the host has offered to take a password, and tried that it was taken up on that.
	wanted, tried bool
	// unanswerable says that the host asked for something other than one password.
	unanswerable bool
}

// begin returns nil if p is nil.
func (p *Password) begin(h *hop) *passwordTrial {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	if p.hosts == nil {
		p.hosts = make(map[string]*passwordHost)
	}
	host := p.hosts[h.endpoint()]
	if host == nil {
		host = new(passwordHost)
		p.hosts[h.endpoint()] = host
	}
	p.mu.Unlock()
	host.Lock()
	return &passwordTrial{text: p.Reveal(), host: host}
}

func (t *passwordTrial) end(err error) {
	if t != nil {
		t.host.failed = t.host.failed || t.tried && err != nil
		t.host.Unlock()
	}
}

// isDue reports whether the host wants a password that it may still be sent.
func (t *passwordTrial) isDue() bool {
	return t != nil && t.wanted && !t.tried && t.text != "" && !t.host.failed
}

// nextMethod is an [ssh.ClientAuthCallback], so it is called only once the host key has passed.
// It leaves the choice to the keys until they have all failed, and then picks one way to send the password.
func (o *offer) nextMethod(c *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	t, plain := o.password, slices.Contains(c.AllowedMethods, "password")
	if t == nil || !plain && !slices.Contains(c.AllowedMethods, "keyboard-interactive") {
		return nil, nil
	}
	t.wanted = true
	keysLeft := len(o.locked) > 0 || slices.Contains(c.AllowedMethods, "publickey") && !slices.Contains(c.TriedMethods, "publickey")
	if keysLeft || !t.isDue() {
		return nil, nil
	}
	if t.tried = true; plain {
		return ssh.Password(t.text), nil
	}
	answered := false
	return ssh.KeyboardInteractive(func(_, _ string, questions []string, echoed []bool) ([]string, error) {
		if len(questions) == 0 { // PAM has only something to say.
			return nil, nil
		}
		if t.unanswerable = answered || len(questions) > 1 || echoed[0]; t.unanswerable {
			return nil, errRefused
		}
		answered = true
		return []string{t.text}, nil
	}), nil
}

// explain adds the password's part to a host's refusal of the keys.
func (t *passwordTrial) explain(refusal error) error {
	switch {
	case t == nil:
		return refusal
	case t.unanswerable:
		return fault.Errorf("%w; it asks for more than a password", refusal).Hint("log in with ssh once: the password may have expired, or a second factor may be needed")
	case t.tried || t.host.failed:
		return fault.Errorf("%w; it refused the password too", refusal).Hint("check the password and, for root, PermitRootLogin in sshd_config")
	case t.wanted && t.text == "":
		return fault.Errorf("%w; %w", refusal, ErrPasswordWanted).
			Hint("set SUIL_SSH_PASSWORD, or use a terminal; a run's password is known only to the server that started it, until that stops")
	case !t.wanted && t.text != "":
		return fault.Errorf("%w; it takes no passwords", refusal)
	}
	return refusal
}
