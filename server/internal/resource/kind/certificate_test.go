package kind

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/testkit/testca"
)

const oneDay = 24 * time.Hour

func inDays(n int) time.Time { return time.Now().Add(time.Duration(n) * oneDay) }

// tlsNode is the files of a node in memory, and a certificate that is declared for it.
type tlsNode struct {
	*Certificate
	t     *testing.T
	ca    *testca.Pair
	files map[string]*executorv1.PathState
}

func newTLSNode(t *testing.T) *tlsNode {
	t.Helper()
	n := &tlsNode{t: t, files: map[string]*executorv1.PathState{}}
	n.Certificate = &Certificate{Path: "/c", Key: "/k", Names: []string{"www.example.com"}, now: time.Now()}
	n.useCA(testca.CA("CA", inDays(3650)))
	return n
}

func (n *tlsNode) useCA(template *x509.Certificate) {
	n.ca = testca.New(n.t, template, nil)
	n.CACert, n.CAKey = n.ca.Cert, n.ca.Key
}

func (n *tlsNode) put(path, text string) {
	n.files[path] = &executorv1.PathState{Path: path, Type: typeFile, Mode: privateMode, Content: []byte(text), HasContent: true, Sha256: hashOf(text)}
}

func (n *tlsNode) text(path string) string { return string(n.files[path].GetContent()) }

func (n *tlsNode) observe(r Resource) (observed []*executorv1.Observation) {
	for _, probe := range r.Probes() {
		o := &executorv1.Observation{Kind: &executorv1.Observation_Owner{Owner: new(executorv1.OwnerState)}}
		if path := probe.GetPath().GetPath(); n.files[path] != nil {
			o.Kind = &executorv1.Observation_Path{Path: n.files[path]}
		} else if path != "" {
			o.Kind = &executorv1.Observation_Path{Path: &executorv1.PathState{Path: path}}
		}
		observed = append(observed, o)
	}
	return observed
}

func (n *tlsNode) diff() (Diff, error) { return n.Diff(Input{Observed: n.observe(n.Certificate)}) }

// converge applies the diff, checks that it changed those attributes, and that nothing differs then.
func (n *tlsNode) converge(attributes string) Diff {
	n.t.Helper()
	d, err := n.diff()
	wantError(n.t, err, "")
	var changed []string
	for _, c := range d.Changes {
		changed = append(changed, c.GetAttribute())
	}
	if got := strings.Join(changed, ", "); got != attributes {
		n.t.Fatalf("changed %q, want %q", got, attributes)
	}
	for _, op := range d.Operations {
		change := op.GetChangePath()
		if file := change.GetFile(); file != nil {
			n.put(change.GetPath(), string(file.GetData()))
		}
		if mode := change.GetMetadata().Mode; mode != nil {
			n.files[change.GetPath()].Mode = *mode
		}
	}
	if again, err := n.diff(); err != nil || len(again.Operations) > 0 {
		n.t.Fatalf("it has not converged: %v, %v", again.Changes, err)
	}
	return d
}

// serves checks the files as a server loads them, and as a client that trusts the CA verifies them.
func (n *tlsNode) serves(names ...string) *x509.Certificate {
	n.t.Helper()
	pair, err := tls.X509KeyPair([]byte(n.text(n.Path)), []byte(n.text(n.Key)))
	wantError(n.t, err, "")
	o := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: n.now}
	o.Roots.AddCert(n.ca.Parsed)
	o.Intermediates.AppendCertsFromPEM([]byte(n.text(n.Path)))
	for _, o.DNSName = range names {
		_, err := pair.Leaf.Verify(o)
		wantError(n.t, err, "")
	}
	return pair.Leaf
}

const firstIssue = "state, key, names, issuer, ends, key mode"

func TestACertificateIsForItsNamesHoweverTheyAreWritten(t *testing.T) {
	n := newTLSNode(t)
	n.Names = []string{"WWW.Example.com", "*.apps.example.com", "192.0.2.1", "2001:DB8:0::1", "www.example.com"}
	n.converge(firstIssue)
	if leaf := n.serves("www.example.com", "a.apps.example.com", "192.0.2.1", "2001:db8::1"); leaf.Subject.CommonName != "www.example.com" {
		t.Errorf("the subject is %s", leaf.Subject)
	}
	slices.Reverse(n.Names[1:])
	n.converge("")
}

