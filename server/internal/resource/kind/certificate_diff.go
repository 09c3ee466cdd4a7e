package kind

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/pki"
)

// lapsed follows a certificate's new end, if the old one has passed.
const lapsed = " (it has expired)"

// Lapsed reports whether a change is to a certificate that has already ended.
func Lapsed(c *suilv1.Change) bool { return strings.HasSuffix(c.GetAfter(), lapsed) }

// pair is a certificate and its key as a node has them, with what they are compared to.
type pair struct {
	*Certificate
	ca    *pki.Authority
	names pki.Names

	file, keyFile *executorv1.PathState
	// leaf and key are nil if their files have none.
	leaf          *x509.Certificate
	intermediates []*x509.Certificate
	key           *pki.Key
}

// Diff implements Resource. Only the content that it sends is random, and a plan is not bound to that.
func (c *Certificate) Diff(in Input) (d Diff, _ error) {
	p, err := c.read(in.Observed[0].GetPath(), in.Observed[2].GetPath())
	if err != nil {
		return d, err
	}
	keyMetadata, err := c.metadata(in.Observed[3].GetOwner(), c.keyMode().ofFile(p.keyFile, true))
	if err != nil {
		return d, err
	}
	if p.ca.End().Before(c.now.Add(c.lifetime())) {
		d.note("the CA ends on %s, and no certificate lasts beyond that: renew the CA", pki.Date(p.ca.End()))
	}

	p.compare(&d)
	due := p.due()
	// The record only tells why it is due. Were it a reason to issue, two stores would undo each other's work.
	if due && !d.Changed() && in.Edited != nil && in.Edited(p.file) {
		d.change("state", "replaced since the last run", string(Present))
	}
	differs := d.Changed()
	var content, keyContent *executorv1.FileContent
	if differs || due {
		if content, keyContent, err = p.issue(&d); err != nil {
			return d, err
		}
	}
	issued := len(d.Changes)
	if p.combined() {
		d.ensureFile(p.file, c.Ownership, keyMetadata, content)
	} else {
		p.ensureBoth(&d, keyMetadata, content, keyContent)
	}
	d.Renewal = due && !differs && len(d.Changes) == issued
	return d, nil
}

func (c *Certificate) read(file, keyFile *executorv1.PathState) (p *pair, err error) {
	p = &pair{Certificate: c, file: file, keyFile: keyFile}
	if p.ca, err = c.authority(); err != nil {
		return nil, err
	}
	if err := p.ca.CheckTime(c.now); err != nil {
		return nil, mendedBy(err)
	}
	p.names, _ = pki.ParseNames(c.Names) // Validate has reported any error.
	if err := cmp.Or(checkType(file, typeFile, c.Follow), checkType(keyFile, typeFile, c.Follow)); err != nil {
		return nil, err
	}
	if keyFile.GetType() == typeFile && !keyFile.GetHasContent() {
		return nil, fmt.Errorf("%s is too large to be a key: the limit is %d MiB", keyFile.GetPath(), maxPEM>>20)
	}
	if p.key, err = pki.ParseKey(keyFile.GetContent()); err != nil {
		return nil, fault.Errorf("%s %w", keyFile.GetPath(), err).Hint("Suil never replaces a key: move it away, and the next run makes a new one")
	}
	if found, err := pki.Certificates(file.GetContent()); err == nil {
		p.leaf, p.intermediates = found[0], found[1:]
	}
	return p, nil
}

// combined reports whether the key is in the certificate's own file.
func (p *pair) combined() bool { return p.file.GetPath() == p.keyFile.GetPath() }

