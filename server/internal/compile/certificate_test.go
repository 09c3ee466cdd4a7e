package compile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"

	"suil.dev/suil/internal/testkit/testca"
	"suil.dev/suil/server/internal/secret"
)

func withCA(cert, key string) files {
	return oneModule(`certificate("/c", key = "/etc/ssl/private/k", names = ["a"], ca_cert = config.cert, ca_key = config.key)`).
		with(files{"data/modules/m.yaml": fmt.Sprintf("m:\n  cert: %q\n  key: %q", cert, key)})
}

func newCA(t *testing.T) *testca.Pair {
	t.Helper()
	return testca.New(t, testca.CA("CA", time.Now().AddDate(1, 0, 0)), nil)
}

func TestTheKeyOfACAIsInNoCatalogue(t *testing.T) {
	keys, ca := newKeys(), newCA(t)
	line := strings.Split(ca.Key, "\n")[1]

	c := must(withCA(ca.Cert, encrypt(keys, ca.Key)).compiler(keys).Compile(t.Context(), node))
	if shown := prototext.Format(c.Redacted) + prototext.Format(c.Config) + c.Scrubber.Scrub(line); strings.Contains(shown, line) {
		t.Errorf("the key shows in: %s", shown)
	}
	equal(t, c.Scrubber.Scrub("/etc/ssl/private/k "+line), "/etc/ssl/private/k "+secret.Mask)

	if shown := prototext.Format(must(withCA(ca.Cert, ca.Key).compile(t)).Redacted); strings.Contains(shown, line) {
		t.Errorf("a key that is not encrypted shows in: %s", shown)
	}
}

func TestACAThatCannotSignFailsTheCompile(t *testing.T) {
	keys := newKeys()
	site := withCA(newCA(t).Cert, encrypt(keys, newCA(t).Key))
	_, err := site.compiler(keys).Compile(t.Context(), node)
	wantError(t, err, "main.star:2", "ca_key: is not the key of the CA's certificate")
}

func TestReloadIsReloadOnFromTheOtherEnd(t *testing.T) {
	c := must(oneModule(`service("s")`, `file("/a", reload = "service[s]")`).compile(t))
	equal(t, [][]int{c.Resources[1].ReloadOn, c.Resources[1].RefreshOn}, [][]int{{0}, nil})

	_, err := oneModule(`file("/a", reload = command("c", run = "x", on_refresh = True))`).compile(t)
	wantError(t, err, "command[c] cannot be reloaded")
}
