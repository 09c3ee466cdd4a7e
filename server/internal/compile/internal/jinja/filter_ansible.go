package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// toBool refuses a word that it does not know, which Ansible takes for false.
func toBool(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	if in == starlark.None {
		return starlark.False, a.unpack()
	}
	word, err := text(in)
	if err != nil {
		return nil, err
	}
	switch strings.ToLower(word) {
	case "true", "yes", "on", "1":
		return starlark.True, a.unpack()
	case "false", "no", "off", "0", "":
		return starlark.False, a.unpack()
	}
	return nil, errors.New("bool: the value is none of true, yes, on, 1, false, no, off and 0")
}

// setOperation gives the items of two lists that wanted accepts, each once and
// in the order in which they come. Items need not be hashable.
func setOperation(wanted func(inFirst, inSecond bool) bool) listFilter {
	return func(r *renderer, first []starlark.Value, a arguments) (starlark.Value, error) {
		var other starlark.Value
		if err := a.unpack("b", &other); err != nil {
			return nil, err
		}
		second, err := items(other)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.name, err)
		}
		both := slices.Concat(first, second)
		if err := errors.Join(sandbox.CheckSize(starlark.Tuple(both)), sandbox.Spend(r.thread, len(second))); err != nil {
			return nil, err
		}
		inFirst, inSecond, seen := spellings(first), spellings(second), map[string]bool{}
		var kept []starlark.Value
		for _, item := range both {
			if key := item.String(); !seen[key] && wanted(inFirst[key], inSecond[key]) {
				kept, seen[key] = append(kept, item), true
			}
		}
		return starlark.NewList(kept), nil
	}
}

func union(bool, bool) bool                  { return true }
func intersect(inFirst, inSecond bool) bool  { return inFirst && inSecond }
func difference(inFirst, inSecond bool) bool { return inFirst && !inSecond }

func symmetricDifference(inFirst, inSecond bool) bool { return inFirst != inSecond }

func spellings(list []starlark.Value) map[string]bool {
	spelled := make(map[string]bool, len(list))
	for _, item := range list {
		spelled[item.String()] = true
	}
	return spelled
}

// combine merges dicts, or lists of them, into a new one. The later wins.
func combine(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	c := combiner{lists: "replace"}
	if err := (arguments{name: a.name, named: a.named}).unpack("recursive?", &c.recursive, "list_merge?", &c.lists); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}, c.lists) {
		return nil, errors.New("combine: list_merge is replace, keep, append, prepend, append_rp or prepend_rp")
	}
	all := append(starlark.Tuple{in}, a.positional...)
	if err := sandbox.CheckSize(all); err != nil {
		return nil, err
	}
	merged := new(starlark.Dict)
	for _, v := range appendLeaves(nil, all, 1, false) {
		dict, ok := v.(*starlark.Dict)
		if !ok {
			return nil, fmt.Errorf("combine: got %s, want a dict", v.Type())
		}
		var err error
		if merged, err = c.dicts(merged, dict); err != nil {
			return nil, err
		}
	}
	return merged, sandbox.Spend(r.thread, merged.Len())
}

type combiner struct {
	recursive bool
	lists     string
}

