package schema

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// pattern is a regular expression that prints as the schema wrote it.
type pattern struct {
	*regexp.Regexp
	written string
}

func (p pattern) String() string { return p.written }

var (
	unicodeEscape = regexp.MustCompile(`\\u([[:xdigit:]]{4}|\{[[:xdigit:]]+\})|\\Q.*?(\\E|$)|\\\\`)
	beyondRE2     = regexp.MustCompile(`^(\(\?<?[=!]|\\[1-9k])`)
)

// compilePattern reads RE2, and the \u escapes of JSON Schema's own dialect.
func compilePattern(written string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(unicodeEscape.ReplaceAllStringFunc(written, func(escape string) string {
		if digits, ok := strings.CutPrefix(escape, `\u`); ok {
			return `\x{` + strings.Trim(digits, "{}") + `}`
		}
		return escape
	}))
	if invalid, ok := errors.AsType[*syntax.Error](err); ok && beyondRE2.MatchString(invalid.Expr) {
		return nil, fmt.Errorf(`RE2 has no lookahead, lookbehind or backreference such as %s; to forbid a match, put a pattern under "not"`,
			beyondRE2.FindString(invalid.Expr))
	} else if err != nil {
		return nil, err
	}
	return pattern{compiled, written}, nil
}
