package kind

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// Attribute describes a field tagged `attr:"name" doc:"..."`. The field that
// names the resource is tagged `attr:"name,key"`. A field at its zero value is
// not managed, so use a pointer where zero is a value that a user may want.
type Attribute struct {
	Name string
	Doc  string
	Type Type
	// Meta, tagged `attr:"name,meta"`, says that the value is not written into
	// the resource's paths. A secret in any other attribute makes them sensitive.
	Meta bool

	index []int
}

// Type is what an attribute takes, in the words of the manual.
type Type string

// The types that the compiler treats specially. The table decoders has them all.
const (
	TypeMode   Type = "mode"
	TypeSource Type = "file name"
	TypeFolder Type = "folder name"
	TypeAny    Type = "any value"
)

// describe reads a kind's attributes from the tags of T.
func describe[T any, _ interface {
	*T
	Resource
}](name, doc string) Kind {
	k := Kind{Name: name, Doc: doc, goType: reflect.TypeFor[T]()}
	for _, field := range reflect.VisibleFields(k.goType) {
		tag, ok := field.Tag.Lookup("attr")
		if !ok {
			continue
		}
		tag, isKey := strings.CutSuffix(tag, ",key")
		tag, isMeta := strings.CutSuffix(tag, ",meta")
		a := Attribute{Name: tag, Meta: isMeta, Doc: field.Tag.Get("doc"), Type: decoderOf(field.Type).name, index: field.Index}
		if isKey {
			k.Key = a
		} else {
			k.Attributes = append(k.Attributes, a)
		}
	}
	return k
}

// decoder reads a value into a field of one Go type.
type decoder struct {
	name   Type
	decode func(*suilv1.Value, Sources) (reflect.Value, error)
}

func decoding[T any](name Type, decode func(*suilv1.Value) (T, error)) decoder {
	return decoder{name, func(v *suilv1.Value, _ Sources) (reflect.Value, error) {
		decoded, err := decode(v)
		return reflect.ValueOf(decoded), err
	}}
}

// decoders has the Go types that an attribute may have, or point to.
var decoders = map[reflect.Type]decoder{
	reflect.TypeFor[string]():            decoding("string", decodeString),
	reflect.TypeFor[State]():             decoding("string", decodeString),
	reflect.TypeFor[bool]():              decoding("boolean", decodeBool),
	reflect.TypeFor[int64]():             decoding("integer", decodeInt),
	reflect.TypeFor[ModeRule]():          decoding(TypeMode, decodeMode),
	reflect.TypeFor[Account]():           decoding("name or number", decodeWord),
	reflect.TypeFor[Word]():              decoding("string or integer", decodeWord),
	reflect.TypeFor[Options]():           decoding("list of strings, or one with commas", decodeOptions),
	reflect.TypeFor[[]string]():          decoding("list of strings", decodeStrings),
	reflect.TypeFor[Argv]():              decoding("list of strings, or a string for sh", decodeArgv),
	reflect.TypeFor[map[string]string](): decoding("map of strings", decodeStringMap),
	reflect.TypeFor[time.Duration]():     decoding("duration", decodeDuration),
	reflect.TypeFor[KeyPath]():           decoding("string, or list of strings", decodeKeyPath),
	reflect.TypeFor[Datum]():             decoding(TypeAny, decodeDatum),
	reflect.TypeFor[Answer]():            decoding("string, integer, boolean or list of strings", decodeAnswer),
	reflect.TypeFor[Blob]():              {TypeSource, decodeSource},
	reflect.TypeFor[Folder]():            {TypeFolder, decodeFolder},
}

func decoderOf(t reflect.Type) decoder {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	d, ok := decoders[t]
	if !ok {
		panic("kind: no attribute type for " + t.String())
	}
	return d
}

// Attribute returns the attribute of that name.
func (k Kind) Attribute(name string) (Attribute, bool) {
	if i := slices.IndexFunc(k.Attributes, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		return k.Attributes[i], true
	}
	return Attribute{}, false
}

// New returns a valid resource of this kind, for a node's desired state. A null attribute is not managed.
func (k Kind) New(name string, attributes []*suilv1.Entry, sources Sources) (Resource, error) {
	r, err := k.NewOnce(name, attributes, sources)
	if err = cmp.Or(err, ask(r, repeater.repeats)); err != nil {
		return nil, err
	}
	return r, nil
}

// NewOnce is [Kind.New] for a catalogue that is applied once, where a resource may act every time.
func (k Kind) NewOnce(name string, attributes []*suilv1.Entry, sources Sources) (Resource, error) {
	if name == "" || strings.ContainsAny(name, "\x00\n") {
		return nil, invalid(k.Key.Name, "must be one line of text, and not empty")
	}
	resource := reflect.New(k.goType)
	resource.Elem().FieldByIndex(k.Key.index).SetString(name)
	for _, entry := range attributes {
		a, known := k.Attribute(entry.GetKey())
		if !known {
			return nil, invalid("", "%s has no attribute %q", k.Name, entry.GetKey())
		}
		if entry.GetValue().GetKind() == nil {
			continue
		}
		if err := a.set(resource.Elem(), entry.GetValue(), sources); err != nil {
			return nil, err
		}
	}
	r := resource.Interface().(Resource)
	if err := r.Validate(); err != nil {
		return nil, err
	}
	return r, nil
}

func (a Attribute) set(resource reflect.Value, v *suilv1.Value, sources Sources) error {
	field := resource.FieldByIndex(a.index)
	decoded, err := decoderOf(field.Type()).decode(v, sources)
	if err != nil {
		return invalid(a.Name, "%v", err).hint(fault.HintOf(err))
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(decoded.Convert(field.Type()))
	return nil
}

// WritesSecret reports whether one of a kind's sensitive attributes is written into its paths.
func WritesSecret(kindName string, sensitive []string) bool {
	k, _ := Lookup(kindName)
	return slices.ContainsFunc(sensitive, func(name string) bool {
		a, _ := k.Attribute(name)
		return !a.Meta
	})
}

// Reveals reports whether a change may show a secret, given the resource's
// sensitive attributes and whether its file has ever held a secret.
func Reveals(kindName string, c *suilv1.Change, sensitive []string, secretFile bool) bool {
	k, _ := Lookup(kindName)
	switch a, known := k.Attribute(c.GetAttribute()); {
	case len(sensitive) == 0 && !secretFile:
		return false
	case slices.Contains(sensitive, c.GetAttribute()), c.GetAttribute() == "content", c.GetDiff() != "":
		return true
	case strings.HasPrefix(c.GetAttribute(), "content"+ofPath): // The hash of a member could test a guess.
		return true
	case known: // The old value may be a secret that has since left the site.
		return secretFile && !a.Meta
	}
	// A change that belongs to no one attribute may be made from any of them.
	return len(sensitive) > 0 && c.GetAttribute() != "state"
}
