package kind

import (
	"cmp"
	"context"
	"slices"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/pki"
)

const (
	defaultLifetime = 90 * 24 * time.Hour
	// maxPEM is the size of the largest file that is read for certificates or a key.
	maxPEM = 1 << 20
)

// Certificate is a certificate from the site's own CA, with its private key.
//
// A key that the node has is never replaced. So a renewal changes one file in one
// step, no failure can part a working pair, and no key needs keeping as an original.
type Certificate struct {
	Path        string        `attr:"path,key" doc:"The absolute path of the certificate, in PEM. Any intermediate CAs follow it there."`
	Key         string        `attr:"key,meta" doc:"The absolute path of its private key, which is made if there is none. It may be the same as path."`
	Names       []string      `attr:"names,meta" doc:"The host names, wildcards and IP addresses that it is for. The first is also its common name."`
	CACert      string        `attr:"ca_cert" doc:"The CA's certificate, as PEM text. If that is an intermediate, its issuers may follow."`
	CAKey       string        `attr:"ca_key,meta" doc:"The CA's private key, as PEM text. It stays on the server."`
	ValidFor    time.Duration `attr:"valid_for,meta" doc:"How long a new certificate lasts. The default is 90d."`
	RenewBefore time.Duration `attr:"renew_before,meta" doc:"How long before its end it is renewed. The default is a third of valid_for."`
	Ownership
	Mode   *ModeRule `attr:"mode,meta" doc:"The key's mode. The default is 0600, and it may give others nothing. A new certificate is 0644."`
	Follow *bool     `attr:"follow,meta" doc:"What to do if a path is a symbolic link: True writes through it, False replaces it. Left out, a link is an error."`

	now time.Time
}

var _ interface {
	pathOwner
	dependent
	guarded
	secretive
	keeper
	signer
	preparer
} = &Certificate{}

// Validate implements Resource. It leaves a CA that cannot sign to vet.
func (c *Certificate) Validate() error {
	const others = 0o007
	if i := slices.Index([]string{c.Key, c.CACert, c.CAKey}, ""); i >= 0 {
		return invalid([]string{"key", "ca_cert", "ca_key"}[i], "is required")
	}
	names, err := pki.ParseNames(c.Names)
	if err != nil {
		return invalidFor("names", err)
	}
	if chain, err := pki.ParseChain(c.CACert); err == nil {
		if err := chain.CheckNames(names); err != nil {
			return invalidFor("names", err)
		}
	}
	switch {
	case c.renewBefore() >= c.lifetime():
		return invalid("renew_before", "must be less than valid_for, or every run would renew it")
	case c.keyMode().apply(allBits, false)&others != 0:
		return invalid("mode", "may leave the key open to any user of the node").hint("use 0600, or 0640 with a group")
	}
	return cmp.Or(validatePath("path", c.Path), validatePath("key", c.Key))
}

func invalidFor(attribute string, err error) *Error {
	return invalid(attribute, "%v", err).hint(fault.HintOf(err))
}

func (c *Certificate) lifetime() time.Duration    { return cmp.Or(c.ValidFor, defaultLifetime) }
func (c *Certificate) renewBefore() time.Duration { return cmp.Or(c.RenewBefore, c.lifetime()/3) }
func (c *Certificate) keyMode() *ModeRule         { return cmp.Or(c.Mode, Exactly(privateMode)) }

func (c *Certificate) authority() (*pki.Authority, error) {
	chain, err := pki.ParseChain(c.CACert)
	if err != nil {
		return nil, invalidFor("ca_cert", err)
	}
	ca, err := chain.WithKey(c.CAKey)
	if err != nil {
		return nil, invalidFor("ca_key", err)
	}
	return ca, nil
}

// prepare reads the clock, so that a certificate cannot fall due between a run's forecast and its last look.
func (c *Certificate) prepare(context.Context, Fetcher) (Resource, error) {
	ready := *c
	ready.now = time.Now()
	return &ready, nil
}

// Probes implements Resource.
func (c *Certificate) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{
		pemProbe(c.Path, isTrue(c.Follow)),
		// A path is traced from its first probe. Without a hash there, a key that someone puts in place of Suil's counts as an edit, and is not pruned.
		PathProbe(&executorv1.PathProbe{Path: c.Key, Follow: isTrue(c.Follow)}),
		pemProbe(c.Key, isTrue(c.Follow)),
		c.probe(),
	}
}

func pemProbe(path string, follow bool) *executorv1.Probe {
	return PathProbe(&executorv1.PathProbe{Path: path, Follow: follow, Hash: true, ContentLimit: maxPEM})
}

func (c *Certificate) paths() []string { return slices.Compact([]string{c.Path, c.Key}) }
func (c *Certificate) after() []ID {
	return slices.Concat(containers(c.Path), containers(c.Key), c.accounts())
}
func (c *Certificate) guarded() bool        { return slices.ContainsFunc(c.paths(), controlsLogin) }
func (*Certificate) sensitive() []string    { return []string{"ca_key"} }
func (*Certificate) keepsPrivate() []string { return []string{"ca_cert", "ca_key"} }
func (*Certificate) signsWith() string      { return "ca_key" }

func (c *Certificate) vet() error {
	_, err := c.authority()
	return err
}
