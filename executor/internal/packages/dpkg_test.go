package packages

import (
	"slices"
	"testing"
)

func TestDpkgDatabase(t *testing.T) {
	const status = `Package: dpkg
Status: install ok installed
Architecture: amd64

Package: libc
Status: hold ok installed
Architecture: i386
Description: a library
 Version: of the text
Version: 2:1-1

Package: mta
Status: install ok installed
Architecture: all
Provides: mail (= 1), sendmail

Package: gone
Status: deinstall ok config-files
Architecture: amd64
Provides: mail

Package: cut
Status: install ok installed
Architecture: amd64
Provides: mail
`
	const journal = "Package: cut\nStatus: install reinstreq half-installed\nArchitecture: amd64\n"
	db := parseDpkg("Package: mta\nArchitecture: amd64\nAuto-Installed: 1\n", status, journal)
	get := func(name string) stanza { return db.packages[db.key(name)] }

	for claim, holds := range map[string]bool{
		"a foreign package needs its architecture": !get("libc").present() && get("libc:i386").version == "2:1-1",
		"a native one may have it":                 get("dpkg:amd64").present(),
		"configuration alone is no package":        !get("gone").present(),
		"the journal is newer than the status":     get("cut").broken() == "half-installed",
		"apt marks `all` packages as native":       get("mta").automatic,
		"only working packages provide":            slices.Equal(db.providers("mail"), []string{"mta"}),
	} {
		if !holds {
			t.Errorf("untrue: %s", claim)
		}
	}
}
