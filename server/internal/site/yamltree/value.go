// Package yamltree reads YAML into values that keep their position and their text as written,
// and merges layers of such values.
//
// A scalar has no type until a caller that knows the schema asks for one. Values never change
// once built, so trees share their unchanged parts by pointer.
package yamltree

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
)

// Kind is the shape of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Scalar
	Secret
	List
	Map
	Lookup // a map tagged !LOOKUP, still to be answered
)

// String names the kind as an error message would.
func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a secret", "a list", "a map", "a !LOOKUP"}[k]
}

// Tag says how a value merges with what is below it.
type Tag string

// The merge tags. Most values have none.
const (
	TagReplace Tag = "!replace"
	TagAppend  Tag = "!append"
	TagMerge   Tag = "!merge"
	TagDelete  Tag = "!delete"
)

// Value is a piece of data. Every method takes a nil *Value as a Null.
type Value struct {
	Kind Kind
	Tag  Tag
	Pos  problem.Pos

	// Text is a Scalar as it was written, or the ciphertext of a Secret.
	Text string
	// Quoted marks a Scalar that is text wherever no schema says otherwise.
	Quoted bool
	// Unencrypted marks a Secret whose Text is its plaintext. It is hidden like any other.
	Unencrypted bool
	// Unmatched marks a Map that a list tagged !merge added, since no earlier item had its name.
	// It may be only part of an item, so it is checked when a module reads it.
	Unmatched bool
	// Changes marks such a Map that had more than its name, even if that only deleted.
	Changes bool
	// Made is set in a Secret that a module made of others. Its Text is then a digest.
	Made *Made
	// Frame is the text that a lookup's format puts around a Secret. The revealed value is
	// strings.Join(Frame, plaintext).
	Frame []string

	Items   []*Value // of a List
	Entries []Entry  // of a Map or a Lookup, in the order written

	// declared is the type that a tag such as !!int gives a Scalar wherever no schema says otherwise.
	declared scalarType
	// inert says that there is no tag or lookup inside. Merging can then skip the big values that all nodes share.
	inert bool
}

// Made is the content of a Secret that has no ciphertext, since it exists only in memory.
type Made struct {
	Plaintext string
	// Digester is keyed by the secrets that went into it.
	Digester secret.Digester
	// Locked says that no key opened one of those, so Plaintext is not the real one.
	Locked bool
}

// Entry is a key of a map and its value.
type Entry struct {
	Key   string
	Pos   problem.Pos // of the key
	Value *Value
}

// NewText returns a Scalar that is text.
func NewText(pos problem.Pos, text string) *Value {
	return &Value{Kind: Scalar, Pos: pos, Text: text, Quoted: true}
}

// NewList returns a List.
func NewList(pos problem.Pos, items []*Value) *Value {
	return &Value{Kind: List, Pos: pos, Items: items, inert: !slices.ContainsFunc(items, (*Value).active)}
}

// NewMap returns a Map. The keys must differ.
func NewMap(pos problem.Pos, entries []Entry) *Value {
	active := slices.ContainsFunc(entries, func(e Entry) bool { return e.Value.active() })
	return &Value{Kind: Map, Pos: pos, Entries: entries, inert: !active}
}

// active reports whether v may be or hold a tagged value or a lookup.
func (v *Value) active() bool {
	return v != nil && (v.Tag != "" || v.Kind == Lookup || (v.Kind == List || v.Kind == Map) && !v.inert)
}

// WithTag returns v with another tag, or with none.
func (v *Value) WithTag(tag Tag) *Value {
	if v == nil || v.Tag == tag {
		return v
	}
	tagged := *v
	tagged.Tag = tag
	return &tagged
}

// Is reports whether v is of a kind.
func (v *Value) Is(kind Kind) bool { return v == nil && kind == Null || v != nil && v.Kind == kind }

// IsNull reports whether v is missing or empty.
func (v *Value) IsNull() bool { return v.Is(Null) }

// Fields returns the entries of a map, and none for anything else.
func (v *Value) Fields() []Entry {
	if v == nil {
		return nil
	}
	return v.Entries
}

// Get returns the value of a key, or nil.
func (v *Value) Get(key string) *Value {
	for _, e := range v.Fields() {
		if e.Key == key {
			return e.Value
		}
	}
	return nil
}

// Keys returns the keys of a map, in order.
func (v *Value) Keys() []string {
	var keys []string
	for _, e := range v.Fields() {
		keys = append(keys, e.Key)
	}
	return keys
}

// Name returns what identifies an item of a list: the text of a scalar, or that
// of a map's "name".
func (v *Value) Name() (string, bool) {
	if v.Is(Map) {
		v = v.Get("name")
	}
	if !v.Is(Scalar) {
		return "", false
	}
	return v.Text, true
}

