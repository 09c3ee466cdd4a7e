package schema

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/maypok86/otter/v2"
	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	// A list or map with this many members is cached, since it may be the result of
	// a lookup that every node shares.
	cacheFrom = 16
	// cacheLimit is how many members the cached values have in all.
	cacheLimit = 1 << 18
)

// Opener returns a secret's plaintext, which is then typed and checked, or else a
// stand-in, which is used as it is.
type Opener func(*yamltree.Value) (plaintext string, standIn starlark.Value, err error)

// Typer converts YAML to typed Starlark values. It is safe for concurrent use.
type Typer struct {
	open  Opener
	cache *otter.Cache[cacheKey, result]
}

// NewTyper returns a Typer that reads secrets with open.
func NewTyper(open Opener) *Typer {
	return &Typer{open, otter.Must(&otter.Options[cacheKey, result]{
		MaximumWeight: cacheLimit,
		Weigher:       func(k cacheKey, _ result) uint32 { return uint32(len(k.value.Items) + len(k.value.Entries)) },
	})}
}

type cacheKey struct {
	value *yamltree.Value
	rules string
	path  string // starts with the module's name, and so tells schemas apart
}

type result struct {
	typed Typed
	err   error
}

// Typed is a value as a module sees it.
type Typed struct {
	// Value is frozen. A key that the schema describes and nothing sets is None.
	Value starlark.Value
	// Secrets are those that went into it.
	Secrets []*yamltree.Value
	// StandIns says that a stand-in took the place of at least one of them.
	StandIns bool

	json any
}

func (t *Typed) include(member Typed) {
	t.Secrets = append(t.Secrets, member.Secrets...)
	t.StandIns = t.StandIns || member.StandIns
}

// Config types the config of the module called name. An error that belongs to no
// line of data, such as a required key when there is no config, is placed at pos.
func (t *Typer) Config(s *Schema, name string, v *yamltree.Value, pos problem.Pos) (Typed, error) {
	if v.IsNull() {
		v = yamltree.NewMap(pos, nil)
	}
	return t.walk(rules{}.with(s.root), v, name, 0)
}

// Data types a value that has no schema.
func (t *Typer) Data(name string, v *yamltree.Value) (Typed, error) { return t.walk(nil, v, name, 0) }

func (t *Typer) walk(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	switch {
	case v == nil:
		return Typed{Value: starlark.None}, nil
	case depth > sandbox.MaxDepth:
		return Typed{}, problem.Errorf(v.Pos, "%.60s: %w", path, sandbox.ErrDepth)
	case len(v.Items)+len(v.Entries) < cacheFrom:
		return t.choose(rs, v, path, depth)
	}
	key := cacheKey{v, rs.identity(), path}
	r, ok := t.cache.GetIfPresent(key)
	if !ok {
		r.typed, r.err = t.choose(rs, v, path, depth)
		t.cache.Set(key, r)
	}
	return r.typed, r.err
}

func (t *Typer) convert(rs rules, v *yamltree.Value, path string, depth int) (typed Typed, err error) {
	switch types := rs.types(); {
	case v.IsNull() && rs.allow("null"):
		typed.Value = starlark.None
	case v.Is(yamltree.Map) && rs.allow("object"):
		typed, err = t.object(rs, v, path, depth)
	case v.Is(yamltree.List) && rs.allow("array"):
		typed, err = t.list(rs, v, path, depth)
	case v.Is(yamltree.Secret) && (types == nil || slices.ContainsFunc(types, isScalar)):
		typed, err = t.secret(rs, v, path)
	case v.Is(yamltree.Scalar) && (types == nil || slices.ContainsFunc(types, isScalar)):
		typed.Value, err = rs.scalar(v)
		typed.json, err = plain(typed.Value), problem.Prefix(path, err)
	case !v.IsNull() && rs.allow("array"):
		typed, err = t.list(rs, v, path, depth)
	default:
		err = problem.Prefix(path, mismatch(v, types))
	}
	if err != nil {
		return Typed{}, err
	}
	if typed.Value.Freeze(); typed.StandIns {
		return typed, nil
	}
	return typed, rs.check(v, typed, path)
}

func (t *Typer) secret(rs rules, v *yamltree.Value, path string) (Typed, error) {
	plaintext, standIn, err := t.open(v)
	if err != nil {
		return Typed{}, problem.Prefix(path, err)
	}
	typed := Typed{Value: standIn, Secrets: []*yamltree.Value{v}, StandIns: standIn != nil}
	if standIn != nil {
		return typed, nil
	}
	if typed.Value, err = rs.scalar(yamltree.NewText(v.Pos, plaintext)); err != nil {
		return Typed{}, problem.Errorf(v.Pos, "%s: the secret is not of the type that the schema asks for", path)
	}
	typed.json = plain(typed.Value)
	return typed, nil
}

func (t *Typer) list(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	var typed Typed
	var failures []error
	items := v.AsList()
	values, json := make([]starlark.Value, len(items)), make([]any, len(items))
	for i, item := range items {
		// The path leaves out the index. It differs between nodes, so one mistake would be reported many times.
		member, err := t.walk(rs.item(i), item, path+itemName(item), depth+1)
		failures = append(failures, err, emptyLists(rs.item(i), item, path+itemName(item)))
		typed.include(member)
		values[i], json[i] = member.Value, member.json
	}
	typed.Value, typed.json = starlark.NewList(values), json
	return typed, errors.Join(failures...)
}

