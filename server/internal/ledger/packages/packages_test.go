package packages

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/linux"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

const deb, rpm = suilv1.PackageFormat_PACKAGE_FORMAT_DEB, suilv1.PackageFormat_PACKAGE_FORMAT_RPM

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newStore(t *testing.T) store.Store {
	t.Helper()
	s := must(bolt.Open(filepath.Join(t.TempDir(), "store"), uuid.New()))
	t.Cleanup(func() { s.Close() })
	return s
}

// listOf takes each package as its key.
func listOf(format suilv1.PackageFormat, keys ...string) *installed.List {
	digest := sha256.Sum256(fmt.Append(nil, keys))
	list := &installed.List{Format: format, Mark: installed.Mark{Digest: digest[:]}}
	for _, key := range keys {
		words := strings.Fields(key)
		list.Packages = append(list.Packages, &suilv1.InstalledPackage{Name: words[0], Version: words[1], Architecture: words[2]})
	}
	return list
}

func put(t *testing.T, s store.Store, node string, list *installed.List) {
	t.Helper()
	must(0, s.Update(t.Context(), func(tx store.Tx) error { return NewUpdate(node, list).Put(tx) }))
}

func TestAQueryRulesOutOnlyNodesThatAreKnownNotToMatch(t *testing.T) {
	s := newStore(t)
	put(t, s, "debian", listOf(deb, "libc6 2.36-9 amd64", "libc6 2.36-9 i386", "openssl 3.0.9-1 amd64", "python3.11 3.11.2-6 amd64", "vim 2:9.0~rc1-1 amd64"))
	put(t, s, "rocky", listOf(rpm, "glibc 2.34-100.el9 i686", "kernel 5.14.0-70.el9 x86_64", "kernel 5.14.0-503.el9 x86_64", "openssl 1:3.0.7-27.el9 x86_64"))
	for terms, want := range map[string]string{
		"nginx":                               "",
		"openssl":                             "debian yes 3.0.9-1, rocky yes 1:3.0.7-27.el9",
		"openssl<3.0.15":                      "debian yes 3.0.9-1, rocky nearly 1:3.0.7-27.el9",
		"openssl < *:3.0.8":                   "rocky yes 1:3.0.7-27.el9",
		"openssl<1:3.0.7":                     "debian yes 3.0.9-1",
		"openssl=1:3.0.7":                     "rocky yes 1:3.0.7-27.el9",
		"openssl=3.0.9":                       "debian nearly 3.0.9-1",
		"openssl>=3.0.8":                      "debian yes 3.0.9-1, rocky nearly 1:3.0.7-27.el9",
		"openssl>=*:3.0.8":                    "debian yes 3.0.9-1",
		"openssl>=3":                          "debian yes 3.0.9-1, rocky yes 1:3.0.7-27.el9",
		"libc6:i386!=2.36":                    "debian nearly 2.36-9",
		"openssl=3.0.9-*":                     "debian yes 3.0.9-1",
		"vim<<2:9.0":                          "debian yes 2:9.0~rc1-1",
		"kernel<5.14.0-100":                   "rocky yes 5.14.0-70.el9",
		"kernel>5.14.0-100,<5.14.0-200":       "",
		"kernel>5.14.0-100;kernel<5.14.0-200": "rocky yes 5.14.0-503.el9 5.14.0-70.el9",
		"libc6":                               "debian yes 2.36-9 2.36-9",
		"libc6:i386>=2.36":                    "debian yes 2.36-9",
		"libc6:arm64":                         "",
		"glibc.i686":                          "rocky yes 2.34-100.el9",
		"python3.11!=3.11.2-7":                "debian yes 3.11.2-6",
		"*libc*<2.35":                         "rocky yes 2.34-100.el9",
		"openssl;vim":                         "debian yes 3.0.9-1 2:9.0~rc1-1",
	} {
		query := must(ParseQuery(strings.Split(terms, ";")))
		found := must(store.Get(t.Context(), s, func(r store.Reader) (map[string]Finding, error) {
			return query.Find(r, []string{"debian", "new", "rocky"})
		}))
		var got []string
		for _, node := range []string{"debian", "rocky"} {
			if finding, ok := found[node]; ok {
				words := []string{node, enumword.Of(finding.Match)}
				for _, p := range finding.Packages {
					words = append(words, p.GetVersion())
				}
				got = append(got, strings.Join(words, " "))
			}
		}
		if strings.Join(got, ", ") != want || found["new"].Match != suilv1.PackageMatch_PACKAGE_MATCH_UNKNOWN {
			t.Errorf("%s finds %q and %v, want %q", terms, got, found["new"], want)
		}
	}
}

