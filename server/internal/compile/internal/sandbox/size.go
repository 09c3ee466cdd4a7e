package sandbox

import (
	"cmp"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// CheckSize refuses a value that would be too long or too deep once written out. Repeating `x
// = [x, x]` builds one in little memory. To print, hash or compare it would be a single step
// that never ends.
func CheckSize(v starlark.Value) error {
	room := MaxText
	return checkSize(v, 0, &room)
}

// checkFormatSize is CheckSize for the values of a format string, where every field could
// repeat them. That is rare, so it allows 16 times the limit for all fields together.
func checkFormatSize(values starlark.Value, fields int) error {
	room := min(MaxText, 16*MaxText/max(fields, 1))
	return checkSize(values, 0, &room)
}

func checkSize(v starlark.Value, depth int, room *int) error {
	if *room -= len("0, "); isText(v) {
		*room -= starlark.Len(v)
	}
	switch {
	case *room < 0:
		return errSize
	case depth > MaxDepth:
		return ErrDepth
	}
	switch v := v.(type) {
	case starlark.String, starlark.Bytes:
	case starlark.Indexable:
		for i := range v.Len() {
			if err := checkSize(v.Index(i), depth+1, room); err != nil {
				return err
			}
		}
	case *starlark.Dict:
		for key, item := range v.Entries() {
			if err := cmp.Or(checkSize(key, depth+1, room), checkSize(item, depth+1, room)); err != nil {
				return err
			}
		}
	case *starlark.Set:
		for item := range v.Elements() {
			if err := checkSize(item, depth+1, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkSearchSize refuses a search for x in y that compares too much.
func checkSearchSize(x, y starlark.Value) error {
	if isText(x) || starlark.Len(x) <= 0 {
		return nil
	}
	if _, oneByOne := y.(starlark.Indexable); oneByOne {
		return CheckSize(starlark.Tuple{x, y})
	}
	return CheckSize(x)
}

// Compare is starlark.Compare within the limits.
func Compare(op syntax.Token, x, y starlark.Value) (bool, error) {
	if !isText(x) && starlark.Len(x) > 0 && starlark.Len(y) > 0 {
		if err := CheckSize(x); err != nil {
			return false, err
		}
	}
	return starlark.Compare(op, x, y)
}