// emptyLists refuses a key of a list's item that wants a list and has no value, as happens when
// its last line is commented out. With no default, a module may take that for "any", and [] for "none".
func emptyLists(rs rules, item *yamltree.Value, path string) error {
	var failures []error
	for _, e := range item.Fields() {
		if !e.Value.IsNull() {
			continue
		}
		if child, _ := rs.key(e.Key); slices.Contains(child.types(), "array") && !child.allow("null") && child.fallback() == nil {
			failures = append(failures, problem.Errorf(e.Pos, "%s.%s: the list has no items and no brackets", path, e.Key).
				Hint("write [] for an empty list, or remove the key to leave it unset"))
		}
	}
	return errors.Join(failures...)
}

func itemName(item *yamltree.Value) string {
	if name, ok := item.Name(); ok && item.Is(yamltree.Map) {
		quoted := strconv.Quote(name)
		return "[" + quoted[1:len(quoted)-1] + "]"
	}
	return ""
}

func (t *Typer) object(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	var typed Typed
	var failures []error
	names, dormant := rs.names(), rs.dormant().names()
	dict, json := starlark.NewDict(len(v.Entries)), make(map[string]any, len(v.Entries))
	set := func(child rules, key string, value *yamltree.Value) {
		member, err := t.walk(child, value, path+"."+key, depth+1)
		if json[key] = member.json; err != nil {
			failures = append(failures, err)
			return
		}
		typed.include(member)
		sandbox.Put(dict, key, member.Value)
	}
	for _, e := range v.Entries {
		switch child, allowed := rs.key(e.Key); {
		case !allowed && slices.Contains(dormant, e.Key) && !slices.Contains(names, e.Key) && !rs.sealed():
			if !e.Value.IsNull() {
				failures = append(failures, problem.Errorf(e.Pos, "%s: the key %q does not apply here", path, e.Key).
					Hint("the module's schema allows it only under a condition, which the other keys do not meet"))
			}
		case !allowed:
			failures = append(failures, unknownKey(e, path, names))
		case !child.valueOf(e).IsNull():
			set(child, e.Key, child.valueOf(e))
		case !slices.Contains(names, e.Key):
			// An empty value is None where the schema allows that, and otherwise changes nothing.
			if _, err := t.walk(child, e.Value, path, depth+1); err == nil {
				set(child, e.Key, e.Value)
			}
		}
	}
	for _, name := range names {
		if _, isSet := json[name]; isSet {
			continue
		}
		if child, _ := rs.key(name); child.fallback() != nil {
			set(child, name, child.fallback())
		} else {
			sandbox.Put(dict, name, starlark.None)
		}
		// Stop at the first depth error: a default that contains itself twice doubles the work at each level.
		if n := len(failures); n > 0 && errors.Is(failures[n-1], sandbox.ErrDepth) {
			return Typed{}, failures[n-1]
		}
	}
	for _, name := range dormant {
		if _, isSet := json[name]; !isSet && !slices.Contains(names, name) {
			sandbox.Put(dict, name, starlark.None)
		}
	}
	for _, r := range rs {
		for _, name := range r.required {
			if _, isSet := json[name]; !isSet {
				failures = append(failures, problem.Errorf(v.Pos, "%s: %q is required", path, name))
			}
		}
	}
	typed.Value, typed.json = dict, json
	return typed, errors.Join(append(failures, rs.checkStandsAlone(v, path))...)
}

// checkStandsAlone refuses an item of !merge that may have been meant to change another, and would mean something
// else by itself: a user with only "groups" is a new account, and a firewall rule with only "from" opens every port.
// It is whole if it has a key that the schema names for that. If that names none, only a bare name is: it can change nothing.
func (rs rules) checkStandsAlone(item *yamltree.Value, path string) error {
	if !item.Unmatched {
		return nil
	}
	const unmatched = "%s: !merge found no earlier item of this name"
	const hint = "check the name, or move it to a layer that only the nodes with that item read, such as data/modules/MODULE.yaml; if it is whole as it is, tag the item !replace"
	isSet := func(key string) bool { return !item.Get(key).IsNull() }
	named := false
	for _, r := range rs {
		if r.standsAlone != nil && !slices.ContainsFunc(r.standsAlone, isSet) {
			return problem.Errorf(item.Pos, unmatched+", and a new one needs %s", path, strings.Join(r.standsAlone, " or ")).Hint(hint)
		}
		named = named || r.standsAlone != nil
	}
	if !named && item.Changes {
		return problem.Errorf(item.Pos, unmatched+" to change", path).Hint(hint)
	}
	return nil
}

func unknownKey(e yamltree.Entry, path string, known []string) error {
	err := problem.Errorf(e.Pos, "%s: unknown key %q", path, e.Key)
	if known == nil {
		return err.Hint("the module's schema describes no keys here")
	}
	return err.Hint("the keys are %s", strings.Join(known, ", ")).Suggest(e.Key, known)
}
