package kind

import (
	"context"
	"crypto/x509"
	"fmt"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/resource/pki"
)

// Expiry holds the attributes of a check of a certificate.
type Expiry struct {
	Certificate string        `attr:"certificate" doc:"A file on the node, in PEM or DER, whose certificates must all be valid."`
	ValidFor    time.Duration `attr:"valid_for" doc:"How much longer they must stay valid, such as 21d."`

	now time.Time
}

var _ preparer = &Check{}

// FailsAlone reports whether r's failure skips only the resources that have an edge from it. A
// warning about one certificate must not keep a service from loading another that was renewed.
func FailsAlone(r Resource) bool {
	c, ok := r.(*Check)
	return ok && c.Certificate != ""
}

func (e Expiry) validateExpiry() error {
	switch {
	case e.Certificate != "":
		return validatePath("certificate", e.Certificate)
	case e.ValidFor != 0:
		return invalid("valid_for", "means nothing without certificate")
	}
	return nil
}

// prepare reads the clock, so that one time holds for all of a run.
func (c *Check) prepare(context.Context, Fetcher) (Resource, error) {
	ready := *c
	ready.now = time.Now()
	return &ready, nil
}

// providers returns the resources that would put the certificate in place, if declared.
func (e Expiry) providers() []ID {
	if e.Certificate == "" {
		return nil
	}
	return append(containers(e.Certificate), ID{"file", e.Certificate}, ID{"download", e.Certificate}, ID{"symlink", e.Certificate}, ID{"certificate", e.Certificate})
}

// judge returns why the file fails the check, if it does.
func (e Expiry) judge(found *executorv1.PathState) error {
	remedy := changeAt(append([]string{e.Certificate, found.GetPath()}, found.GetVia()...)...)
	switch {
	case found.GetType() == typeAbsent:
		return missing("there is no %s", e.Certificate)
	case found.GetType() != typeFile:
		return inTheWay(found, typeFile)
	case !found.GetHasContent():
		return fmt.Errorf("%s is too large to be a certificate: the limit is %d MiB", e.Certificate, maxPEM>>20)
	}
	certificates, err := pki.Certificates(found.GetContent())
	if err != nil {
		return mendedBy(fmt.Errorf("%s %w", e.Certificate, err), remedy)
	}
	for i, c := range certificates {
		which := "the certificate"
		if i > 0 {
			which = fmt.Sprintf("certificate %d of the file", i+1)
		}
		if flaw := e.flaw(c); flaw != "" {
			return mendedBy(fmt.Errorf("%s %s", which, flaw), remedy)
		}
	}
	return nil
}

// flaw's words are known to package converge, which shows them even if the file holds a secret.
func (e Expiry) flaw(c *x509.Certificate) string {
	switch {
	case c.NotAfter.Before(e.now):
		return "ended on " + pki.Date(c.NotAfter)
	case c.NotAfter.Before(e.now.Add(e.ValidFor)):
		return fmt.Sprintf("ends on %s, which is within %s", pki.Date(c.NotAfter), formatDays(e.ValidFor))
	case c.NotBefore.After(e.now.Add(pki.Skew)): // A command of this run may have just made it.
		return "starts on " + pki.Date(c.NotBefore)
	}
	return ""
}

// formatDays returns a duration as a site would write it, such as 21d or 1d12h.
func formatDays(d time.Duration) string {
	text := phrase.Interval(d % day)
	if d < day {
		return text
	}
	if d%day == 0 {
		text = ""
	}
	return fmt.Sprintf("%dd%s", d/day, text)
}
