package sandbox

import (
	"errors"
	"regexp"
	"strings"

	"go.starlark.net/syntax"
)

var fStringPattern = regexp.MustCompile(`\bf["']`)

// explainPython rewords the syntax error for a Python feature that Starlark lacks.
func explainPython(err error, source []byte) error {
	failure, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	got, _, _ := strings.Cut(failure.Msg, ", want")
	switch got {
	case "got is":
		failure.Msg = `Starlark has no "is": write == None or != None`
	case "got import", "got from":
		failure.Msg = `Starlark has no "import": helpers need none, and load("lib.star", "name") reads another file`
	case "got try", "got raise":
		failure.Msg = `Starlark has no exceptions: test first, and stop with fail("message")`
	case "got string literal":
		lines := strings.Split(string(source), "\n")
		if i := int(failure.Pos.Line) - 1; i < len(lines) && fStringPattern.MatchString(lines[i]) {
			failure.Msg = `Starlark has no f-strings: write "%s" % value or "{}".format(value)`
		}
	}
	return failure
}

// PythonLineEnd is a pattern for each line ending that Python's str.splitlines knows.
const PythonLineEnd = `\r\n|[\n-\r\x1c-\x1e\x85\x{2028}\x{2029}]`
