package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	maxResources = 100_000 // in one module
	// maxCatalog bounds a node's resources as they are sent and stored. Many can share
	// one long string, so the limit on an evaluation's memory does not.
	maxCatalog = 128 << 20
)

// declaration is one call that declares a resource, such as file("/etc/motd").
type declaration struct {
	id         kind.ID
	kind       *kind.Kind
	module     *module.Module
	pos        problem.Pos
	attributes []attribute
	edges      []edge
	guard      *bool
	tags       []string
	keep       bool
}

type attribute struct {
	name  string
	value *suilv1.Value
	blob  *kind.Blob // what the value names, if it is a source
	pos   problem.Pos

	// sensitive says that a secret went into the value. standIn is then the value from the
	// evaluation without secrets, if any. locked says that no key opened the secret.
	sensitive, locked bool
	standIn           *suilv1.Value
	// public returns the pieces of all that the module could read without secrets, for want of a standIn.
	public func() map[string]bool
}

func findAttribute(attributes []attribute, name string) *attribute {
	if i := slices.IndexFunc(attributes, func(a attribute) bool { return a.name == name }); i >= 0 {
		return &attributes[i]
	}
	return nil
}

// relation is the attribute that declares an edge.
type relation string

const (
	require   relation = "require"
	before    relation = "before"
	subscribe relation = "subscribe"
	notify    relation = "notify"
	reloadOn  relation = "reload_on"
	reload    relation = "reload"
	implied   relation = "an implied edge"
)

type edge struct {
	relation relation
	other    kind.ID
	// sensitive says that a secret may have gone into the other's name.
	sensitive bool
}

func relations(k *kind.Kind) []relation {
	if k.Name == "service" {
		return []relation{require, before, subscribe, notify, reload, reloadOn}
	}
	return []relation{require, before, subscribe, notify, reload}
}

// resourceBuiltin returns the function that declares a resource of this kind.
func resourceBuiltin(k *kind.Kind) starlark.Value {
	return starlark.NewBuiltin(k.Name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		e, ok := thread.Local(evaluationKey).(*evaluation)
		if !ok || !e.declaring {
			return nil, fmt.Errorf("%s can be called only while resources() runs", k.Name)
		}
		if len(e.declared) == maxResources {
			return nil, fmt.Errorf("the module declares more than %d resources", maxResources)
		}
		d := &declaration{id: kind.ID{Kind: k.Name}, kind: k, module: e.module, pos: caller(thread)}
		if err := d.read(e.build.language, args, kwargs); err != nil {
			return nil, err
		}
		if e.declared == nil {
			sandbox.OnDiscard(thread, func() { e.declared, e.size = nil, 0 })
		}
		if e.size += d.size(); e.build.size+e.size > maxCatalog {
			return nil, fault.Errorf("the node's resources hold more than %d MiB", maxCatalog>>20).Hint("keep large content under files/, and name it with source")
		}
		e.declared = append(e.declared, d)
		return reference(d.id), nil
	})
}

func (d *declaration) size() int {
	size := len(d.id.Name)
	for _, a := range d.attributes {
		size += proto.Size(a.value)
	}
	for _, e := range d.edges {
		size += len(e.other.Name)
	}
	for _, tag := range d.tags {
		size += len(tag)
	}
	return size
}

func (d *declaration) read(l *language, args starlark.Tuple, kwargs []starlark.Tuple) error {
	var key []starlark.Tuple
	d.attributes = make([]attribute, 0, len(kwargs))
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		if name == d.kind.Key.Name {
			key = append(key, pair)
		} else if err := d.set(l, name, pair[1]); err != nil {
			return fmt.Errorf("%s: %s: %w", d.id.Kind, name, err)
		}
	}
	if err := starlark.UnpackArgs(d.id.Kind, args, key, d.kind.Key.Name, &d.id.Name); err != nil {
		return err
	}
	if !utf8.ValidString(d.id.Name) {
		return fmt.Errorf("%s: the %s must be UTF-8", d.id.Kind, d.kind.Key.Name)
	}
	return nil
}

// options returns what every kind takes, besides its attributes and edges.
func options() []string { return []string{"guard", "keep", "tags"} }

