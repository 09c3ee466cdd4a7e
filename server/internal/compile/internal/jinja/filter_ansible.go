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

func spellings(list []starlark.Value) map[string]bool {
	spelled := make(map[string]bool, len(list))
	for _, item := range list {
		spelled[item.String()] = true
	}
	return spelled
}

// combine merges dicts into a new one. The later wins.
func combine(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var recursive bool
	if err := (arguments{name: a.name, named: a.named}).unpack("recursive?", &recursive); err != nil {
		return nil, err
	}
	all := append(starlark.Tuple{in}, a.positional...)
	if err := sandbox.CheckSize(all); err != nil {
		return nil, err
	}
	merged := new(starlark.Dict)
	for _, v := range all {
		dict, ok := v.(*starlark.Dict)
		if !ok {
			return nil, fmt.Errorf("combine: got %s, want a dict", v.Type())
		}
		var err error
		if merged, err = overlay(merged, dict, recursive); err != nil {
			return nil, err
		}
	}
	return merged, sandbox.Spend(r.thread, merged.Len())
}

func overlay(below, above *starlark.Dict, recursive bool) (*starlark.Dict, error) {
	merged := below.Union(above)
	if !recursive {
		return merged, nil
	}
	for _, entry := range above.Items() {
		lower, _ := member(below, entry[0]).(*starlark.Dict)
		if upper, ok := entry[1].(*starlark.Dict); ok && lower != nil {
			inner, err := overlay(lower, upper, true)
			if err == nil {
				err = merged.SetKey(entry[0], inner)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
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
