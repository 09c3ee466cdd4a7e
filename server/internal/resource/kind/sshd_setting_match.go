package kind

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sshdFiles is the text of sshd's configuration. sshd itself tells what
// a Match block sets only when it is asked about a connection that matches.
type sshdFiles struct {
	main  string
	lines map[string][]string
	// included holds the files that each Include line reads.
	included map[sshdPlace][]string
}

type sshdPlace struct {
	file string
	line int
}

func (p sshdPlace) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// matchSetting is a line that holds only for the connections that meet some criteria.
type matchSetting struct {
	place           sshdPlace
	criteria, value string
}

// sshdDirective splits a line into its keyword and its arguments, less any comment.
var sshdDirective = regexp.MustCompile(`^\s*"?([A-Za-z0-9]+)"?[\s=]+(.*?)(?:\s+#.*)?\s*$`)

// parseSSHDFiles reads the output of sshd_setting.sh.
func parseSSHDFiles(output string) sshdFiles {
	f := sshdFiles{lines: map[string][]string{}, included: map[sshdPlace][]string{}}
	var file string
	for line := range strings.Lines(output) {
		line = bare(line)
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "suil-file":
			file, f.main = rest, cmp.Or(f.main, rest)
		case "suil-line":
			f.lines[file] = append(f.lines[file], rest)
		default:
			if m := sshdIncludes.FindStringSubmatch(line); m != nil && m[3] == "including" {
				number, _ := strconv.Atoi(m[2])
				place := sshdPlace{m[1], number}
				f.included[place] = append(f.included[place], strings.TrimSuffix(m[4], " (parse only)"))
			}
		}
	}
	return f
}

// matchSettings returns the lines that set a keyword within a Match block. A block
// ends with its file, and takes in the files that it includes.
func (f sshdFiles) matchSettings(keyword string) (found []matchSetting) {
	seen := map[[2]string]bool{}
	var read func(file, outer string)
	read = func(file, outer string) {
		if seen[[2]string{file, outer}] {
			return
		}
		seen[[2]string{file, outer}] = true
		criteria := outer
		for i, line := range f.lines[file] {
			m := sshdDirective.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			switch place, name, arguments := (sshdPlace{file, i + 1}), currentKeyword(m[1]), unquoted(m[2]); {
			case name == "match" && strings.EqualFold(arguments, "all"):
				criteria = outer
			case name == "match":
				criteria = arguments
			case name == "include":
				for _, included := range f.included[place] {
					read(included, criteria)
				}
			case name == currentKeyword(keyword) && criteria != "":
				found = append(found, matchSetting{place, criteria, arguments})
			}
		}
	}
	read(f.main, "")
	return found
}

// currentKeyword returns a keyword as sshd -T prints it, also if it is an older name.
func currentKeyword(keyword string) string {
	switch keyword = strings.ToLower(keyword); keyword {
	case "challengeresponseauthentication", "skeyauthentication":
		return "kbdinteractiveauthentication"
	case "dsaauthentication":
		return "pubkeyauthentication"
	case "pubkeyacceptedkeytypes", "hostbasedacceptedkeytypes":
		return strings.TrimSuffix(keyword, "keytypes") + "algorithms"
	}
	return keyword
}

func unquoted(arguments string) string {
	return squeeze(strings.NewReplacer(`"`, "", "'", "").Replace(arguments))
}

// contradicted returns an error for the Match blocks that give the setting another value and are no
// exception, whether they are on the node or in a drop-in that the catalogue is about to write.
func (s *SSHDSetting) contradicted(onNode sshdFiles, scope *Scope) error {
	for _, declared := range scope.OfKind("file") {
		f := declared.Resource.(*File)
		if path.Dir(f.Path) != sshdDropIns || path.Ext(f.Path) != ".conf" || f.Content == nil || isFalse(f.Replace) || f.absent() {
			continue
		}
		own := sshdFiles{main: f.Path, lines: map[string][]string{f.Path: strings.Split(*f.Content, "\n")}}
		// Any other value may be a secret.
		plain := slices.DeleteFunc(s.refused(own), func(m matchSetting) bool { return m.value != "yes" && m.value != "no" })
		if len(plain) > 0 {
			return mendedBy(s.matchError(plain))
		}
	}
	refused := s.refused(onNode)
	if len(refused) == 0 {
		return nil
	}
	files := []string{sshdConfig}
	for _, m := range refused {
		files = append(files, m.place.file)
	}
	return mendedBy(s.matchError(refused), changeAt(files...))
}

func (s *SSHDSetting) refused(f sshdFiles) []matchSetting {
	return slices.DeleteFunc(f.matchSettings(s.Keyword), func(m matchSetting) bool {
		return s.accepts(m.value) || slices.ContainsFunc(s.Exceptions, func(e string) bool { return strings.EqualFold(unquoted(e), m.criteria) })
	})
}

func (s *SSHDSetting) matchError(refused []matchSetting) error {
	first, more := refused[0], ""
	if len(refused) > 1 {
		more = fmt.Sprintf(" (the first of %d such lines)", len(refused))
	}
	return fmt.Errorf("%s sets %s %s under Match %s%s: take it out there, or list %q in exceptions",
		first.place, s.Keyword, first.value, first.criteria, more, first.criteria)
}
