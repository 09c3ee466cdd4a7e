package helpers

import (
	"errors"
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// search reads the text, the pattern and the flags that all regex helpers take. own is for any
// arguments between the pattern and the flags.
func search(unpack unpacker, own ...any) (string, *regexp.Regexp, error) {
	var s text
	var pattern string
	var ignoreCase, multiline bool
	pairs := append([]any{"text", &s, "pattern", &pattern}, own...)
	if err := unpack(append(pairs, "ignorecase?", &ignoreCase, "multiline?", &multiline)...); err != nil {
		return "", nil, err
	}
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	if multiline {
		pattern = "(?m)" + pattern
	}
	re, err := regexp.Compile(pattern)
	return string(s), re, err
}

var groupReference = regexp.MustCompile(`\\(\d{1,2}|g<\w+>|[\\nt])|\$`)

// expansion turns Python's replacement syntax into Go's.
func expansion(replacement string) string {
	return groupReference.ReplaceAllStringFunc(replacement, func(s string) string {
		if literal, ok := map[string]string{"$": "$$", `\\`: `\`, `\n`: "\n", `\t`: "\t"}[s]; ok {
			return literal
		}
		return "${" + strings.TrimSuffix(strings.TrimPrefix(s[1:], "g<"), ">") + "}"
	})
}

func regexReplace(unpack unpacker) (starlark.Value, error) {
	var replacement text
	s, re, err := search(unpack, "replacement?", &replacement)
	if err != nil {
		return nil, err
	}
	template := expansion(string(replacement))
	var out []byte
	end := 0
	for _, match := range re.FindAllStringSubmatchIndex(s, -1) {
		out = re.ExpandString(append(out, s[end:match[0]]...), template, s, match)
		if end = match[1]; len(out) > sandbox.MaxText {
			return nil, sandbox.ErrText
		}
	}
	return starlark.String(string(out) + s[end:]), nil
}

// regexSearch gives the first match or, if it is given references such as `\1`, a list of those groups.
func regexSearch(unpack unpacker) (starlark.Value, error) {
	var references [4]reference
	s, re, err := search(unpack, "group?", &references[0], "group2?", &references[1], "group3?", &references[2], "group4?", &references[3])
	if err != nil {
		return nil, err
	}
	match := re.FindStringSubmatchIndex(s)
	if match == nil {
		return starlark.None, nil
	}
	var groups []starlark.Value
	for _, r := range references {
		if r != "" {
			groups = append(groups, starlark.String(re.ExpandString(nil, expansion(string(r)), s, match)))
		}
	}
	if groups == nil {
		return starlark.String(s[match[0]:match[1]]), nil
	}
	return starlark.NewList(groups), nil
}

// reference is an argument that names a group.
type reference string

var referencePattern = regexp.MustCompile(`^\\(\d{1,2}|g<\w+>)$`)

func (r *reference) Unpack(v starlark.Value) error {
	s, _ := starlark.AsString(v)
	if !referencePattern.MatchString(s) {
		return errors.New(`want a group, such as \1 or \g<name>; give ignorecase and multiline by name`)
	}
	*r = reference(s)
	return nil
}

var specialToPython = regexp.MustCompile(`[][(){}?*+|^$\\.&~#\s\v-]`)

func escapeAsPython(s string) string { return specialToPython.ReplaceAllString(s, `\$0`) }

func regexFindAll(unpack unpacker) (starlark.Value, error) {
	s, re, err := search(unpack)
	if err != nil {
		return nil, err
	}
	var found []starlark.Value
	for _, match := range re.FindAllStringSubmatch(s, sandbox.MaxItems+1) {
		if len(match) <= 2 {
			found = append(found, starlark.String(match[len(match)-1]))
			continue
		}
		var groups starlark.Tuple
		for _, group := range match[1:] {
			groups = append(groups, starlark.String(group))
		}
		found = append(found, groups)
	}
	return starlark.NewList(found), nil
}
