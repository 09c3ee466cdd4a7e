package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// listFilter is a filter on the items of its input. It may change the slice.
type listFilter func(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error)

func onList(f listFilter) filter {
	return func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		if err := defined(in); err != nil {
			return nil, err
		}
		list, err := items(in)
		if err == nil {
			err = sandbox.Spend(r.thread, len(list))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.name, err)
		}
		return f(r, list, a)
	}
}

// dig follows an `attribute` argument, which is an index or a dotted path. Without one it returns v.
func dig(v, path starlark.Value) starlark.Value {
	if path == nil {
		return v
	}
	dotted, ok := starlark.AsString(path)
	if !ok {
		dotted = path.String()
	}
	for part := range strings.SplitSeq(dotted, ".") {
		var key starlark.Value = starlark.String(part)
		if i, err := strconv.Atoi(part); err == nil {
			key = starlark.MakeInt(i)
		}
		if v = member(v, key); v == nil {
			return undefined{name: "an item's " + dotted}
		}
	}
	return v
}

// digAll digs into every item, and refuses one that lacks the attribute.
func digAll(list []starlark.Value, path starlark.Value) ([]starlark.Value, error) {
	found := make([]starlark.Value, len(list))
	for i, item := range list {
		found[i] = dig(item, path)
	}
	return found, defined(found...)
}

// ordering says by what the items of a list compare.
type ordering struct {
	attribute     starlark.Value
	caseSensitive bool
	reverse       bool
}

func (o ordering) key(item starlark.Value) starlark.Value {
	key := dig(item, o.attribute)
	if s, ok := key.(starlark.String); ok && !o.caseSensitive {
		return starlark.String(strings.ToLower(string(s)))
	}
	return key
}

func (o ordering) sort(list []starlark.Value) error {
	keys, failure := digAll(list, o.attribute)
	if failure == nil {
		failure = sandbox.CheckSize(starlark.Tuple(keys))
	}
	less := func(x, y starlark.Value) bool {
		holds := false
		if failure == nil {
			holds, failure = starlark.Compare(syntax.LT, o.key(x), o.key(y))
		}
		return holds
	}
	slices.SortStableFunc(list, func(x, y starlark.Value) int {
		if o.reverse {
			x, y = y, x
		}
		switch {
		case less(x, y):
			return -1
		case less(y, x):
			return 1
		}
		return 0
	})
	return failure
}

func sortItems(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var o ordering
	if err := a.unpack("reverse?", &o.reverse, "case_sensitive?", &o.caseSensitive, "attribute??", &o.attribute); err != nil {
		return nil, err
	}
	return starlark.NewList(list), o.sort(list)
}

// extreme gives the least item if sign is 1, and the greatest if it is -1.
func extreme(sign int) listFilter {
	return func(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
		o := ordering{reverse: sign < 0}
		if err := a.unpack("case_sensitive?", &o.caseSensitive, "attribute??", &o.attribute); err != nil {
			return nil, err
		}
		if err := o.sort(list); err != nil {
			return nil, err
		}
		return nth(0)(r, list, arguments{name: a.name})
	}
}

func unique(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var o ordering
	if err := a.unpack("case_sensitive?", &o.caseSensitive, "attribute??", &o.attribute); err != nil {
		return nil, err
	}
	seen := starlark.NewSet(len(list))
	kept, err := keep(list, func(item starlark.Value) (bool, error) {
		before := seen.Len()
		err := seen.Insert(o.key(item))
		return seen.Len() > before, err
	})
	return starlark.NewList(kept), err
}

// group is one result of groupby: a pair whose halves also have names.
type group struct{ starlark.Tuple }

func (g group) Type() string        { return "group" }
func (g group) AttrNames() []string { return []string{"grouper", "list"} }

func (g group) Attr(name string) (starlark.Value, error) {
	if i := slices.Index(g.AttrNames(), name); i >= 0 {
		return g.Tuple[i], nil
	}
	return nil, nil
}

func (g group) CompareSameType(op syntax.Token, y starlark.Value, depth int) (bool, error) {
	return g.Tuple.CompareSameType(op, y.(group).Tuple, depth)
}

func groupBy(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var o ordering
	if err := a.unpack("attribute", &o.attribute, "case_sensitive?", &o.caseSensitive); err != nil {
		return nil, err
	}
	if err := o.sort(list); err != nil {
		return nil, err
	}
	var groups []starlark.Value
	for len(list) > 0 {
		n := slices.IndexFunc(list, func(item starlark.Value) bool {
			same, _ := starlark.Equal(o.key(item), o.key(list[0])) // the sort compared them already
			return !same
		})
		if n <= 0 {
			n = len(list)
		}
		groups = append(groups, group{starlark.Tuple{dig(list[0], o.attribute), starlark.NewList(list[:n:n])}})
		list = list[n:]
	}
	return starlark.NewList(groups), nil
}

func entries(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	if is[undefined](in) {
		return starlark.NewList(nil), a.unpack()
	}
	list, err := pairs(in)
	return starlark.NewList(list), errors.Join(err, a.unpack())
}

