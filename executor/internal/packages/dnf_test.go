package packages

import (
	"fmt"
	"strings"
	"testing"
)

func TestATransactionIsReadFromEitherDnf(t *testing.T) {
	installed := []rpm{{name: "one", arch: "noarch", version: "3-1"}, {name: "old", arch: "noarch", version: "1-1"}}
	for version, table := range map[int]string{
		4: `Dependencies resolved.
=====================================================
 Package    Architecture  Version   Repository  Size
=====================================================
Upgrading:
 one        noarch        4-1       test       6.0 k
Installing:
 big        noarch        1-1       test       6.0 k
     replacing  old.noarch 1-1
Installing dependencies:
 a-library-with-a-long-name
            noarch        2:1-1     test       6.0 k

Transaction Summary
=====================================================
Install  2 Packages
`,
		5: `Package                     Arch   Version Repository      Size
Upgrading:
 one                        noarch 0:4-1   test         0.0   B
   replacing one            noarch 0:3-1   test         0.0   B
Installing:
 big                        noarch 0:1-1   test         0.0   B
   replacing old            noarch 0:1-1   test         0.0   B
Installing dependencies:
 a-library-with-a-long-name noarch 2:1-1   test         0.0   B

Transaction Summary:
 Installing:         2 packages
`,
	} {
		var got []string
		for _, move := range parseTransaction(table, installed) {
			got = append(got, fmt.Sprintf("%s %s>%s", move.GetName(), move.GetBefore(), move.GetAfter()))
		}
		if want := "one 3-1>4-1, big >1-1, old 1-1>, a-library-with-a-long-name >2:1-1"; strings.Join(got, ", ") != want {
			t.Errorf("dnf %d: got %q, want %s", version, got, want)
		}
	}
}

func TestAnExcludedVersionIsNoHold(t *testing.T) {
	const locks = `version = "1.0"

[[packages]]
name = "pin"
comment = "Added by 'versionlock add' command"

[[packages.conditions]]
key = "evr"
comparator = "="
value = "2:1.10-1"

[[packages]]
name = "shunned"

[[packages.conditions]]
key = "evr"
comparator = "!="
value = "1-1"
`
	for name, want := range map[string]bool{"pin": true, "pi": false, "shunned": false} {
		if got := tomlHolds(locks, name); got != want {
			t.Errorf("%s is held: %v", name, got)
		}
	}
}
