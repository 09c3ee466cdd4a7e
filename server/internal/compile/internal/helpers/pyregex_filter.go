package helpers

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// pySearch holds the arguments that all of Ansible's regex filters and tests take.
type pySearch struct {
	text, pattern         text
	ignoreCase, multiline bool
}

// start reads the arguments, which are the text and then the pairs.
func (p *pySearch) start(unpack unpacker, pairs ...any) (*scanner, error) {
	if err := unpack(append([]any{"value", &p.text}, pairs...)...); err != nil {
		return nil, err
	}
	re, err := compilePyRegex(string(p.pattern), p.ignoreCase, p.multiline)
	if err != nil {
		return nil, err
	}
	return re.scan(string(p.text)), nil
}

// groupIndex finds the group that a reference such as \1 or \g<name> means.
func (re *pyRegex) groupIndex(reference string) (int, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(reference[1:], "g<"), ">")
	i, err := strconv.Atoi(name)
	if err != nil {
		i = slices.Index(re.names, name)
	}
	if i < 0 || i >= len(re.names) {
		return 0, fmt.Errorf("the pattern has no group %.40s", name)
	}
	return i, nil
}

// piece is a part of a replacement: a group, or text if group is negative.
type piece struct {
	text  string
	group int
}

var replacementToken = regexp.MustCompile(`(?s)\\(?:(0[0-7]{0,2}|[0-3][0-7]{2})|(\d{1,2}|g<\w+>)|([abfnrtv\\])|([A-Za-z]|$)|.)|[^\\]+`)

func (re *pyRegex) readReplacement(replacement string) (pieces []piece, err error) {
	for _, m := range replacementToken.FindAllStringSubmatch(replacement, -1) {
		token, octal, group, control := m[0], m[1], m[2], m[3]
		p := piece{token, -1}
		switch {
		case octal == "0":
			return nil, fault.Errorf(`Ansible writes a NUL byte for \0`).Hint(`write \g<0> for the whole match, or \000 for that byte`)
		case octal != "":
			code, _ := strconv.ParseUint(octal, 8, 8)
			p.text = string(rune(code))
		case group != "":
			p.group, err = re.groupIndex(token)
		case control != "":
			p.text, err = strconv.Unquote(`"` + token + `"`)
		case m[4] != "" || token == `\`:
			err = fault.Errorf("the replacement has the unknown escape %s", token).Hint("double the backslash to write one")
		}
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func pyReplace(unpack unpacker) (starlark.Value, error) {
	var p pySearch
	var replacement text
	s, err := p.start(unpack, "pattern", &p.pattern, "replacement?", &replacement, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline)
	if err != nil {
		return nil, err
	}
	pieces, err := s.readReplacement(string(replacement))
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	for {
		end := s.position
		match, err := s.next()
		if match == nil {
			return starlark.String(out.String() + s.text[end:]), err
		}
		out.WriteString(s.text[end:match[0]])
		s.work += len(pieces)
		for _, part := range pieces {
			if part.group >= 0 {
				part.text, _ = match.group(s.text, part.group)
			}
			if out.WriteString(part.text); out.Len() > sandbox.MaxText {
				return nil, sandbox.ErrText
			}
		}
	}
}

// pyFind gives the first match or, if it is given references such as `\1`, a list of those groups.
func pyFind(unpack unpacker) (starlark.Value, error) {
	var p pySearch
	var references [9]reference
	pairs := []any{"pattern", &p.pattern}
	for i := range references {
		pairs = append(pairs, fmt.Sprintf("group%d?", i+1), &references[i])
	}
	s, err := p.start(unpack, append(pairs, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline)...)
	if err != nil {
		return nil, err
	}
	match, err := s.next()
	if match == nil {
		return starlark.None, err
	}
	var groups []starlark.Value
	for _, r := range slices.DeleteFunc(references[:], func(r reference) bool { return r == "" }) {
		i, err := s.groupIndex(string(r))
		if err != nil {
			return nil, err
		}
		group, took := match.group(s.text, i)
		groups = append(groups, when(took, starlark.String(group)))
	}
	if groups == nil {
		return starlark.String(s.text[match[0]:match[1]]), nil
	}
	return starlark.NewList(groups), nil
}

func pyFindAll(unpack unpacker) (starlark.Value, error) {
	var p pySearch
	s, err := p.start(unpack, "pattern", &p.pattern, "multiline?", &p.multiline, "ignorecase?", &p.ignoreCase)
	if err != nil {
		return nil, err
	}
	var found []starlark.Value
	for len(found)*max(len(s.names)-1, 1) <= sandbox.MaxItems {
		match, err := s.next()
		if match == nil {
			return starlark.NewList(found), err
		}
		groups := make(starlark.Tuple, len(s.names))
		for i := range groups {
			group, _ := match.group(s.text, i)
			groups[i] = starlark.String(group)
		}
		if len(groups) <= 2 {
			found = append(found, groups[len(groups)-1])
		} else {
			found = append(found, groups[1:])
		}
	}
	return nil, sandbox.ErrItems
}

// pyTest is the test that Python's function of that name makes: search, match or fullmatch.
func pyTest(function string) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var p pySearch
		how := function
		s, err := p.start(unpack, "pattern", &p.pattern, "ignorecase?", &p.ignoreCase, "multiline?", &p.multiline, "match_type?", &how)
		if err != nil {
			return nil, err
		}
		if !slices.Contains([]string{"search", "match", "fullmatch"}, how) {
			return nil, fmt.Errorf("the match_type %.20q is not search, match or fullmatch", how)
		}
		s.anchored, s.whole = how != "search", how == "fullmatch"
		match, err := s.next()
		return starlark.Bool(match != nil), err
	}
}