func TestAMistypedTermIsRefused(t *testing.T) {
	for _, text := range []string{"", "<3", "openssl<", "openssl 3.0", "openssl=<3", "openssl<3,", "openssl<3,4", "a,b", "openssl<3.*", "openssl<x:3", "openssl<3-", "openssl<3 4", "openssl~=3", "bash<v4"} {
		if _, err := ParseQuery([]string{text}); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestARefusedVersionIsBlamedForItsOwnFault(t *testing.T) {
	for text, want := range map[string]string{"bash=5.2*": "* can only stand for", "bash>=v5": "start with a digit", "bash=>5": "not one of <", "bash<5 2": "not a version"} {
		if _, err := parseTerm(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// verdicts draws an installed version and a term, and checks the term against an oracle.
func verdicts(t *testing.T, scheme linux.VersionScheme, have, want string, oracle func(have, operator, want string) bool) {
	t.Helper()
	haves, wants := rapid.StringMatching(have), rapid.StringMatching(want)
	rapid.Check(t, func(t *rapid.T) {
		have, want := haves.Draw(t, "have"), wants.Draw(t, "want")
		operator := rapid.SampledFrom([]string{"<<", "<=", "=", ">=", ">>"}).Draw(t, "operator")
		got := must(parseTerm("p"+operator+want)).holds(scheme, have)
		if got != oracle(have, operator, want) {
			t.Fatalf("%s %s %s is %t here, and not for the package manager", have, operator, want, got)
		}
	})
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
}

func TestATermHoldsWhenDpkgSaysSo(t *testing.T) {
	need(t, "dpkg")
	const version = `([012]:)?1[01a.+~]{0,2}(-[01a~]{1,2}){0,2}`
	verdicts(t, linux.Deb, version, version, func(have, operator, want string) bool {
		return exec.Command("dpkg", "--compare-versions", have, operator, want).Run() == nil
	})
}

func TestATermHoldsWhenRPMSaysSo(t *testing.T) {
	need(t, "rpm")
	const version, release = `([12]:)?1[01a._~^]{0,2}`, `-[01a][01a~]?`
	verdicts(t, linux.RPM, version+release, version+"("+release+")?", func(have, operator, want string) bool {
		if !strings.Contains(want, "-") { // A dependency without a release takes any.
			have, _, _ = strings.Cut(have, "-")
		}
		operator = cmp.Or(map[string]string{"<<": "<", "=": "==", ">>": ">"}[operator], operator)
		return string(must(exec.Command("rpm", "--eval", fmt.Sprintf(`%%[v"%s" %s v"%s"]`, have, operator, want)).Output())) == "1\n"
	})
}

func TestEachNodeReadsBackItsLastListAndNoShardIsLeftBehind(t *testing.T) {
	lists := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-f] [12] all`), 0, 5, rapid.ID)
	must(0, newStore(t).Update(t.Context(), func(tx store.Tx) error {
		rapid.Check(t, func(t *rapid.T) {
			var sums [][]byte
			want := map[string][]string{}
			for range rapid.IntRange(1, 5).Draw(t, "steps") {
				node, keys := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "node"), lists.Draw(t, "list")
				slices.Sort(keys)
				update := NewUpdate(node, listOf(deb, keys...))
				must(0, update.Put(tx))
				want[node], sums = keys, append(sums, update.list.GetShards()...)
			}
			for node, keys := range want {
				var got []string
				for _, p := range must(List(tx, node)).GetPackages() {
					got = append(got, Key(p))
				}
				if must(0, NewUpdate(node, nil).Put(tx)); !slices.Equal(got, keys) {
					t.Errorf("%s has %q, want %q", node, got, keys)
				}
			}
			for _, sum := range sums {
				if _, err := tx.PackageShards([][]byte{sum}); err == nil {
					t.Errorf("the shard %x has outlived its lists", sum)
				}
			}
		})
		return nil
	}))
}
