package yamltree

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
)

var conflictPattern = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`)

// syntaxError names the mistake behind an error of the parser.
func syntaxError(file, text string, err error) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return problem.Errorf(problem.Pos{File: file}, "invalid YAML: %w", err)
	}
	if strings.Contains(failure.Message, "exceeded max depth") {
		return tooDeep(problem.Pos{File: file})
	}
	if match := noBreakSpacePattern.FindStringIndex(text); match != nil {
		return noBreakSpaceError(position(file, text, match[1]-len(noBreakSpace)))
	}
	if match := conflictPattern.FindStringIndex(text); match != nil {
		return problem.Errorf(position(file, text, match[0]), "a merge conflict is left in the file")
	}
	mark, aboutTag := failure.Mark, strings.HasSuffix(failure.ContextMsg, "a tag")
	if aboutTag || leftOpen(failure) {
		mark = failure.ContextMark
	}
	pos := problem.Pos{File: file, Line: mark.Line, Column: mark.Column}
	if end := position(file, text, len(strings.TrimRight(text, " \t\r\n"))); pos.Line > end.Line {
		pos = end
	}
	line := lineAt(text, pos.Line)
	content := strings.TrimLeft(line, " \t")
	switch tab := strings.IndexByte(line[:len(line)-len(content)], '\t'); {
	case aboutTag:
		runes := []rune(line)
		tag, _, _ := strings.Cut(string(runes[min(pos.Column-1, len(runes)):]), " ")
		return unknownTag(pos, tag)
	case tab >= 0:
		pos.Column = tab + 1
		return problem.Errorf(pos, "a tab indents this line").Hint("YAML is indented with spaces only")
	case strings.HasPrefix(content, "```"):
		return problem.Errorf(pos, "a Markdown fence is left in the file")
	case loneDashAt(line, pos.Column):
		return problem.Errorf(pos, "invalid YAML: %s", failure.Message).
			Hint(`a "-" and a space start an item of a list: put it on a line of its own, indented like its neighbours, or quote the "-" if it is text`)
	}
	return problem.Errorf(pos, "invalid YAML: %s", failure.Message).Hint("%s", syntaxHint(failure.Message))
}

// loneDashAt reports whether a line has a lone "-" at a column, after other text.
func loneDashAt(line string, column int) bool {
	runes := []rune(line + " ")
	i := column - 1
	return 0 < i && i < len(runes)-1 && string(runes[i:i+2]) == "- " && strings.TrimSpace(string(runes[:i])) != ""
}

// leftOpen reports whether the parser noticed only on a later line that a quote, a bracket or
// a key was not finished. The place to look is then where that started.
func leftOpen(e *yaml.LoadError) bool {
	return e.ContextMark.Line > 0 && e.ContextMark.Line < e.Mark.Line &&
		(strings.Contains(e.Message, "end of stream") || strings.Contains(e.Message, "expected ','") || strings.Contains(e.Message, "expected ':'"))
}

// lineAt returns a line by its number, or "" past the end.
func lineAt(text string, number int) string {
	starts := append(lineStarts(text), len(text))
	if number < 1 || number >= len(starts) {
		return ""
	}
	return strings.TrimRight(text[starts[number-1]:starts[number]], "\r\n")
}

// Text pasted from a web page has no-break spaces, which to YAML are letters.
const noBreakSpace = "\u00A0"

var noBreakSpacePattern = regexp.MustCompile(`(?m)^[ -]*([\w.-]+:|-)?` + noBreakSpace)

func noBreakSpaceError(pos problem.Pos) error {
	return problem.Errorf(pos, "a no-break space (U+00A0) stands where YAML needs a plain one").Hint("retype the space")
}

func syntaxHint(message string) string {
	switch {
	case strings.Contains(message, "mapping values are not allowed"):
		return `check the indentation and the line above, and quote text that holds ": "`
	case strings.Contains(message, "expected key"), strings.Contains(message, "expected '-'"):
		return `indent the line like its neighbours, and quote the whole of any text that starts with a quote, "[" or "{"`
	case strings.Contains(message, "expected ':'"):
		return "a key is followed by a colon and a space"
	case strings.Contains(message, "expected ','"):
		return "close the bracket; inside brackets, put a comma after each item, and quote text that holds any of [ ] { } ,"
	case strings.Contains(message, "comment without preceding whitespace"):
		return `put a space before the "#"`
	case strings.Contains(message, "end of stream"):
		return "a quote is not closed"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "alphabetic or numeric"),
		strings.Contains(message, "unknown anchor"):
		return "quote text that starts with one of * & @ % `"
	case strings.Contains(message, "escape"), strings.Contains(message, "decimal number"):
		return "between double quotes a backslash starts an escape; between single quotes, it is just a backslash"
	}
	return ""
}