func (d *declaration) set(l *language, name string, v starlark.Value) (err error) {
	i := slices.IndexFunc(d.kind.Attributes, func(a kind.Attribute) bool { return a.Name == name })
	isEdge := slices.Contains(relations(d.kind), relation(name))
	switch {
	case i < 0 && !isEdge && !slices.Contains(options(), name):
		return d.unknownAttribute(name)
	case v == starlark.None:
		return nil
	case isEdge:
		return d.addEdges(relation(name), v)
	case name == "guard":
		d.guard = new(bool)
		return starlark.UnpackArg(v, d.guard)
	case name == "keep":
		return starlark.UnpackArg(v, &d.keep)
	case name == "tags":
		d.tags, err = readTags(v)
		return err
	}
	if err := sandbox.CheckSize(v); err != nil {
		return err
	}
	if d.kind.Attributes[i].Type == kind.TypeMode {
		v = normalMode(v)
	}
	nones := sandbox.DropNones
	if d.kind.Attributes[i].Type == kind.TypeAny {
		nones = sandbox.KeepNones
	}
	value, err := nones.ToProto(v)
	a := attribute{name: name, value: value, pos: d.pos}
	if source, ok := starlark.AsString(v); ok {
		switch d.kind.Attributes[i].Type {
		case kind.TypeSource:
			a.blob, err = l.blob(d.pos.File, source)
		case kind.TypeFolder:
			a.blob, err = l.folder(d.pos.File, source)
		}
	}
	d.attributes = append(d.attributes, a)
	return err
}

// folder finds a folder that is named in the file `from`. It is read once for all nodes.
func (l *language) folder(from, name string) (*kind.Blob, error) {
	found, err := l.find(from, module.Folders, name)
	if err != nil {
		return nil, err
	}
	return l.blobs.Get(fileRef{name: found.Name}, found.Tree)
}

func (d *declaration) unknownAttribute(name string) error {
	known := options()
	for _, r := range relations(d.kind) {
		known = append(known, string(r))
	}
	for _, a := range d.kind.Attributes {
		known = append(known, a.Name)
	}
	slices.Sort(known)
	err := problem.Errorf(d.pos, "%s has no attribute %q", d.id.Kind, name).Hint("it takes %s", strings.Join(known, ", "))
	return &failure{cause: err.Suggest(name, known), certain: true}
}

// normalMode turns 644, "644" and "0o644" into "0644". A number is read by its digits, which
// is safe because the sandbox turns the literal 0o644 into a string.
func normalMode(v starlark.Value) starlark.Value {
	if n, ok := v.(starlark.Int); ok {
		v = starlark.String(n.String())
	}
	text, _ := starlark.AsString(v)
	if mode, err := kind.ParseMode(text); err == nil {
		return starlark.String(mode.String())
	}
	return v
}

func (d *declaration) addEdges(r relation, v starlark.Value) error {
	list, ok := v.(starlark.Sequence)
	if !ok {
		list = starlark.Tuple{v}
	}
	for item := range starlark.Elements(list) {
		if item == starlark.None {
			continue
		}
		other, ok := item.(reference)
		if text, isText := starlark.AsString(item); isText {
			other, ok = parseReference(text)
		}
		if !ok {
			return errors.New(`expected references, or strings such as "service[nginx]"`)
		}
		d.edges = append(d.edges, edge{relation: r, other: kind.ID(other)})
	}
	return nil
}

// reference is what declaring a resource returns.
type reference kind.ID

func parseReference(text string) (reference, bool) {
	id, ok := phrase.ParseResource(text)
	return reference(kind.IDOf(id)), ok
}

func (r reference) String() string        { return kind.ID(r).String() }
func (r reference) Type() string          { return "reference" }
func (r reference) Freeze()               {}
func (r reference) Truth() starlark.Bool  { return true }
func (r reference) Hash() (uint32, error) { return starlark.String(r.Name).Hash() }
func (r reference) AttrNames() []string   { return []string{"kind", "name"} }

func (r reference) Attr(name string) (starlark.Value, error) {
	switch name {
	case "kind":
		return starlark.String(r.Kind), nil
	case "name":
		return starlark.String(r.Name), nil
	}
	return nil, nil
}

func (r reference) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, starlark.String(r.String()), starlark.String(other.String()), depth)
}