func pairs(v starlark.Value) (list []starlark.Value, err error) {
	m, ok := v.(starlark.IterableMapping)
	if !ok {
		return nil, fmt.Errorf("got %s, want a dict", v.Type())
	}
	for _, pair := range m.Items() {
		list = append(list, pair)
	}
	return list, nil
}

func dictsort(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var o ordering
	by := "key"
	if err := a.unpack("case_sensitive?", &o.caseSensitive, "by?", &by, "reverse?", &o.reverse); err != nil {
		return nil, err
	}
	half := slices.Index([]string{"key", "value"}, by)
	if half < 0 {
		return nil, errors.New(`dictsort: by is "key" or "value"`)
	}
	list, err := pairs(in)
	if err != nil {
		return nil, err
	}
	o.attribute = starlark.MakeInt(half)
	return starlark.NewList(list), o.sort(list)
}

func toList(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	return starlark.NewList(list), a.unpack()
}

// nth gives the first item for 0, and the last for -1.
func nth(i int) listFilter {
	return func(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
		if len(list) == 0 {
			return undefined{name: "the " + a.name + " of an empty list"}, a.unpack()
		}
		return list[(i+len(list))%len(list)], a.unpack()
	}
}

// end is nth as a filter. It avoids copying a list, which may have an item for every node of the fleet.
func end(i int) filter {
	return func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		if list, ok := in.(*starlark.List); ok && list.Len() > 0 {
			return list.Index((i + list.Len()) % list.Len()), a.unpack()
		}
		return onList(nth(i))(r, in, a)
	}
}

func reverse(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	list, err := items(in)
	if err := errors.Join(err, a.unpack()); err != nil {
		return nil, err
	}
	slices.Reverse(list)
	if _, wasText := in.(starlark.String); wasText {
		return join(list, "")
	}
	return starlark.NewList(list), nil
}

func joinItems(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var separator string
	var path starlark.Value
	if err := a.unpack("d?", &separator, "attribute??", &path); err != nil {
		return nil, err
	}
	list, err := digAll(list, path)
	if err != nil {
		return nil, err
	}
	return join(list, separator)
}

func sum(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var path starlark.Value
	var total starlark.Value = starlark.MakeInt(0)
	if err := a.unpack("attribute??", &path, "start?", &total); err != nil {
		return nil, err
	}
	list, err := digAll(list, path)
	for i := 0; i < len(list) && err == nil; i++ {
		total, err = sandbox.Binary(r.thread, syntax.PLUS, total, list[i])
	}
	return total, err
}

func batch(_ *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	var size uint16
	var fill starlark.Value
	if err := a.unpack("linecount", &size, "fill_with??", &fill); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, errors.New("batch: the size cannot be zero")
	}
	var batches []starlark.Value
	for part := range slices.Chunk(list, int(size)) {
		for fill != nil && len(part) < int(size) {
			part = append(part, fill)
		}
		batches = append(batches, starlark.NewList(part))
	}
	return starlark.NewList(batches), nil
}

// delegate finds the filter or test that the first argument names, and returns it with the others.
func delegate(known map[string]filter, a arguments) (filter, arguments, error) {
	if err := defined(a.positional[0]); err != nil {
		return nil, a, err
	}
	name, _ := starlark.AsString(a.positional[0])
	if name = withoutCollection(name); known[name] == nil {
		return nil, a, fmt.Errorf("%s: unknown filter or test %s", a.name, a.positional[0])
	}
	return known[name], arguments{name, a.positional[1:], a.named}, nil
}

func mapItems(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	if len(a.positional) == 0 {
		return mapAttribute(list, a)
	}
	f, a, err := delegate(r.filters, a)
	for i := 0; i < len(list) && err == nil; i++ {
		list[i], err = r.apply(f, list[i], a)
	}
	return starlark.NewList(list), err
}

func mapAttribute(list []starlark.Value, a arguments) (starlark.Value, error) {
	var path, otherwise starlark.Value
	if err := a.unpack("attribute", &path, "default??", &otherwise); err != nil {
		return nil, err
	}
	if err := defined(path); err != nil {
		return nil, err
	}
	for i, item := range list {
		if list[i] = dig(item, path); otherwise != nil && absent(list[i]) {
			list[i] = otherwise
		}
	}
	return starlark.NewList(list), nil
}

// selectItems keeps the items whose test gives wanted. With byAttribute, the
// first argument says which part of each item is tested.
func selectItems(wanted, byAttribute bool) listFilter {
	return func(r *renderer, list []starlark.Value, a arguments) (_ starlark.Value, err error) {
		var path starlark.Value
		if byAttribute {
			if len(a.positional) == 0 {
				return nil, fmt.Errorf("%s: name an attribute", a.name)
			}
			path, a.positional = a.positional[0], a.positional[1:]
		}
		test := r.tests["truthy"]
		if len(a.positional) > 0 {
			if test, a, err = delegate(r.tests, a); err != nil {
				return nil, err
			}
		}
		kept, err := keep(list, func(item starlark.Value) (bool, error) {
			verdict, err := r.apply(test, dig(item, path), a)
			return verdict == starlark.Bool(wanted), err
		})
		return starlark.NewList(kept), err
	}
}
