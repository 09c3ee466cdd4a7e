package kind

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Line is one line of a file.
type Line struct {
	Name         string `attr:"name,key" doc:"Any name."`
	Line         string `attr:"line" doc:"The line. It is added if the file lacks it and no line matches."`
	Match        string `attr:"match" doc:"A regular expression (RE2). Every line that matches is replaced, except comments, which start with #, ; or //. If only comments match, the last one is replaced. With absent, every line that matches is removed."`
	InsertAfter  string `attr:"insert_after" doc:"A regular expression. A line that is added goes after the last that matches, and at the end if none does, or for EOF."`
	InsertBefore string `attr:"insert_before" doc:"A regular expression. A line that is added goes before the last that matches, at the end if none does, and at the start for BOF."`
	Backrefs     bool   `attr:"backrefs,meta" doc:"Whether line refers to the groups of match. The file then stays as it is if nothing matches."`
	Edit

	match *regexp.Regexp
	// anchor finds the neighbour of a line that is added. It is nil if that goes at the start or the end.
	anchor *regexp.Regexp
	// template is set if the line has groups: see line_groups.go.
	template string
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
	if l.Backrefs && !l.absent() {
		if err := l.parseGroups(); err != nil {
			return err
		}
	}
	return cmp.Or(l.parseAnchor(), l.validate())
}

// These stand for the start and the end of the file, in place of a regular expression.
const (
	startOfFile = "BOF"
	endOfFile   = "EOF"
)

func (l *Line) parseAnchor() (err error) {
	attribute, pattern := "insert_after", l.InsertAfter
	switch {
	case l.InsertAfter != "" && l.InsertBefore != "":
		return invalid("insert_before", "cannot be given with insert_after")
	case l.InsertAfter == endOfFile, l.InsertBefore == startOfFile, l.InsertAfter+l.InsertBefore == "":
		return nil
	case l.InsertBefore != "":
		attribute, pattern = "insert_before", l.InsertBefore
	}
	if l.anchor, err = regexp.Compile(pattern); err != nil {
		return invalid(attribute, "%v", err)
	}
	return nil
}

// Diff implements Resource.
func (l *Line) Diff(in Input) (Diff, error) { return l.diffByIndex(in) }

func (l *Line) edit(text lines) (lines, error) {
	if l.absent() {
		return slices.DeleteFunc(text, l.claims), nil
	}
	if l.hasGroups() {
		return l.rewrite(text)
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
	if at := l.place(text); at < len(text) {
		return slices.Insert(text, at, l.Line+text.ending()), nil
	}
	return text.add(l.Line), nil
}

// place returns the index that the line gets if it is added.
func (l *Line) place(text lines) int {
	if l.InsertBefore == startOfFile {
		return 0
	}
	for i := len(text) - 1; i >= 0 && l.anchor != nil; i-- {
		switch {
		case !l.anchor.MatchString(bare(text[i])):
		case l.InsertBefore != "":
			return i
		default:
			return i + 1
		}
	}
	return len(text)
}

// appends reports whether the line goes at the end of any file that it is added to.
func (l *Line) appends() bool { return l.anchor == nil && l.InsertBefore == "" }

func (l *Line) hasGroups() bool { return l.template != "" }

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
// What a line with groups becomes depends on the node, so only verifying can tell if that is undone.
func (l *Line) undoes(other *Line) bool {
	switch {
	case other.absent(), other.hasGroups():
		return false
	case l.hasGroups():
		return !isComment(other.Line) && l.rewritten(other.Line) != other.Line
	}
	return l.overrules(other.Line) || l.absent() && l.claims(other.Line)
}

func (l *Line) sensitive() []string { return l.hides("line", "match", "insert_after", "insert_before") }