func TestOnlyThePassingOfTimeIsARenewal(t *testing.T) {
	other := func(n *tlsNode) *testca.Pair {
		return testca.New(n.t, testca.Leaf("www.example.com", inDays(80)), n.ca)
	}
	for name, c := range map[string]struct {
		disturb func(*tlsNode)
		changes string
		renewal bool
	}{
		"not due yet":           {func(n *tlsNode) { n.now = inDays(59) }, "", false},
		"due":                   {func(n *tlsNode) { n.now = inDays(61) }, "ends", true},
		"expired":               {func(n *tlsNode) { n.now = inDays(91) }, "ends", true},
		"a longer lifetime":     {func(n *tlsNode) { n.ValidFor = 120 * oneDay }, "", false},
		"a shorter lifetime":    {func(n *tlsNode) { n.ValidFor = 30 * oneDay }, "state, ends", false},
		"a clock a little slow": {func(n *tlsNode) { n.now = n.now.Add(-time.Minute) }, "", false},
		"a clock set back":      {func(n *tlsNode) { n.now = n.now.Add(-2 * time.Hour) }, "state, ends", false},
		"due, with an open key": {func(n *tlsNode) { n.now, n.files["/k"].Mode = inDays(61), 0o644 }, "ends, key mode", false},
		"due, with other names": {func(n *tlsNode) { n.now, n.Names = inDays(61), []string{"www.example.com", "b"} }, "names, ends", false},
		"an open key":           {func(n *tlsNode) { n.files["/k"].Mode = 0o644 }, "key mode", false},
		"deleted":               {func(n *tlsNode) { delete(n.files, "/c") }, "state, key, names, issuer, ends", false},
		"cut short":             {func(n *tlsNode) { n.put("/c", n.text("/c")[:200]) }, "state, key, names, issuer, ends", false},
		"swapped":               {func(n *tlsNode) { n.put("/c", other(n).Cert) }, "key, ends", false},
		"with more after it":    {func(n *tlsNode) { n.put("/c", n.text("/c")+other(n).Cert) }, "chain, ends", false},
		"with the key in it":    {func(n *tlsNode) { n.put("/c", n.text("/c")+n.text("/k")) }, "state, ends", false},
		"its key deleted":       {func(n *tlsNode) { delete(n.files, "/k") }, "key, ends, key mode", false},
		"its key emptied":       {func(n *tlsNode) { n.put("/k", "") }, "key, ends", false},
		"its key swapped":       {func(n *tlsNode) { n.put("/k", other(n).Key) }, "key, ends", false},
		"a CA of the same name": {func(n *tlsNode) { n.useCA(testca.CA("CA", inDays(3650))) }, "issuer, ends", false},
		"saved on Windows":      {func(n *tlsNode) { n.put("/c", "\uFEFF"+strings.ReplaceAll(n.text("/c"), "\n", "\r\n")) }, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			n := newTLSNode(t)
			n.converge(firstIssue)
			c.disturb(n)
			key := n.text("/k")
			d := n.converge(c.changes)
			if d.Renewal != c.renewal || slices.ContainsFunc(d.Changes, Lapsed) != (name == "expired") {
				t.Errorf("Renewal = %v with %v", d.Renewal, d.Changes)
			}
			if key != "" && n.text("/k") != key {
				t.Error("the key was replaced")
			}
			if c.changes != "" {
				n.serves("www.example.com")
			}
		})
	}
}

func TestASwapWithTheSameCAKeyAndNamesIsNoRenewal(t *testing.T) {
	for want, alter := range map[string]func(*x509.Certificate){
		"not for both a server and a client": func(c *x509.Certificate) { c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth} },
		"lasts longer than valid_for":        func(c *x509.Certificate) { c.NotAfter = inDays(3000) },
		"replaced since the last run":        func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) },
	} {
		n, template := newTLSNode(t), testca.Leaf("www.example.com", inDays(80))
		alter(template)
		swapped := testca.New(t, template, n.ca)
		n.put("/k", swapped.Key)
		tracing := Tracing{Digest: hashOf, Missing: func(string) string { return "" }, Reveals: func(string) bool { return false }}
		in := Input{Observed: n.observe(n.Certificate)}
		record := tracing.Footprint(Declared{Resource: n.Certificate}, in, n.converge("state, key, names, issuer, ends"))[0]
		own := n.text("/c")

		n.put("/c", swapped.Cert)
		d, err := n.Diff(Input{Observed: n.observe(n.Certificate), Edited: tracing.Edited(record)})
		if err != nil || d.Renewal || !d.Changed() || d.Changes[0].GetBefore() != want {
			t.Errorf("got %v, %v, want %q", d.Changes, err, want)
		}
		n.put("/c", own)
		n.now = inDays(91)
		if d, err := n.Diff(Input{Observed: n.observe(n.Certificate), Edited: tracing.Edited(record)}); err != nil || !d.Renewal {
			t.Errorf("Suil's own certificate is not renewed: %v, %v", d.Changes, err)
		}
	}
}

