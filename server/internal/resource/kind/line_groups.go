package kind

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	if strings.ContainsAny(l.Line, "\x01\x02\x03\x04\x05\x06\x07") {
		return invalid("line", "has a control character where a group may be meant").hint(`write r"\1": in an ordinary string, \1 is the byte 1`)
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

// rewriteAmong is rewrite, but refuses to undo another line with groups, which only the file's text can show.
func (l *Line) rewriteAmong(all []Declared, text lines) (lines, error) {
	edited, err := l.rewrite(slices.Clone(text))
	if err != nil || slices.Equal(edited, text) {
		return edited, err
	}
	for _, declared := range all {
		other, _ := declared.Resource.(*Line)
		if other == l || other.Path != l.Path || !other.hasGroups() || !other.accepts(text) {
			continue
		}
		if again := other.rewriteOnce(slices.Clone(edited)); !slices.Equal(again, edited) && !l.accepts(again) {
			return nil, fault.Errorf("it and %s would undo each other on every run", declared.ID).Hint("make both changes with one line")
		}
	}
	return edited, nil
}

func (l *Line) accepts(text lines) bool { return slices.Equal(l.rewriteOnce(slices.Clone(text)), text) }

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