func (c combiner) dicts(below, above *starlark.Dict) (*starlark.Dict, error) {
	merged := below.Union(above)
	for key, upper := range above.Entries() {
		lower, _, err := below.Get(key)
		if err == nil {
			upper, err = c.values(lower, upper)
		}
		if err == nil {
			err = merged.SetKey(key, upper)
		}
		if err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (c combiner) values(below, above starlark.Value) (starlark.Value, error) {
	if c.recursive && is[*starlark.Dict](below) && is[*starlark.Dict](above) {
		return c.dicts(below.(*starlark.Dict), above.(*starlark.Dict))
	}
	if !is[*starlark.List](below) || !is[*starlark.List](above) || c.lists == "replace" {
		return above, nil
	}
	lower, upper := slices.Collect(below.(*starlark.List).Elements()), slices.Collect(above.(*starlark.List).Elements())
	how, removePresent := strings.CutSuffix(c.lists, "_rp")
	if removePresent {
		present := spellings(upper)
		lower = slices.DeleteFunc(lower, func(item starlark.Value) bool { return present[item.String()] })
	}
	switch how {
	case "append":
		return starlark.NewList(append(lower, upper...)), nil
	case "prepend":
		return starlark.NewList(append(upper, lower...)), nil
	}
	return below, nil
}

func flatten(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	levels, skipNulls := sandbox.MaxDepth, true
	if err := errors.Join(a.unpack("levels??", &levels, "skip_nulls?", &skipNulls), sandbox.CheckSize(starlark.Tuple(list))); err != nil {
		return nil, err
	}
	return starlark.NewList(appendLeaves(nil, starlark.Tuple(list), levels, skipNulls)), nil
}

func appendLeaves(leaves []starlark.Value, list starlark.Iterable, levels int, skipNulls bool) []starlark.Value {
	for item := range starlark.Elements(list) {
		switch {
		case levels > 0 && (is[*starlark.List](item) || is[starlark.Tuple](item)):
			leaves = appendLeaves(leaves, item.(starlark.Iterable), levels-1, skipNulls)
		case !skipNulls || !is[starlark.NoneType](item):
			leaves = append(leaves, item)
		}
	}
	return leaves
}

// extract looks its input up in a container, and then any further keys in what it finds.
func extract(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var found, more starlark.Value = nil, starlark.Tuple{}
	if err := a.unpack("container", &found, "morekeys??", &more); err != nil {
		return nil, err
	}
	for _, key := range appendLeaves(nil, starlark.Tuple{in, more}, 1, false) {
		if found = member(found, key); found == nil {
			return undefined{name: "what extract looks for"}, nil
		}
	}
	return found, nil
}

// product gives every way to take one item from each list.
func product(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	rows := []starlark.Value{starlark.Tuple{}}
	for i, v := range append(starlark.Tuple{in}, a.positional...) {
		list, err := items(v)
		if err == nil {
			err = sandbox.Spend(r.thread, len(rows)*len(list)*(i+1))
		}
		if err != nil {
			return nil, err
		}
		var longer []starlark.Value
		for _, row := range rows {
			for _, item := range list {
				longer = append(longer, append(slices.Clip(row.(starlark.Tuple)), item))
			}
		}
		rows = longer
	}
	return starlark.NewList(rows), arguments{name: a.name, named: a.named}.unpack()
}

// subelements pairs each item with each member of a list that it holds.
func subelements(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var path starlark.Value
	var skipMissing bool
	if err := a.unpack("subelements", &path, "skip_missing?", &skipMissing); err != nil {
		return nil, err
	}
	var pairs []starlark.Value
	for _, item := range list {
		inner := dig(item, path)
		if skipMissing && (absent(inner) || is[starlark.Callable](inner)) { // A dict has a method called keys.
			continue
		}
		members, err := items(inner)
		if err := errors.Join(err, sandbox.Spend(r.thread, len(members))); err != nil {
			return nil, err
		}
		for _, m := range members {
			pairs = append(pairs, starlark.Tuple{item, m})
		}
	}
	return starlark.NewList(pairs), nil
}

// typeName gives Python's name for the type.
func typeName(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	if is[starlark.String](in) {
		return starlark.String("str"), a.unpack()
	}
	return starlark.String(in.Type()), a.unpack()
}

func dictToItems(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	keyName, valueName := "key", "value"
	if err := a.unpack("key_name?", &keyName, "value_name?", &valueName); err != nil {
		return nil, err
	}
	dict, ok := in.(*starlark.Dict)
	if !ok {
		return nil, fmt.Errorf("dict2items: got %s, want a dict", in.Type())
	}
	var records []starlark.Value
	for key, v := range dict.Entries() {
		record := starlark.NewDict(2)
		sandbox.Put(record, keyName, key)
		sandbox.Put(record, valueName, v)
		records = append(records, record)
	}
	return starlark.NewList(records), sandbox.Spend(r.thread, len(records))
}

func itemsToDict(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	keyName, valueName := "key", "value"
	if err := a.unpack("key_name?", &keyName, "value_name?", &valueName); err != nil {
		return nil, err
	}
	dict := starlark.NewDict(len(list))
	for _, record := range list {
		pair := starlark.Tuple{dig(record, starlark.String(keyName)), dig(record, starlark.String(valueName))}
		if err := defined(pair...); err != nil {
			return nil, err
		}
		if err := dict.SetKey(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return dict, nil
}
