package inspect

import (
	"context"
	"strings"
)

// aptHistory prints the commands that apt remembers, also from its rotated logs.
const aptHistory = `zcat -f /var/log/apt/history.log* | grep -a '^Commandline:.* install ' | sort -u | head -c 1000000`

// readDpkg returns nil if dpkg has installed nothing.
func (r *reader) readDpkg(ctx context.Context) *installed {
	files := r.databases(ctx, "/var/lib/dpkg/status", "/var/lib/apt/extended_states", "/var/lib/ucf/hashfile")
	if files[0] == "" {
		return nil
	}
	history, _ := r.output(ctx, command("sh", "-c", aptHistory))
	db := parseDpkg(files[0], files[1], history)
	// ucf keeps the files that a package's scripts install, such as sshd_config.
	for line := range strings.Lines(files[2]) {
		if digest, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			db.digests[strings.TrimSpace(name)] = digest
		}
	}
	return db
}

// stanza is a paragraph of a Debian control file. The lines of a long field are joined by newlines.
type stanza map[string]string

func parseStanzas(file string) []stanza {
	var stanzas []stanza
	for paragraph := range strings.SplitSeq(file, "\n\n") {
		s := stanza{}
		for field := range strings.SplitSeq(strings.ReplaceAll(paragraph, "\n ", "\x00"), "\n") {
			if name, value, ok := strings.Cut(field, ":"); ok {
				s[name] = strings.TrimSpace(strings.ReplaceAll(value, "\x00", "\n"))
			}
		}
		if s["Package"] != "" {
			stanzas = append(stanzas, s)
		}
	}
	return stanzas
}

// name returns the package's name, with its architecture if that is foreign.
func (s stanza) name(native string) string {
	if arch := s["Architecture"]; arch != native && arch != "all" && arch != "" {
		return s["Package"] + ":" + arch
	}
	return s["Package"]
}

// parseDpkg reads dpkg's status, apt's marks, and the commands of apt's history.
//
// An installer marks the whole base system as manual. So a package of the base system counts as
// installed by hand only if apt remembers a command that named it.
func parseDpkg(status, marks, history string) *installed {
	var present []stanza
	native := ""
	for _, s := range parseStanzas(status) {
		if strings.HasSuffix(s["Status"], " installed") {
			present = append(present, s)
		}
		if s["Package"] == "dpkg" {
			native = s["Architecture"]
		}
	}
	automatic, named := map[string]bool{}, map[string]bool{}
	for _, s := range parseStanzas(marks) {
		automatic[s.name(native)] = s["Auto-Installed"] == "1"
	}
	for word := range strings.FieldsSeq(history) {
		name, _, _ := strings.Cut(word, "=")
		named[name] = true
	}

	db, base := &installed{digests: map[string]string{}}, baseSystem(present)
	for _, s := range present {
		p := installedPackage{name: s.name(native), held: strings.HasPrefix(s["Status"], "hold ")}
		p.automatic = automatic[p.name]
		p.byHand = !p.automatic && (!base[p.name] || named[p.name] || p.held)
		db.packages = append(db.packages, p)
		for line := range strings.Lines(s["Conffiles"]) {
			// A line that ends in a flag such as "obsolete" is about a file that is no longer shipped.
			line = strings.TrimSpace(line)
			if i := strings.LastIndexByte(line, ' '); i > 0 && len(line[i+1:]) == 32 {
				db.digests[line[:i]] = line[i+1:]
			}
		}
	}
	return db
}

// baseSystem returns the packages that every Debian system starts with, and all that they need.
func baseSystem(present []stanza) map[string]bool {
	byName := map[string]stanza{}
	var queue []string
	for _, s := range present {
		byName[s["Package"]] = s
		if s["Essential"] == "yes" || s["Priority"] == "required" || s["Priority"] == "important" {
			queue = append(queue, s["Package"])
		}
	}
	base := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if base[queue[0]] {
			continue
		}
		base[queue[0]] = true
		s := byName[queue[0]]
		for dependency := range strings.SplitSeq(s["Pre-Depends"]+","+s["Depends"], ",") {
			for alternative := range strings.SplitSeq(dependency, "|") {
				words := strings.FieldsFunc(alternative, func(r rune) bool { return strings.ContainsRune(" \n(:", r) })
				if len(words) > 0 && byName[words[0]] != nil {
					queue = append(queue, words[0])
					break
				}
			}
		}
	}
	return base
}