// At returns the value at a dotted path such as "users.alice.uid", or nil. A key may itself
// hold dots. A list item is selected by its name, or else by its index from 0.
func (v *Value) At(path string) *Value {
	if trail := v.Trail(path, true); trail.Complete {
		return trail.Values[len(trail.Values)-1]
	}
	return nil
}

// Trail is the values met along a dotted path, as far as it leads.
type Trail struct {
	Values   []*Value // outermost first
	Complete bool
}

// Trail follows a path as [Value.At] does, with or without indexes into lists.
func (v *Value) Trail(path string, indexes bool) Trail {
	if v == nil {
		return Trail{}
	}
	if path == "" {
		return Trail{[]*Value{v}, true}
	}
	var best Trail
	for child, rest := range v.steps(path, indexes) {
		if t := child.Trail(rest, indexes); t.Complete || len(t.Values) > len(best.Values) {
			best = t
		}
		if best.Complete {
			break
		}
	}
	return Trail{append([]*Value{v}, best.Values...), best.Complete}
}

// steps yields each child whose key, name or index starts path, with the rest of path.
func (v *Value) steps(path string, indexes bool) iter.Seq2[*Value, string] {
	return func(yield func(*Value, string) bool) {
		for _, e := range v.Entries {
			if rest, ok := cutStep(path, e.Key); ok && !yield(e.Value, rest) {
				return
			}
		}
		for _, item := range v.Items {
			name, named := item.Name()
			if rest, ok := cutStep(path, name); ok && named && item.Is(Map) && !yield(item, rest) {
				return
			}
		}
		first, rest, _ := strings.Cut(path, ".")
		if i, err := strconv.Atoi(first); indexes && err == nil && 0 <= i && i < len(v.Items) {
			yield(v.Items[i], rest)
		}
	}
}

func cutStep(path, step string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(path, step); !ok || rest == "" {
		return "", ok
	}
	return strings.CutPrefix(rest, ".")
}

// Walk calls fn for v and everything in it, parents first.
func (v *Value) Walk(fn func(*Value)) {
	if v == nil {
		return
	}
	fn(v)
	for _, item := range v.Items {
		item.Walk(fn)
	}
	for _, e := range v.Entries {
		e.Value.Walk(fn)
	}
}

// MapLeaves returns a copy of v in which each scalar and secret is what fn returns for it.
// That must have no new tag.
func (v *Value) MapLeaves(fn func(leaf *Value) *Value) *Value {
	switch {
	case v.IsNull():
		return v
	case v.Kind == Scalar, v.Kind == Secret:
		return fn(v)
	}
	copied := *v
	copied.Items, copied.Entries = slices.Clone(v.Items), slices.Clone(v.Entries)
	for i, item := range v.Items {
		copied.Items[i] = item.MapLeaves(fn)
	}
	for i, e := range v.Entries {
		copied.Entries[i].Value = e.Value.MapLeaves(fn)
	}
	return &copied
}

// CheckKeys reports each key of v that is not among the known, and a v that is
// neither a map nor empty. The messages start with what, if it is not empty.
func (v *Value) CheckKeys(what string, known ...string) error {
	if what != "" {
		what += ": "
	}
	if !v.IsNull() && v.Kind != Map {
		return problem.Errorf(v.Pos, "%sexpected a map, found %s", what, v.describe())
	}
	var problems problem.List
	for _, e := range v.Fields() {
		if !slices.Contains(known, e.Key) {
			problems.Add(problem.Errorf(e.Pos, "%sunknown key %q", what, e.Key).
				Hint("the keys are %s", strings.Join(known, ", ")).Suggest(e.Key, known))
		}
	}
	return problems.Err()
}

// Reveal returns the plaintext of a Secret. The error names its place, and wraps
// [secret.ErrNoKey] if no key opens it.
func (v *Value) Reveal(keys *secret.Keys) (string, error) {
	if !v.Is(Secret) {
		return "", v.Mismatch("a secret")
	}
	plaintext, err := v.Text, error(nil)
	switch {
	case v.Made != nil && v.Made.Locked:
		err = secret.ErrNoKey
	case v.Made != nil:
		plaintext = v.Made.Plaintext
	case !v.Unencrypted:
		plaintext, err = keys.Decrypt(v.Text)
	}
	switch {
	case errors.Is(err, secret.ErrNoKey):
		return "", problem.Errorf(v.Pos, "%w", err).
			Hint("set SUIL_AGE_KEY_FILE or SUIL_AGE_KEY to a key that it was encrypted to; with a server, set it for suild")
	case err != nil:
		return "", problem.Errorf(v.Pos, "%w", err)
	case v.Frame != nil:
		return strings.Join(v.Frame, plaintext), nil
	}
	return plaintext, nil
}
