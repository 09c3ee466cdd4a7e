package sandbox

import (
	"cmp"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Weigh refuses a value that would be too long or too deep once written out.
// A short program can build one, by putting a list twice into a list, again and
// again. To print, hash or compare it is one step, which would never end.
func Weigh(v starlark.Value) error {
	room := MaxText
	return weigh(v, 0, &room)
}

// weighFormat is Weigh for the values of a format, each of whose fields may repeat
// them. That is rare, so it refuses only what would be too long many times over.
func weighFormat(values starlark.Value, fields int) error {
	room := min(MaxText, 16*MaxText/max(fields, 1))
	return weigh(values, 0, &room)
}

func weigh(v starlark.Value, depth int, room *int) error {
	if *room -= len("0, "); isText(v) {
		*room -= starlark.Len(v)
	}
	switch {
	case *room < 0:
		return errWeight
	case depth > MaxDepth:
		return ErrDepth
	}
	switch v := v.(type) {
	case starlark.String, starlark.Bytes:
	case starlark.Indexable:
		for i := range v.Len() {
			if err := weigh(v.Index(i), depth+1, room); err != nil {
				return err
			}
		}
	case *starlark.Dict:
		for key, item := range v.Entries() {
			if err := cmp.Or(weigh(key, depth+1, room), weigh(item, depth+1, room)); err != nil {
				return err
			}
		}
	case *starlark.Set:
		for item := range v.Elements() {
			if err := weigh(item, depth+1, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// weighSearch refuses a search for x in y that compares too much.
func weighSearch(x, y starlark.Value) error {
	if isText(x) || starlark.Len(x) <= 0 {
		return nil
	}
	if _, oneByOne := y.(starlark.Indexable); oneByOne {
		return Weigh(starlark.Tuple{x, y})
	}
	return Weigh(x)
}

// Compare is starlark.Compare within the limits.
func Compare(op syntax.Token, x, y starlark.Value) (bool, error) {
	if !isText(x) && starlark.Len(x) > 0 && starlark.Len(y) > 0 {
		if err := Weigh(x); err != nil {
			return false, err
		}
	}
	return starlark.Compare(op, x, y)
}
