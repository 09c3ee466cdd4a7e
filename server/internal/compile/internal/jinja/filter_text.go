package jinja

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// onText makes a filter of a function from text to text.
func onText(f func(string, arguments) (string, error)) filter {
	return func(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		s, err := text(in)
		if err == nil {
			s, err = f(s, a)
		}
		return starlark.String(s), err
	}
}

// plain is onText for a function without arguments.
func plain(f func(string) string) filter {
	return onText(func(s string, a arguments) (string, error) { return f(s), a.unpack() })
}

func capitalize(s string) string {
	runes := []rune(strings.ToLower(s))
	if len(runes) > 0 {
		runes[0] = unicode.ToUpper(runes[0])
	}
	return string(runes)
}

var titleWord = regexp.MustCompile(`[^-\s({\[<]+`)

func title(s string) string { return titleWord.ReplaceAllStringFunc(s, capitalize) }

func trim(s string, a arguments) (string, error) {
	chars := " \t\n\v\f\r"
	err := a.unpack("chars??", &chars)
	return strings.Trim(s, chars), err
}

func replace(s string, a arguments) (string, error) {
	var old, replacement starlark.Value
	count := -1
	if err := a.unpack("old", &old, "new", &replacement, "count??", &count); err != nil {
		return "", err
	}
	from, err := text(old)
	if err != nil {
		return "", err
	}
	to, err := text(replacement)
	if strings.Count(s, from)*len(to) > sandbox.MaxText {
		return "", sandbox.ErrText
	}
	return strings.Replace(s, from, to, count), err
}

func center(s string, a arguments) (string, error) {
	width := 80
	if err := a.unpack("width?", &width); err != nil {
		return "", err
	}
	return pad("center", s, width, " ")
}

func truncate(s string, a arguments) (string, error) {
	size, killWords, end, leeway := 255, false, "...", 5
	if err := a.unpack("length?", &size, "killwords?", &killWords, "end?", &end, "leeway??", &leeway); err != nil {
		return "", err
	}
	runes, room := []rune(s), size-length(starlark.String(end))
	if room < 0 || leeway < 0 {
		return "", errors.New("truncate: the length leaves no room for the end")
	}
	if len(runes)-leeway <= size {
		return s, nil
	}
	s = string(runes[:room])
	if space := strings.LastIndex(s, " "); space >= 0 && !killWords {
		s = s[:space]
	}
	return s + end, nil
}

func urlencode(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	m, ok := in.(starlark.IterableMapping)
	if !ok {
		s, err := text(in)
		s = strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(s))
		return starlark.String(s), errors.Join(err, a.unpack())
	}
	var pairs []string
	for key, value := range starlark.Entries(m) {
		k, keyErr := text(key)
		v, valueErr := text(value)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return nil, err
		}
		pairs = append(pairs, url.QueryEscape(k)+"="+url.QueryEscape(v))
	}
	return starlark.String(strings.Join(pairs, "&")), a.unpack()
}

func format(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	layout, err := text(in)
	if err != nil {
		return nil, err
	}
	if a.named == nil {
		return printf(layout, a.positional)
	}
	named := starlark.NewDict(len(a.named))
	for _, pair := range a.named {
		if err := named.SetKey(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return printf(layout, named)
}

var directive = regexp.MustCompile(`(?s)%(?:\((\w+)\))?([-+ #0]*\d{0,4}(?:\.\d{1,3})?)(.?)`)

// printf is Python's % on a string. Starlark's own has no widths.
func printf(layout string, operand starlark.Value) (starlark.Value, error) {
	values, ok := operand.(starlark.Tuple)
	if !ok {
		values = starlark.Tuple{operand}
	}
	var failure error
	size := 0
	out := directive.ReplaceAllStringFunc(layout, func(d string) (s string) {
		parts := directive.FindStringSubmatch(d)
		key, flags, verb := parts[1], parts[2], parts[3]
		var v starlark.Value
		switch {
		case verb == "%" || failure != nil:
			return "%"
		case key != "":
			v, values = member(operand, starlark.String(key)), nil
		case len(values) > 0:
			v, values = values[0], values[1:]
		}
		s, failure = printOne(flags, verb, v)
		if size += len(s); size > sandbox.MaxText {
			failure = sandbox.ErrText
		}
		return s
	})
	if failure == nil && len(values) > 0 {
		failure = errors.New("too many values for the format")
	}
	return starlark.String(out), failure
}

func printOne(flags, verb string, v starlark.Value) (string, error) {
	if v == nil {
		return "", errors.New("too few values for the format")
	}
	switch verb {
	case "s":
		s, err := text(v)
		return fmt.Sprintf("%"+strings.TrimLeft(flags, "0")+"s", s), err
	case "d", "i", "o", "x", "X":
		i, err := starlark.NumberToInt(v)
		if err != nil {
			return "", fmt.Errorf("%%%s needs a number, not %s", verb, v.Type())
		}
		return fmt.Sprintf("%"+flags+strings.Replace(verb, "i", "d", 1), i.BigInt()), nil
	case "e", "E", "f":
		f, ok := starlark.AsFloat(v)
		if !ok {
			return "", fmt.Errorf("%%%s needs a number, not %s", verb, v.Type())
		}
		return fmt.Sprintf("%"+flags+verb, f), nil
	}
	return "", fmt.Errorf("unknown format %q", "%"+verb)
}
