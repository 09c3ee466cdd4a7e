package test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testca"
	"suil.dev/suil/test/internal/lab"
)

// tlsNode has a certificate that falls due a few seconds after it is issued.
const tlsNode = `
modules: [certificates, web]
certificates:
  ca: {cert: %q, key: %q}
  issue:
    /etc/ssl/www.crt: {key: /etc/ssl/private/www.key, names: ["*.example.com", %s], valid_for: 1h, renew_before: 59m56s, reload: [nginx]}
    /srv/theirs.pem: {key: /srv/theirs.pem}
  check:
    /etc/ssl/www.crt: {valid_for: 30m}
`

const tlsModule = `
def resources(config, node):
    package("nginx-light")
    conf = file("/etc/nginx/conf.d/tls.conf", validate_set = ["nginx", "-t"],
        content = "server { listen 443 ssl; ssl_certificate /etc/ssl/www.crt; ssl_certificate_key /etc/ssl/private/www.key; }")
    service("nginx", running = True, reload_on = conf)
`

// servedSerial makes a TLS connection to a host, as a client that trusts only root.
func servedSerial(t *testing.T, l *lab.Lab, root *testca.Pair, name string) (string, error) {
	t.Helper()
	conn, err := l.Dial(t.Context(), "tcp", l.Hosts[0].Address+":443")
	if err != nil {
		return "", err
	}
	defer conn.Close()
	config := &tls.Config{ServerName: name, RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(root.Parsed)
	client := tls.Client(conn, config)
	if err := client.HandshakeContext(t.Context()); err != nil {
		return "", err
	}
	return client.ConnectionState().PeerCertificates[0].SerialNumber.String(), nil
}

func TestTheScheduleRenewsACertificateThatNginxServesAndThatIsNotDrift(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h, nextYear := l.Hosts[0], time.Now().AddDate(1, 0, 0)
	root := testca.New(t, testca.CA("root", nextYear), nil)
	ca, theirs := testca.New(t, testca.CA("issuer", nextYear), root), testca.New(t, testca.Leaf("old", nextYear), nil)
	h.WriteFile(t, "/srv/theirs.pem", theirs.Cert+theirs.Key, 0o644)

	s := l.Site(t, map[string]string{
		"data/common.yaml":        "deployment: {ssh_user: admin}\nschedule: {interval: 5s}\n",
		"modules/web/module.yaml": "description: Serves TLS.",
		"modules/web/main.star":   tlsModule,
	})
	ageKey := filepath.Join(t.TempDir(), "age.key")
	s.Suilctl(t, "secret", "keygen", ageKey).Want(t, 0)
	s.Env = append(s.Env, "SUIL_AGE_KEY_FILE="+ageKey)
	encrypt := s.Command(t, "suilctl", "secret", "encrypt")
	encrypt.Stdin = strings.NewReader(ca.Key)
	caKey, err := encrypt.Output()
	if err != nil {
		t.Fatal(err)
	}
	s.Write(t, "data/nodes/h1.yaml", fmt.Sprintf(tlsNode, ca.Cert+root.Cert, strings.TrimSpace(string(caKey)), h.Address))
	startSuild(t, s, t.TempDir())
	s.Suilctl(t, "push").Want(t, 0)

	s.Suilctl(t, "plan").Want(t, 0, "*.example.com, "+h.Address, "a new one at /etc/ssl/private/www.key")
	s.Suilctl(t, "apply", "--plan", "latest").Want(t, 0)
	wantOutput(t, h, "stat -c %a /etc/ssl/www.crt /etc/ssl/private/www.key /srv/theirs.pem", "644\n600\n600")
	if kept := s.Suilctl(t, "original", "h1", "/srv/theirs.pem").Want(t, 0).Stdout; kept != theirs.Cert {
		t.Errorf("the original should be the certificate without its key:\n%s", kept)
	}

	var first string
	lab.Await(t, func() (err error) {
		first, err = servedSerial(t, l, root, "www.example.com")
		return err
	})
	lab.Await(t, func() error {
		if serial, err := servedSerial(t, l, root, h.Address); err != nil || serial == first {
			return errors.Join(err, errors.New("nginx serves no newer certificate"))
		}
		return nil
	})

	lab.Await(t, func() error {
		if history := s.Suilctl(t, "query", "--resource", "certificate[/etc/ssl/www.crt]", "--history", "--json"); !strings.Contains(history.Stdout, "renewal") {
			return fmt.Errorf("the ledger has no renewal:\n%s%s", history.Stdout, history.Stderr)
		}
		return nil
	})
	if drift := s.Suilctl(t, "drift", "--csv").Want(t, 0).Stdout; strings.Contains(drift, "h1") {
		t.Errorf("a renewal counts as drift:\n%s", drift)
	}
}