func TestOtherBlocksStayInACertificatesFile(t *testing.T) {
	const parameters = "-----BEGIN DH PARAMETERS-----\nAAAA\n-----END DH PARAMETERS-----\n"
	for _, key := range []string{"/c", "/k"} {
		n, theirs := newTLSNode(t), testca.New(t, testca.Leaf("www.example.com", inDays(80)), nil)
		n.Key = key
		n.put(key, theirs.Key)
		n.put("/c", parameters+theirs.Cert+n.text("/c"))
		n.converge("issuer, ends")
		n.now = inDays(61)
		n.converge("ends")
		n.serves("www.example.com")
		if text := n.text("/c"); strings.Count(text, parameters) != 1 || strings.Contains(text, theirs.Cert) {
			t.Errorf("with the key at %s, the file is:\n%s", key, text)
		}
	}
}

func TestNamesThatTheCAMayNotSignAreInvalidWithoutItsKey(t *testing.T) {
	constrained := testca.CA("root", inDays(365))
	constrained.PermittedDNSDomains = []string{"example.com"}
	root := testca.New(t, constrained, nil)
	for _, chain := range []string{root.Cert, testca.New(t, testca.CA("issuer", inDays(365)), root).Cert + root.Cert} {
		c := &Certificate{Path: "/c", Key: "/k", Names: []string{"*.example.com", "192.0.2.1"}, CACert: chain, CAKey: "locked"}
		wantError(t, c.Validate(), "")
		c.Names = append(c.Names, "example.org")
		wantError(t, c.Validate(), `nameConstraints forbid one: DNS name "example.org"`)
	}
}

func TestAPlanOfARenewalHoldsAsTimePasses(t *testing.T) {
	n := newTLSNode(t)
	n.converge(firstIssue)
	overwritten := func(days int) string {
		n.now = inDays(days)
		d, err := n.diff()
		wantError(t, err, "")
		return Overwritten(n.observe(n.Certificate), d)
	}
	if planned := overwritten(61); planned == "" || planned != overwritten(91) {
		t.Error("the same files are not the same state")
	}
}

func TestNoLifetimeIsRenewedInEveryRun(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := newTLSNode(t)
		n.useCA(testca.CA("CA", inDays(rapid.IntRange(1, 200).Draw(r, "CA"))))
		n.ValidFor = time.Duration(rapid.Int64Range(int64(time.Second), int64(400*oneDay)).Draw(r, "valid_for"))
		n.RenewBefore = time.Duration(rapid.Int64Range(0, int64(n.ValidFor)-1).Draw(r, "renew_before"))
		n.converge(firstIssue)
		if leaf := n.serves("www.example.com"); leaf.NotAfter.After(n.ca.Parsed.NotAfter) {
			r.Errorf("it ends on %s, after its CA", leaf.NotAfter)
		}
	})
}

func TestACertificateEndsWithItsCA(t *testing.T) {
	n := newTLSNode(t)
	n.useCA(testca.CA("CA", inDays(10)))
	n.converge(firstIssue)
	n.now = inDays(9)
	if d := n.converge(""); len(d.Notes) != 1 || !strings.Contains(d.Notes[0], "the CA ends on") {
		t.Errorf("notes: %q", d.Notes)
	}
	n.now = inDays(11)
	_, err := n.diff()
	wantError(t, err, "the CA ended on")
}

func TestOneFileHoldsTheChainAndTheKey(t *testing.T) {
	n := newTLSNode(t)
	intermediate := testca.New(t, testca.CA("intermediate", inDays(365)), n.ca)
	n.Key, n.CACert, n.CAKey = n.Path, intermediate.Cert+n.ca.Cert, intermediate.Key
	n.converge("state, key, names, issuer, ends, mode")
	n.now = inDays(61)
	n.converge("ends")
	n.serves("www.example.com")
	if text := n.text("/c"); !strings.Contains(text, intermediate.Cert) || strings.Contains(text, n.ca.Cert) {
		t.Errorf("want the intermediate without the root in:\n%s", text)
	}
}

