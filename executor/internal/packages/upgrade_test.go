package packages

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestASecurityArchiveIsKnownByItsAddressSuiteOrLabel(t *testing.T) {
	const table = `     libc6 | 2.36-9+deb12u9 | http://corp-security.example/debian bookworm/main amd64 Packages
     libc6 | 2.36-9+deb12u7 | http://deb.debian.org/debian-security bookworm-security/main amd64 Packages
     glibc | 2.36-9+deb12u8 | http://deb.debian.org/debian-security bookworm-security/main Sources
      curl | 7.81.0-1ubuntu1.20 | http://mirror.example/ubuntu jammy-security/main amd64 Packages
`
	const simulation = `Inst jq [1.6-2] (1.6-3 Debian-Security:12/stable-security [amd64])
Inst less [590-1] (590-2 Debian:12.9/stable [amd64]) [mod-security:amd64 ]
`
	a := &apt{db: new(dpkgDatabase)}
	got := a.securityVersions(table, simulation)
	for name, want := range map[string][]string{"libc6": {"2.36-9+deb12u7"}, "curl": {"7.81.0-1ubuntu1.20"}, "jq": {"1.6-3"}, "less": nil, "glibc": nil} {
		if !slices.Equal(got[name], want) {
			t.Errorf("%s has the security versions %q, want %q", name, got[name], want)
		}
	}
}

func TestAnUpgradeMayDoLessThanWasSeenButNothingElse(t *testing.T) {
	move := rapid.Custom(func(t *rapid.T) *executorv1.PackageMove {
		word := rapid.StringMatching("[ab]?")
		return &executorv1.PackageMove{Name: word.Draw(t, "name"), Before: word.Draw(t, "before"), After: word.Draw(t, "after")}
	})
	rapid.Check(t, func(t *rapid.T) {
		seen, now := rapid.SliceOf(move).Draw(t, "seen"), move.Draw(t, "now")
		want := slices.ContainsFunc(seen, func(m *executorv1.PackageMove) bool { return m.String() == now.String() })
		if err := checkMoves(&executorv1.UpgradeAll{Moves: sortMoves(seen)}, []*executorv1.PackageMove{now}); (err == nil) != want {
			t.Fatalf("the verdict is %v", err)
		}
	})
}
