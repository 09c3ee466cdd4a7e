package pki_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"suil.dev/suil/internal/testkit/testca"
	"suil.dev/suil/server/internal/resource/pki"
)

func TestWhatIsNoNameIsRefused(t *testing.T) {
	for _, name := range []string{
		"", "*", "a.*.b", "w*.a.b", "a..b", "a.b.", "-a", "a b", "a,b", "a\n", "a:443", "bücher.example", "\u212A.example",
		"192.0.2.300", "192.0.2.1/24", "fe80::1%eth0", "[::1]", strings.Repeat("a", 64), strings.Repeat("a.", 127) + "a",
	} {
		if _, err := pki.ParseNames([]string{name}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestEveryAcceptedNameReadsBackFromItsCertificate(t *testing.T) {
	pair := testca.New(t, testca.CA("a", time.Now().AddDate(1, 0, 0)), nil)
	ca, key := must(must(pki.ParseChain(pair.Cert)).WithKey(pair.Key)), must(pki.NewKey())
	name := rapid.StringMatching(`(\*\.)?([aB_1-]{1,40}\.){0,2}[aB1]{1,3}|(::ffff:)?10\.0\.0\.[0-9]{1,2}|[0aF]{1,4}::[01]{0,2}`)
	rapid.Check(t, func(r *rapid.T) {
		names, err := pki.ParseNames(rapid.SliceOfN(name, 1, 3).Draw(r, "names"))
		if err != nil {
			return
		}
		if leaf, err := ca.Issue(names, key, time.Now(), time.Hour); err != nil || !pki.NamesOf(leaf).Equal(names) {
			r.Errorf("%v did not read back: %v", names, err)
		}
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
