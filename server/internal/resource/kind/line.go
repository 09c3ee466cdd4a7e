package kind

import (
	"regexp"
	"slices"
	"strings"
)

// Line is one line of a file.
type Line struct {
	Name  string `attr:"name,key" doc:"Any name."`
	Line  string `attr:"line" doc:"The line. It is appended if the file lacks it and no line matches."`
	Match string `attr:"match" doc:"A regular expression (RE2). Every line that matches is replaced, except comments, which start with #, ; or //. If only comments match, the last one is replaced. With absent, every line that matches is removed."`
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
func (l *Line) Diff(in Input) (Diff, error) { return l.diffByIndex(in) }

func (l *Line) edit(text lines) (lines, error) {
	if l.absent() {
		return slices.DeleteFunc(text, l.claims), nil
	}
	// Some programs take a setting's first line and others its last, so none may differ.
	for i, line := range text {
		if l.overrules(line) {
			text = text.replace(i, i, l.Line)
		}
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

// overrules reports whether a line gives the setting another value. A comment
// gives it none, unless the wanted line is a comment too.
func (l *Line) overrules(line string) bool {
	return !l.is(line) && l.claims(line) && (!isComment(line) || isComment(l.Line))
}

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//")
}

func (l *Line) shares(other Resource) bool {
	if other, ok := other.(*Line); ok {
		return !l.undoes(other) && !other.undoes(l)
	}
	return l.coexists(other)
}

// undoes reports whether l would take away the other's line on every run.
func (l *Line) undoes(other *Line) bool {
	return !other.absent() && (l.overrules(other.Line) || l.absent() && l.claims(other.Line))
}

func (l *Line) sensitive() []string { return l.hides("line", "match") }
