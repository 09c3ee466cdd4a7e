package kind

import (
	"regexp"
	"slices"
	"strings"
)

// Line is one line of a file.
type Line struct {
	Name  string `attr:"name,key" doc:"Any name."`
	Line  string `attr:"line" doc:"The line. If the file has exactly this line, nothing changes."`
	Match string `attr:"match" doc:"A regular expression (RE2). The last line that matches is replaced; if none does, the line is appended. With absent, every line that matches is removed."`
	Edit

	match *regexp.Regexp
}

// Validate implements Resource.
func (l *Line) Validate() error {
	if strings.ContainsAny(l.Line, "\r\n") {
		return invalid("line", "must be a single line, without its ending").hint("use block for several lines")
	}
	if l.Line == "" && (l.Match == "" || !l.absent()) {
		return invalid("line", `is required, unless state is "absent" and match is given`)
	}
	if l.Match != "" {
		var err error
		if l.match, err = regexp.Compile(l.Match); err != nil {
			return invalid("match", "%v", err)
		}
	}
	return l.validate()
}

// Diff implements Resource.
func (l *Line) Diff(in Input) (Diff, error) { return l.diff(in, l.edit) }

func (l *Line) edit(text lines) (lines, error) {
	if l.absent() {
		return slices.DeleteFunc(text, l.claims), nil
	}
	if slices.ContainsFunc(text, l.is) {
		return text, nil
	}
	for i, line := range slices.Backward(text) {
		if l.claims(line) {
			return text.replace(i, i, l.Line), nil
		}
	}
	return text.add(l.Line), nil
}

func (l *Line) is(line string) bool { return l.Line != "" && bare(line) == l.Line }

// claims reports whether a line is one that this resource replaces or removes.
func (l *Line) claims(line string) bool {
	return l.is(line) || (l.match != nil && l.match.MatchString(bare(line)))
}

func (l *Line) shares(other Resource) bool {
	if other, ok := other.(*Line); ok {
		return !l.undoes(other) && !other.undoes(l)
	}
	return l.coexists(other)
}

// undoes reports whether l would take away the other's line on every run.
func (l *Line) undoes(other *Line) bool {
	if other.absent() || !l.claims(other.Line) {
		return false
	}
	return l.absent() || (l.Line != other.Line && other.claims(l.Line))
}

func (l *Line) sensitive() []string { return l.hides("line", "match") }
