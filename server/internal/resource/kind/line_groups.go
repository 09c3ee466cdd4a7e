package kind

import (
	"regexp"
	"slices"
	"strconv"

	"suil.dev/suil/internal/fault"
)

// groupReference matches \1, \g<1>, \g<name>, an escaped backslash, and the dollar sign that Go would expand.
var groupReference = regexp.MustCompile(`\\(\d+)|\\g<(\w*)>|\\\\|\$`)

// goReference matches how Go, Perl and JavaScript refer to a group.
var goReference = regexp.MustCompile(`\$\{?[1-9]`)

// parseGroups sets the template, which is the line in the syntax of [regexp.Regexp.Expand].
func (l *Line) parseGroups() (err error) {
	if l.match == nil {
		return invalid("backrefs", "needs match")
	}
	if l.InsertAfter+l.InsertBefore != "" {
		return invalid("backrefs", "never adds a line, so it does not go with insert_after or insert_before")
	}
	refers := false
	l.template = groupReference.ReplaceAllStringFunc(l.Line, func(reference string) string {
		switch reference {
		case `\\`:
			return `\`
		case "$":
			return "$$"
		}
		parts := groupReference.FindStringSubmatch(reference)
		group, notNumber := strconv.Atoi(parts[1] + parts[2])
		if notNumber != nil {
			group = l.match.SubexpIndex(parts[2])
		}
		if refers = true; group < 0 || group > l.match.NumSubexp() {
			err = invalid("line", "has %s, and match has no such group", reference).hint(`write \g<1> before a digit, and \\ for a backslash`)
		}
		return "${" + strconv.Itoa(group) + "}"
	})
	if !refers && l.match.NumSubexp() > 0 && goReference.MatchString(l.Line) {
		return invalid("line", "refers to no group of match").hint(`write \1 for the first: $1 is plain text`)
	}
	return err
}

// rewritten returns what a bare line becomes: itself, unless it matches.
func (l *Line) rewritten(line string) string {
	groups := l.match.FindStringSubmatchIndex(line)
	if groups == nil {
		return line
	}
	return string(l.match.ExpandString(nil, l.template, line, groups))
}

// rewrite is the edit of a line that has groups. It adds nothing, since only a match can fill them in.
func (l *Line) rewrite(text lines) (lines, error) {
	text = l.rewriteOnce(text)
	for i, again := range l.rewriteOnce(slices.Clone(text)) {
		if again != text[i] {
			return nil, fault.Errorf("line %d of the file would change again on every run, since match also matches what it becomes", i+1).
				Hint("narrow match, or have it match the added text as an optional part outside the groups")
		}
	}
	return text, nil
}

func (l *Line) rewriteOnce(text lines) lines {
	sets := func(line string) bool { return !isComment(line) && l.match.MatchString(bare(line)) }
	for i, line := range text {
		next := l.rewritten(bare(line))
		if !isComment(line) || isComment(l.Line) && l.rewritten(next) == next {
			text = text.replace(i, i, next)
		}
	}
	// As without groups, a comment is brought to life only if no other line has the setting.
	isSet := slices.ContainsFunc(text, sets)
	for i := len(text) - 1; i >= 0 && !isSet; i-- {
		if next := l.rewritten(bare(text[i])); isComment(text[i]) && !isComment(next) {
			text, isSet = text.replace(i, i, next), sets(next)
		}
	}
	return text
}