func TestTheKeyIsNotInAnOriginal(t *testing.T) {
	n := newTLSNode(t)
	theirs := testca.New(t, testca.Leaf("www.example.com", inDays(80)), nil)
	n.Key = n.Path
	n.put("/c", theirs.Key+theirs.Cert)
	observed := n.observe(n.Certificate)
	writes := Writes(n.Certificate, n.Probes(), observed, n.converge("issuer, ends"))
	if len(writes) != 1 || string(writes[0].Found.GetContent()) != theirs.Cert || !strings.Contains(n.text("/c"), theirs.Key) {
		t.Errorf("would keep %v", writes)
	}
}

func TestWhatCannotBeIssuedIsAnError(t *testing.T) {
	for want, disturb := range map[string]func(*tlsNode){
		"ca_cert: holds no certificate":              func(n *tlsNode) { n.CACert = "/etc/ssl/ca.pem" },
		"ca_cert: holds a private key":               func(n *tlsNode) { n.CACert += n.CAKey },
		"ca_cert: certificate 1 is not that of a CA": func(n *tlsNode) { n.useCA(testca.Leaf("a", inDays(1))) },
		"certificate 2 did not sign the one before":  func(n *tlsNode) { n.CACert += newTLSNode(n.t).CACert },
		"ca_key: is not the key of the CA":           func(n *tlsNode) { n.CAKey = newTLSNode(n.t).CAKey },
		"ca_key: holds no private key":               func(n *tlsNode) { n.CAKey = n.CACert },
		"the CA starts on":                           func(n *tlsNode) { n.now = inDays(-2) },
		"/k holds a private key that has a passphrase": func(n *tlsNode) {
			n.put("/k", strings.ReplaceAll(n.CAKey, "EC PRIVATE", "ENCRYPTED PRIVATE"))
		},
		"/k holds more than one": func(n *tlsNode) { n.put("/k", n.CAKey+n.CAKey) },
		"/k is a symbolic link":  func(n *tlsNode) { n.files["/k"] = &executorv1.PathState{Path: "/k", Type: typeSymlink} },
		"clients would refuse": func(n *tlsNode) {
			constrained := testca.CA("CA", inDays(365))
			constrained.PermittedDNSDomains = []string{"example.org"}
			n.useCA(constrained)
		},
	} {
		t.Run(want, func(t *testing.T) {
			n := newTLSNode(t)
			disturb(n)
			_, err := n.diff()
			wantError(t, err, want)
		})
	}
}

func TestACheckFailsACertificateThatEndsTooSoon(t *testing.T) {
	n := newTLSNode(t)
	ending := func(days int) *testca.Pair { return testca.New(t, testca.Leaf("a", inDays(days)), n.ca) }
	early := testca.Leaf("a", inDays(90))
	early.NotBefore = inDays(1)
	for _, c := range []struct{ text, want string }{
		{ending(22).Cert, ""},
		{ending(22).Key + ending(22).Cert, ""},
		{string(ending(22).Parsed.Raw), ""},
		{ending(20).Cert, "which is within 21d"},
		{ending(-1).Cert, "the certificate ended on"},
		{ending(22).Cert + ending(-1).Cert, "certificate 2 of the file ended on"},
		{ending(22).Cert + ending(22).Cert[:100], "cut short"},
		{testca.New(t, early, n.ca).Cert, "the certificate starts on"},
	} {
		n.put("/c", c.text)
		check := &Check{Expiry: Expiry{Certificate: "/c", ValidFor: 21 * oneDay, now: time.Now()}}
		_, err := check.Diff(Input{Observed: n.observe(check)})
		wantError(t, err, c.want)
	}
}

func TestDurationsAreShownInDays(t *testing.T) {
	for d, want := range map[time.Duration]string{21 * oneDay: "21d", 36 * time.Hour: "1d12h", 90 * time.Minute: "1h30m", 10 * time.Second: "10s", 10 * time.Minute: "10m"} {
		if got := formatDays(d); got != want {
			t.Errorf("%v is shown as %q, want %q", d, got, want)
		}
	}
}

func TestAnImageGetsNoKeyForItsMachinesToShare(t *testing.T) {
	n := newTLSNode(t)
	d, err := DiffImage(n.Certificate, Input{Observed: n.observe(n.Certificate)})
	if err != nil || d.Changed() || len(d.Operations) > 0 || !strings.Contains(strings.Join(d.Notes, ""), "first apply") {
		t.Errorf("got %d operations, the notes %q and the error %v", len(d.Operations), d.Notes, err)
	}
}
