package yamltree

import (
	"slices"

	"suil.dev/suil/server/internal/problem"
)

// Merge merges above over below, which is nil or the result of an earlier merge. Maps merge
// key by key, lists concatenate, an empty value changes nothing and anything else replaces,
// unless a tag says otherwise. The result holds no tags, and is nil if above deletes it.
func Merge(below, above *Value) (*Value, error) {
	var m merger
	merged := m.merge(below, above)
	return merged, m.problems.Err()
}

type merger struct {
	problems problem.List
}

func (m *merger) merge(below, above *Value) *Value {
	switch {
	case above == nil:
		return below
	case above.Tag == TagDelete:
		return m.subtract(below, above)
	case above.Tag == TagReplace:
		return m.merge(nil, above.WithTag(""))
	case above.Kind == Null && below != nil:
		return below
	case below.IsNull() && !above.active():
		return above
	case above.Kind == Null:
		return above.WithTag("")
	case above.Kind == Map && (above.Tag == "" || !below.Is(List)):
		return m.maps(below, above)
	case above.Tag != "" && below.Is(Map):
		m.problems.Add(problem.Errorf(above.Pos, "%s needs a list below it, but %s has a map", above.Tag, below.Pos))
		return below
	case above.Tag != "", above.Kind == List && below.Is(List):
		return m.lists(below.AsList(), above)
	case above.Kind == List:
		return m.lists(nil, above)
	}
	return above
}

func (m *merger) maps(below, above *Value) *Value {
	var entries []Entry
	if below.Is(Map) {
		entries = slices.Clone(below.Entries)
	}
	index := make(map[string]int, len(entries))
	for i, e := range entries {
		index[e.Key] = i
	}
	for _, e := range above.Entries {
		if i, ok := index[e.Key]; ok {
			entries[i] = Entry{e.Key, e.Pos, m.merge(entries[i].Value, e.Value)}
		} else {
			entries = append(entries, Entry{e.Key, e.Pos, m.merge(nil, e.Value)})
		}
	}
	merged := NewMap(above.Pos, slices.DeleteFunc(entries, func(e Entry) bool { return e.Value == nil }))
	if below.Is(Map) {
		merged.Unmatched, merged.Changes = below.Unmatched, below.Changes
	}
	return merged
}

func (m *merger) lists(below []*Value, above *Value) *Value {
	if len(below) == 0 && above.Kind == List && above.Tag != TagMerge && above.inert {
		return above.WithTag("")
	}
	additions := above.WithTag("").AsList()
	items := without(below, m.names(slices.DeleteFunc(slices.Clone(additions), func(v *Value) bool { return v.Tag != TagDelete })))
	named := map[string]int{} // by name, the index of each map that a later item may merge into
	note := func(i int) {
		if name, ok := items[i].Name(); ok && above.Tag == TagMerge && items[i].Kind == Map {
			named[name] = i
		}
	}
	for i := range items {
		note(i)
	}
	for _, item := range additions {
		if item.Tag == TagDelete {
			continue
		}
		if item.Tag != "" && above.Tag != TagMerge {
			m.problems.Add(problem.Errorf(item.Pos, "%s does nothing on an item of a list", item.Tag).
				Hint("put the tag after the list's key; to change one item, tag the list !merge"))
		}
		name, hasName := item.Name()
		if i, ok := named[name]; ok && hasName && item.Kind == Map {
			items[i] = m.merge(items[i], item)
			continue
		}
		added := m.merge(nil, item)
		if above.Tag == TagMerge && hasName && item.Kind == Map && item.Tag != TagReplace {
			added = new(*added)
			added.Unmatched, added.Changes = true, len(item.Entries) > 1
		}
		items = append(items, added)
		note(len(items) - 1)
	}
	return NewList(above.Pos, items)
}

// subtract applies a value tagged !delete.
func (m *merger) subtract(below, above *Value) *Value {
	if above.Kind == Null {
		return nil
	}
	deleted := m.names(above.AsList())
	switch {
	case below.IsNull():
		return below
	case below.Kind == Map:
		return NewMap(below.Pos, slices.DeleteFunc(slices.Clone(below.Entries), func(e Entry) bool { return deleted[e.Key] }))
	case below.Kind == List:
		return NewList(below.Pos, without(below.Items, deleted))
	case below.Kind == Scalar && deleted[below.Text]:
		return nil
	}
	return below
}

// names returns the names of the items to delete.
func (m *merger) names(items []*Value) map[string]bool {
	names := map[string]bool{}
	for _, item := range items {
		if name, ok := item.Name(); ok {
			names[name] = true
		} else {
			m.problems.Add(problem.Errorf(item.Pos, "!delete cannot tell what to remove from %s", item.Kind).
				Hint(`list plain values, keys, or maps with a "name"; !delete alone removes the whole key`))
		}
	}
	return names
}

// without returns a copy of items, less those with the given names.
func without(items []*Value, deleted map[string]bool) []*Value {
	return slices.DeleteFunc(slices.Clone(items), func(item *Value) bool {
		name, ok := item.Name()
		return ok && deleted[name]
	})
}

// Expand returns v with each lookup replaced by its answer. An answer that is a
// list is spliced into a list around it, and a nil answer leaves nothing.
func (v *Value) Expand(answer func(lookup *Value) *Value) *Value {
	switch {
	case v.Is(Lookup):
		return answer(v)
	case v == nil || v.inert:
		return v
	case v.Kind == List:
		var items []*Value
		for _, item := range v.Items {
			if item.Kind == Lookup {
				items = append(items, answer(item).AsList()...)
			} else {
				items = append(items, item.Expand(answer))
			}
		}
		return NewList(v.Pos, items).WithTag(v.Tag)
	case v.Kind == Map:
		var entries []Entry
		for _, e := range v.Entries {
			if e.Value = e.Value.Expand(answer); e.Value != nil {
				entries = append(entries, e)
			}
		}
		return NewMap(v.Pos, entries).WithTag(v.Tag)
	}
	return v
}
