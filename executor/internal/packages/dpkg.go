package packages

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	dpkgStatus = "/var/lib/dpkg/status"
	// dpkgJournal matches the changes that dpkg has yet to fold into its status file.
	dpkgJournal       = "/var/lib/dpkg/updates/[0-9]*"
	aptExtendedStates = "/var/lib/apt/extended_states"

	// configFiles is the state of a package that was removed, and not purged.
	configFiles = "config-files"
)

// A stanza holds the fields that Suil needs from one record in dpkg's or apt's files.
type stanza struct {
	name, arch, version, provides string
	selection, flag, state        string // the three words of Status
	automatic                     bool
}

// stanzas parses the format of deb822(5).
func stanzas(text string) iter.Seq[stanza] {
	return func(yield func(stanza) bool) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			var s stanza
			for line := range strings.Lines(paragraph) {
				field, value, _ := strings.Cut(line, ":")
				s.set(field, strings.TrimSpace(value))
			}
			if s.name != "" && !yield(s) {
				return
			}
		}
	}
}

func (s *stanza) set(field, value string) {
	switch field {
	case "Package":
		s.name = value
	case "Architecture":
		s.arch = value
	case "Version":
		s.version = value
	case "Provides":
		s.provides = value
	case "Auto-Installed":
		s.automatic = value == "1"
	case "Status":
		if words := strings.Fields(value); len(words) == 3 {
			s.selection, s.flag, s.state = words[0], words[1], words[2]
		}
	}
}

// present reports whether any of the package but its configuration is on disk.
func (s stanza) present() bool {
	return s.state != "" && s.state != "not-installed" && s.state != configFiles
}

// broken returns the state of a present package that is not ready for use.
func (s stanza) broken() string {
	switch {
	case s.state != "installed" && s.state != "triggers-pending":
		return s.state
	case s.flag != "ok":
		return s.flag
	}
	return ""
}

// offers reports whether the package provides a virtual name. The blank before a
// version is optional: "mail (= 1)" and "mail(=1)" mean the same.
func (s stanza) offers(virtual string) bool {
	for item := range strings.SplitSeq(s.provides, ",") {
		if name, _, _ := strings.Cut(item, "("); strings.TrimSpace(name) == virtual {
			return true
		}
	}
	return false
}

// A dpkgDatabase is what dpkg and apt know of the installed packages.
type dpkgDatabase struct {
	native   string            // dpkg's own architecture
	packages map[string]stanza // by key
	broken   []string          // the keys of the packages that an unfinished change left, sorted
	journal  bool              // dpkg has changes to fold into its status file
}

func readDpkg() (*dpkgDatabase, error) {
	journal, _ := filepath.Glob(dpkgJournal)
	var texts []string
	for _, path := range slices.Concat([]string{aptExtendedStates, dpkgStatus}, journal) {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		texts = append(texts, string(text))
	}
	db := parseDpkg(texts[0], texts[1:]...)
	db.journal = len(journal) > 0
	return db, nil
}

// parseDpkg reads status files, of which later ones win.
func parseDpkg(extendedStates string, statuses ...string) *dpkgDatabase {
	db := &dpkgDatabase{packages: make(map[string]stanza)}
	all := slices.Collect(stanzas(strings.Join(statuses, "\n\n")))
	for _, s := range all {
		if s.name == "dpkg" && s.present() {
			db.native = s.arch
		}
	}
	for _, s := range all {
		db.packages[db.keyOf(s)] = s
	}
	for key, s := range db.packages {
		if s.present() && s.broken() != "" {
			db.broken = append(db.broken, key)
		}
	}
	slices.Sort(db.broken)
	for mark := range stanzas(extendedStates) {
		if s, ok := db.packages[db.keyOf(mark)]; ok {
			s.automatic = mark.automatic
			db.packages[db.keyOf(mark)] = s
		}
	}
	return db
}

// key returns a package's canonical name: "libc" for the native architecture, "libc:i386" for another.
func (db *dpkgDatabase) key(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); arch == "" || arch == "all" || arch == db.native {
		return bare
	}
	return name
}

func (db *dpkgDatabase) keyOf(s stanza) string { return db.key(s.name + ":" + s.arch) }

// providers returns the keys of the working packages that provide a name.
func (db *dpkgDatabase) providers(virtual string) []string {
	keys := slices.Sorted(maps.Keys(db.packages))
	return slices.DeleteFunc(keys, func(key string) bool {
		s := db.packages[key]
		return !s.present() || s.broken() != "" || !s.offers(virtual)
	})
}
