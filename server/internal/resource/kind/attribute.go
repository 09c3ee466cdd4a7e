package kind

import (
	"reflect"
	"slices"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Attribute describes a field tagged `attr:"name" doc:"..."`. The tag of the
// field that names the resource is `attr:"name,key"`. A field at its zero value
// is not managed, so it is a pointer where zero would mean something.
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

// The types of attribute.
const (
	TypeString    Type = "string"
	TypeBool      Type = "boolean"
	TypeInt       Type = "integer"
	TypeMode      Type = "mode"
	TypeAccount   Type = "name or number"
	TypeWord      Type = "string or integer"
	TypeOptions   Type = "list of strings, or one with commas"
	TypeStrings   Type = "list of strings"
	TypeCommand   Type = "list of strings, or a string for sh"
	TypeStringMap Type = "map of strings"
	TypeDuration  Type = "duration"
	TypeSource    Type = "file name"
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
		a := Attribute{Name: tag, Meta: isMeta, Doc: field.Tag.Get("doc"), Type: typeOf(field.Type), index: field.Index}
		if isKey {
			k.Key = a
		} else {
			k.Attributes = append(k.Attributes, a)
		}
	}
	return k
}

func typeOf(t reflect.Type) Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[Mode]():
		return TypeMode
	case reflect.TypeFor[Account]():
		return TypeAccount
	case reflect.TypeFor[Word]():
		return TypeWord
	case reflect.TypeFor[Options]():
		return TypeOptions
	case reflect.TypeFor[Argv]():
		return TypeCommand
	case reflect.TypeFor[time.Duration]():
		return TypeDuration
	case reflect.TypeFor[Blob]():
		return TypeSource
	case reflect.TypeFor[[]string]():
		return TypeStrings
	case reflect.TypeFor[map[string]string]():
		return TypeStringMap
	case reflect.TypeFor[bool]():
		return TypeBool
	case reflect.TypeFor[int64]():
		return TypeInt
	}
	if t.Kind() != reflect.String {
		panic("kind: no attribute type for " + t.String())
	}
	return TypeString
}

// Attribute returns the attribute of that name.
func (k Kind) Attribute(name string) (Attribute, bool) {
	if i := slices.IndexFunc(k.Attributes, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		return k.Attributes[i], true
	}
	return Attribute{}, false
}

// New returns a valid resource of this kind. A null attribute is not managed.
func (k Kind) New(name string, attributes []*suilv1.Entry, sources Sources) (Resource, error) {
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
	decoded, err := a.decode(v, sources)
	if err != nil {
		return invalid(a.Name, "%v", err)
	}
	field := resource.FieldByIndex(a.index)
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(decoded.Convert(field.Type()))
	return nil
}

func (a Attribute) decode(v *suilv1.Value, sources Sources) (reflect.Value, error) {
	switch a.Type {
	case TypeBool:
		return reflected(decodeBool(v))
	case TypeInt:
		return reflected(decodeInt(v))
	case TypeMode:
		return reflected(decodeMode(v))
	case TypeAccount, TypeWord:
		return reflected(decodeWord(v))
	case TypeOptions:
		return reflected(decodeOptions(v))
	case TypeStrings:
		return reflected(decodeStrings(v))
	case TypeCommand:
		return reflected(decodeArgv(v))
	case TypeStringMap:
		return reflected(decodeStringMap(v))
	case TypeDuration:
		return reflected(decodeDuration(v))
	case TypeSource:
		return reflected(decodeSource(v, sources))
	default:
		return reflected(decodeString(v))
	}
}

func reflected[T any](v T, err error) (reflect.Value, error) { return reflect.ValueOf(v), err }
