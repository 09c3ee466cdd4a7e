package inspect

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"suil.dev/suil/internal/fault"
)

func TestBadResourcesAreRefused(t *testing.T) {
	t.Parallel()
	for resource, want := range map[string]string{
		"":                          "is not a resource",
		"user":                      "is not a resource",
		"user[]":                    "is not a resource",
		"user[a\nb]":                "is not a resource",
		"users[*]":                  `cannot inspect the kind "users"`,
		"user[[a]":                  "malformed",
		"file[*]":                   "not absolute",
		"mount[srv]":                "not absolute",
		strings.Repeat("user", 300): "longer than 1024 bytes",
	} {
		if _, err := ParseQuery([]string{resource}); fault.CodeOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", resource, err, want)
		}
	}
}

func TestTwoStarsMatchAnyNumberOfParts(t *testing.T) {
	t.Parallel()
	var slow func(pattern, name []string) bool
	slow = func(pattern, name []string) bool {
		switch {
		case len(pattern) == 0:
			return len(name) == 0
		case pattern[0] == "**":
			return slow(pattern[1:], name) || len(name) > 0 && slow(pattern, name[1:])
		}
		return len(name) > 0 && (pattern[0] == "*" || pattern[0] == name[0]) && slow(pattern[1:], name[1:])
	}
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "**"}), 0, 5).Draw(t, "pattern")
		name := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 5).Draw(t, "name")
		if got, want := matchParts(pattern, name), slow(pattern, name); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestOnlyPackagesThatAPersonChoseAreByHand(t *testing.T) {
	t.Parallel()
	var status strings.Builder
	for _, p := range [][2]string{
		{"dpkg", "Essential: yes\nPre-Depends: libc6 (>= 2.34), missing | tar:any"},
		{"libc6", ""},
		{"tar", ""},
		{"libc6", "Architecture: i386"},
		{"cron", "Priority: important"},
		{"less", "Priority: important"},
		{"libjq1", ""},
		{"jq", "Status: hold ok installed\nConffiles:\n /etc/a b " + strings.Repeat("1", 32) + "\n /etc/old " + strings.Repeat("2", 32) + " obsolete"},
		{"gone", "Status: deinstall ok config-files"},
	} {
		status.WriteString("Package: " + p[0] + "\nStatus: install ok installed\nArchitecture: amd64\n" + p[1] + "\n\n")
	}
	db := parseDpkg(status.String(), "Package: libjq1\nArchitecture: amd64\nAuto-Installed: 1\n", "Commandline: apt install -y less=590 libjq1\n")
	want := []installedPackage{
		{name: "dpkg"}, {name: "libc6"}, {name: "tar"}, {name: "libc6:i386", byHand: true}, {name: "cron"},
		{name: "less", byHand: true}, {name: "libjq1", automatic: true}, {name: "jq", byHand: true, held: true},
	}
	if !slices.Equal(db.packages, want) {
		t.Errorf("got %+v, want %+v", db.packages, want)
	}
	if diff := cmp.Diff(map[string]string{"/etc/a b": strings.Repeat("1", 32)}, db.digests); diff != "" {
		t.Error(diff)
	}
}

func TestRPMDumpGivesOnlyShippedFiles(t *testing.T) {
	t.Parallel()
	digest, none := strings.Repeat("ab", 32), strings.Repeat("0", 64)
	got := parseRPMDump("/etc/a b.conf 8 1700000000 " + digest + " 0100644 root root 1 0 0 X\n" +
		"/etc/ghost 0 1700000000 " + none + " 0100644 root root 1 0 0 X\n" +
		"/etc/link 4 1700000000 " + none + " 0120777 root root 1 0 0 a\n(contains no files)\n")
	if diff := cmp.Diff(map[string]string{"/etc/a b.conf": digest}, got); diff != "" {
		t.Error(diff)
	}
}

func TestParsersTakeWhateverANodeSends(t *testing.T) {
	t.Parallel()
	pieces := []string{"Package: ", "Status: install ok installed", "Conffiles:", "Depends: ", "Essential: yes", "UID_MIN", "a", "1", "-", ":", " ", "|", ",", "(", "\n", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		file := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "file"), "")
		ordinaryRange(file, "UID")
		for _, p := range parseDpkg(file, file, file).packages {
			if p.name == "" || p.byHand && p.automatic {
				t.Fatalf("got %+v", p)
			}
		}
		for _, a := range parseAccounts(file, 4) {
			if len(a.rest) != 1 || a.id < 0 {
				t.Fatalf("got %+v", a)
			}
		}
	})
}