// compare records each reason to issue a certificate, except that its time has come.
func (p *pair) compare(d *Diff) {
	switch {
	case p.file.GetType() != typeFile:
		d.create(p.file)
	case p.leaf == nil:
		d.change("state", "not a certificate", string(Present))
	case p.leaf.NotBefore.After(p.now):
		d.change("state", "not valid yet", string(Present))
	case p.leaf.IsCA:
		d.change("state", "a CA's certificate", string(Present))
	case !pki.Usable(p.leaf):
		d.change("state", "not for both a server and a client", string(Present))
	case p.leaf.NotAfter.After(p.now.Add(p.lifetime() + pki.Skew)):
		d.change("state", "lasts longer than valid_for", string(Present))
	}
	switch {
	case p.key == nil:
		d.change("key", "", "a new one at "+p.Key)
	case p.leaf != nil && !p.key.Fits(p.leaf):
		d.change("key", "another", "the one at "+p.Key)
	case p.leaf == nil:
		d.change("key", "", "the one at "+p.Key)
	}
	issuer := p.ca.Chain[0].Subject.String()
	if p.leaf == nil {
		d.change("names", "", p.names.String())
		d.change("issuer", "", issuer)
		return
	}
	if have := pki.NamesOf(p.leaf); !have.Equal(p.names) {
		d.change("names", have.String(), p.names.String())
	}
	switch have := p.leaf.Issuer.String(); {
	case !p.ca.Issued(p.leaf) && have == issuer:
		d.change("issuer", "another "+have, issuer)
	case !p.ca.Issued(p.leaf):
		d.change("issuer", have, issuer)
	case !slices.EqualFunc(p.intermediates, p.ca.Intermediates(), (*x509.Certificate).Equal):
		d.change("chain", "another", "that of ca_cert")
	}
	if _, found := p.strayKey(); found && !p.combined() {
		d.change("state", "holds the key too", string(Present))
	}
}

// strayKey returns the certificate's file without the key, and reports whether that was in it.
func (p *pair) strayKey() (rest []byte, found bool) {
	if p.key == nil {
		return nil, false
	}
	return p.key.Without(p.file.GetContent())
}

// due reports whether the certificate ends soon, and a new one would last longer.
func (p *pair) due() bool {
	return p.leaf != nil && !p.now.Before(p.leaf.NotAfter.Add(-p.renewBefore())) && p.leaf.NotAfter.Before(p.ca.EndFor(p.now, p.lifetime()))
}

// issue returns the new content of the certificate's file and, if the node has no key, of the key's.
func (p *pair) issue(d *Diff) (content, keyContent *executorv1.FileContent, err error) {
	key := p.key
	if key == nil {
		if key, err = pki.NewKey(); err != nil {
			return nil, nil, err
		}
		keyContent = inline(key.PEM() + pki.Extras(p.keyFile.GetContent()))
	}
	leaf, err := p.ca.Issue(p.names, key, p.now, p.lifetime())
	if err != nil {
		return nil, nil, mendedBy(err)
	}
	p.recordEnd(d, leaf)
	if rest, found := p.strayKey(); found {
		d.Originals = map[string][]byte{p.file.GetPath(): rest}
	}
	text := pki.Encode(leaf) + pki.Encode(p.ca.Intermediates()...)
	if p.combined() {
		text += key.PEM()
	}
	return inline(text + pki.Extras(p.file.GetContent())), keyContent, nil
}

// recordEnd gives the new end as a lifetime, so that a change reads the same on every node and in the plan.
func (p *pair) recordEnd(d *Diff, issued *x509.Certificate) {
	before, after := "", "in "+formatDays(p.lifetime())
	if p.leaf != nil {
		before = pki.Date(p.leaf.NotAfter)
	}
	if issued.NotAfter.Equal(p.ca.End()) {
		after = pki.Date(issued.NotAfter)
	}
	if p.leaf != nil && p.now.After(p.leaf.NotAfter) {
		after += lapsed // A plan is bound to the old value, which must not depend on the clock.
	}
	d.change("ends", before, after)
}

// ensureBoth writes the key before the certificate, so that the next run can take up where a failure left off.
func (p *pair) ensureBoth(d *Diff, keyMetadata *executorv1.Metadata, content, keyContent *executorv1.FileContent) {
	first := len(d.Changes)
	d.ensureFile(p.keyFile, p.Ownership, keyMetadata, keyContent)
	for _, change := range d.Changes[first:] {
		change.Attribute = "key " + change.GetAttribute()
	}
	d.ensureFile(p.file, p.Ownership, &executorv1.Metadata{Uid: keyMetadata.Uid, Gid: keyMetadata.Gid}, content)
}
