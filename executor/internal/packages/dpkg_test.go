package packages

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheDatabaseIsReadAsDpkgReadsIt(t *testing.T) {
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

// FuzzDpkgStatus reads any text as a status file, and then adds a known package to it.
func FuzzDpkgStatus(f *testing.F) {
	f.Add("Package: dpkg\nStatus: install ok installed\nArchitecture: amd64\n\nPackage: a\nArchitecture: i386\n", "mail", " (= 1)")
	f.Add("Package: a\nStatus: hold reinstreq half-installed\nProvides: mail, b (= 2)\nDescription: x\n Version: 1\n .\n", "b", "")
	f.Add("Package: known\nStatus: deinstall ok config-files\nVersion: 2:1-1\nAuto-Installed: 1", "c++", "\t(= 1:2)")
	virtualName := regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]*$`)
	relation := regexp.MustCompile(`^[ \t]*(\(= ?[0-9:.]+\))?$`)

	f.Fuzz(func(t *testing.T, status, virtual, version string) {
		db := parseDpkg("", status)
		var written strings.Builder
		for s := range stanzas(status) {
			if _, ok := db.packages[db.key(db.keyOf(s))]; !ok {
				t.Errorf("%+v is not found under its own key", s)
			}
			fmt.Fprintf(&written, "Package: %s\nArchitecture: %s\nVersion: %s\nProvides: %s\nStatus: %s %s %s\n",
				s.name, s.arch, s.version, s.provides, s.selection, s.flag, s.state)
			if s.automatic {
				written.WriteString("Auto-Installed: 1\n")
			}
			written.WriteString("\n")
		}
		for claim, other := range map[string]*dpkgDatabase{
			"writing it out and reading it back": parseDpkg("", written.String()),
			"a journal that repeats it":          parseDpkg("", status, status),
			"a continuation line":                parseDpkg("", "Description: x\n Package: y\n Version: 9\n"+status),
		} {
			if other.native != db.native || !maps.Equal(other.packages, db.packages) {
				t.Errorf("%s changes the database from %+v to %+v", claim, db, other)
			}
		}

		if !virtualName.MatchString(virtual) || !relation.MatchString(version) {
			return
		}
		db = parseDpkg("", status, "Package: known\nStatus: install ok installed\nArchitecture: all\nVersion: 7\nProvides: x, "+virtual+version)
		if s := db.packages["known"]; s.version != "7" || !s.present() || s.broken() != "" {
			t.Errorf("the last record of the journal is read as %+v", s)
		}
		if !slices.Contains(db.providers(virtual), "known") {
			t.Errorf("%q does not provide %q", virtual+version, virtual)
		}
	})
}
