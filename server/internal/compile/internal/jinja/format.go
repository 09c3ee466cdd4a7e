package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// formatter is Python's str.format. Starlark's own has no widths.
type formatter struct {
	arguments
	next int // the argument for the next field with no name
}

var (
	formatField = regexp.MustCompile(`\{\{|\}\}|\{(\w*)((?:\.\w+|\[[^\]]+\])*)(?:!([rs]))?(?::((?:[^{}]|\{\w*\})*))?\}|[{}]`)
	formatStep  = regexp.MustCompile(`\.(\w+)|\[([^\]]+)\]`)
	formatSpec  = regexp.MustCompile(`(?s)^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d{0,4})([,_])?(?:\.(\d{1,3}))?([bdeEfFgGosxX%])?$`)
)

func (f *formatter) format(layout string) (string, error) {
	var failure error
	size := 0
	out := formatField.ReplaceAllStringFunc(layout, func(field string) (s string) {
		switch {
		case field == "{{" || field == "}}" || failure != nil:
			return field[:1]
		case len(field) == 1:
			failure = fmt.Errorf("format: a single %q must be doubled", field)
		default:
			s, failure = f.field(formatField.FindStringSubmatch(field))
		}
		if size += len(s); size > sandbox.MaxText {
			failure = sandbox.ErrText
		}
		return s
	})
	return out, failure
}

func (f *formatter) field(match []string) (string, error) {
	name, path, conversion := match[1], match[2], match[3]
	v := f.argument(name)
	for _, step := range formatStep.FindAllStringSubmatch(path, -1) {
		var key starlark.Value = starlark.String(step[1] + step[2])
		if i, err := strconv.Atoi(step[2]); err == nil {
			key = starlark.MakeInt(i)
		}
		if v != nil {
			v = member(v, key)
		}
	}
	if v == nil {
		return "", fmt.Errorf("format: there is no value for {%s%s}", name, path)
	}
	s, err := text(v)
	if err != nil {
		return "", err
	}
	if conversion == "r" {
		s = repr(v)
	}
	written, err := f.format(match[4])
	if err != nil || written == "" {
		return s, err
	}
	spec, err := readSpec(written)
	if err != nil {
		return "", err
	}
	if _, isNumber := starlark.AsFloat(v); isNumber && conversion == "" {
		return spec.number(v)
	}
	return spec.text(s)
}

func (f *formatter) argument(name string) starlark.Value {
	i, err := strconv.Atoi(name)
	if name == "" {
		i, err = f.next, nil
		f.next++
	}
	if err == nil && i < len(f.positional) {
		return f.positional[i]
	}
	for _, pair := range f.named {
		if pair[0] == starlark.String(name) {
			return pair[1]
		}
	}
	return nil
}

// spec is what follows the colon of a field.
type spec struct {
	fill, align, sign, grouping, verb string

	withBase, zeros  bool
	width, precision int // the precision is -1 if there is none
}

func readSpec(written string) (spec, error) {
	m := formatSpec.FindStringSubmatch(written)
	if m == nil {
		return spec{}, fmt.Errorf("format: %.20q is not a supported format", written)
	}
	s := spec{fill: m[1], align: m[2], sign: m[3], withBase: m[4] != "", zeros: m[5] != "", grouping: m[7], verb: m[9]}
	s.width, _ = strconv.Atoi(cmp.Or(m[6], "0"))
	s.precision, _ = strconv.Atoi(cmp.Or(m[8], "-1"))
	if s.zeros {
		s.fill = cmp.Or(s.fill, "0")
	}
	return s, nil
}

func (s spec) text(value string) (string, error) {
	if s.verb != "" && s.verb != "s" || s.sign != "" || s.grouping != "" || s.align == "=" {
		return "", errors.New("format: that format is for a number")
	}
	if runes := []rune(value); s.precision >= 0 && s.precision < len(runes) {
		value = string(runes[:s.precision])
	}
	return s.pad("", value, "<"), nil
}

func (s spec) number(v starlark.Value) (string, error) {
	var base, digits string
	f, _ := starlark.AsFloat(v)
	whole, isWhole := v.(starlark.Int)
	switch verb := cmp.Or(s.verb, "d"); {
	case isWhole && strings.ContainsAny(verb, "bdoxX") && s.precision < 0:
		if digits = fmt.Sprintf("%"+verb, new(big.Int).Abs(whole.BigInt())); s.withBase && verb != "d" {
			base = "0" + verb
		}
	case strings.ContainsAny(verb, "eEfFgG"):
		digits = fmt.Sprintf("%.*"+verb, s.precisionOr(6), math.Abs(f))
	case verb == "%":
		digits = fmt.Sprintf("%.*f%%", s.precisionOr(6), math.Abs(f)*100)
	case s.verb == "" && s.precision < 0:
		digits = sandbox.FormatFloat(math.Abs(f))
	default:
		return "", fmt.Errorf("format: that format is not for a value of type %s, or is not supported", v.Type())
	}
	sign := strings.TrimPrefix(s.sign, "-")
	if math.Signbit(f) {
		sign = "-"
	}
	if s.grouping != "" {
		if s.zeros || strings.ContainsAny(s.verb, "boxX") {
			return "", errors.New("format: only plain decimal digits can be grouped")
		}
		digits = groupDigits(digits, s.grouping)
	}
	if s.zeros {
		return s.pad(sign+base, digits, "="), nil
	}
	return s.pad(sign+base, digits, ">"), nil
}

func (s spec) precisionOr(fallback int) int {
	if s.precision < 0 {
		return fallback
	}
	return s.precision
}

func groupDigits(number, separator string) string {
	rest := strings.TrimLeft(number, "0123456789")
	digits := []byte(number[:len(number)-len(rest)])
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = slices.Insert(digits, i, separator[0])
	}
	return string(digits) + rest
}

// pad fills the width. The alignment "=" puts the fill between the sign and the body.
func (s spec) pad(sign, body, usualAlign string) string {
	missing := max(s.width-length(starlark.String(sign+body)), 0)
	fill := func(n int) string { return strings.Repeat(cmp.Or(s.fill, " "), n) }
	switch cmp.Or(s.align, usualAlign) {
	case "<":
		return sign + body + fill(missing)
	case "^":
		return fill(missing/2) + sign + body + fill(missing-missing/2)
	case "=":
		return sign + fill(missing) + body
	}
	return fill(missing) + sign + body
}
