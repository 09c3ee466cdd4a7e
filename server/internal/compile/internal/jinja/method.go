package jinja

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

type method func(arguments) (starlark.Value, error)

// pythonMethod returns a method that Starlark lacks, or has with fewer features. It returns nil for any other.
func (r *renderer) pythonMethod(receiver starlark.Value, name string) starlark.Value {
	var m method
	switch receiver := receiver.(type) {
	case starlark.String:
		m = r.stringMethod(string(receiver), name)
	case *starlark.List:
		m = r.listMethod(receiver, name)
	case *starlark.Dict:
		if name == "copy" {
			m = func(a arguments) (starlark.Value, error) { return receiver.Union(new(starlark.Dict)), a.unpack() }
		}
	}
	if m == nil {
		return nil
	}
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		result, err := m(arguments{name, args, kwargs})
		if err != nil {
			return nil, err
		}
		return result, sandbox.Charge(r.thread, result)
	})
}

func (r *renderer) stringMethod(s, name string) method {
	switch name {
	case "split", "rsplit":
		return func(a arguments) (starlark.Value, error) {
			var separator starlark.Value = starlark.None
			limit := -1
			if err := a.unpack("sep?", &separator, "maxsplit?", &limit); err != nil {
				return nil, err
			}
			split, err := sandbox.Method(starlark.String(s), name)
			if err != nil {
				return nil, err
			}
			return starlark.Call(r.thread, split, starlark.Tuple{separator, starlark.MakeInt(limit)}, nil)
		}
	case "splitlines":
		return func(a arguments) (starlark.Value, error) {
			var keepEnds starlark.Value = starlark.False
			err := a.unpack("keepends?", &keepEnds)
			return splitLines(s, bool(keepEnds.Truth())), err
		}
	case "format":
		return func(a arguments) (starlark.Value, error) {
			out, err := (&formatter{arguments: a}).format(s)
			return starlark.String(out), err
		}
	case "ljust", "rjust", "center", "zfill":
		return func(a arguments) (starlark.Value, error) {
			width, fill := 0, " "
			if err := a.unpack("width", &width, "fillchar?", &fill); err != nil {
				return nil, err
			}
			padded, err := pad(name, s, width, fill)
			return starlark.String(padded), err
		}
	}
	return nil
}

var lineWithEnd = regexp.MustCompile(`(?s)(.*?)(?:` + sandbox.PythonLineEnd + `)|(.+)`)

func splitLines(s string, keepEnds bool) starlark.Value {
	var lines []starlark.Value
	for _, m := range lineWithEnd.FindAllStringSubmatch(s, sandbox.MaxItems+1) {
		if keepEnds {
			lines = append(lines, starlark.String(m[0]))
		} else {
			lines = append(lines, starlark.String(m[1]+m[2]))
		}
	}
	return starlark.NewList(lines)
}

func (r *renderer) listMethod(list *starlark.List, name string) method {
	var f listFilter
	switch name {
	case "copy":
		f = toList
	case "count":
		f = func(r *renderer, all []starlark.Value, a arguments) (starlark.Value, error) {
			var wanted starlark.Value
			if err := a.unpack("value", &wanted); err != nil {
				return nil, err
			}
			same, err := keep(all, func(item starlark.Value) (bool, error) { return r.compare("==", item, wanted) })
			return starlark.MakeInt(len(same)), err
		}
	case "reverse":
		f = func(_ *renderer, all []starlark.Value, a arguments) (starlark.Value, error) {
			slices.Reverse(all)
			return refill(list, all, a.unpack())
		}
	case "sort":
		f = func(_ *renderer, all []starlark.Value, a arguments) (starlark.Value, error) {
			o := ordering{caseSensitive: true}
			if err := a.unpack("reverse?", &o.reverse); err != nil {
				return nil, err
			}
			return refill(list, all, o.sort(all))
		}
	default:
		return nil
	}
	return func(a arguments) (starlark.Value, error) { return onList(f)(r, list, a) }
}

// refill puts the items in place of a list's own, unless there is an error already.
func refill(list *starlark.List, items []starlark.Value, err error) (starlark.Value, error) {
	for i := 0; i < len(items) && err == nil; i++ {
		err = list.SetIndex(i, items[i])
	}
	return starlark.None, err
}

func pad(how, s string, width int, fill string) (string, error) {
	if width > sandbox.MaxText || length(starlark.String(fill)) != 1 {
		return "", fmt.Errorf("%s: the width is too large, or the fill is not one character", how)
	}
	missing := max(max(width, 0)-length(starlark.String(s)), 0)
	left := 0
	switch how {
	case "zfill":
		digits := strings.TrimLeft(s, "+-")
		return s[:len(s)-len(digits)] + strings.Repeat("0", missing) + digits, nil
	case "rjust":
		left = missing
	case "center":
		left = missing/2 + missing&width&1 // Python's rule for which side gets an odd space
	}
	return strings.Repeat(fill, left) + s + strings.Repeat(fill, missing-left), nil
}
