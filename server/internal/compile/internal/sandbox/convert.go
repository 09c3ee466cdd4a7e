package sandbox

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Digest is the digest of a secret, in a value that is only displayed.
type Digest struct{ starlark.Value }

// Opaque is a Starlark value that has only the name of its type. Other types embed it.
type Opaque string

func (o Opaque) String() string { return "<" + string(o) + ">" }

// Type implements [starlark.Value].
func (o Opaque) Type() string { return string(o) }

// Freeze implements [starlark.Value].
func (o Opaque) Freeze() {}

// Truth implements [starlark.Value].
func (o Opaque) Truth() starlark.Bool { return true }

// Hash implements [starlark.Value].
func (o Opaque) Hash() (uint32, error) { return 0, fmt.Errorf("unhashable type: %s", o.Type()) }

// FromProto converts a value of the API.
func FromProto(v *suilv1.Value) starlark.Value {
	switch v := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return starlark.Bool(v.BoolValue)
	case *suilv1.Value_IntValue:
		return starlark.MakeInt64(v.IntValue)
	case *suilv1.Value_FloatValue:
		return starlark.Float(v.FloatValue)
	case *suilv1.Value_StringValue:
		return starlark.String(v.StringValue)
	case *suilv1.Value_BytesValue:
		return starlark.String(v.BytesValue)
	case *suilv1.Value_SecretDigest:
		return starlark.String(v.SecretDigest)
	case *suilv1.Value_ListValue:
		var items []starlark.Value
		for _, item := range v.ListValue.GetItems() {
			items = append(items, FromProto(item))
		}
		return starlark.NewList(items)
	case *suilv1.Value_MapValue:
		d := new(starlark.Dict)
		for _, e := range v.MapValue.GetEntries() {
			Put(d, e.GetKey(), FromProto(e.GetValue()))
		}
		return d
	}
	return starlark.None
}

// Put sets a key of a dict that is still being built, which cannot fail.
func Put(d *starlark.Dict, key string, v starlark.Value) {
	if err := d.SetKey(starlark.String(key), v); err != nil {
		panic(err)
	}
}

// Text returns s as a value of the API: bytes unless it is UTF-8.
func Text(s string) *suilv1.Value {
	if !utf8.ValidString(s) {
		return &suilv1.Value{Kind: &suilv1.Value_BytesValue{BytesValue: []byte(s)}}
	}
	return &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: s}}
}

// Nones says what a conversion does with a key whose value is None.
type Nones uint8

// The choices.
const (
	DropNones Nones = iota
	KeepNones
)

// ToProto converts plain data for the API, and drops the keys whose value is None.
func ToProto(v starlark.Value) (*suilv1.Value, error) { return DropNones.ToProto(v) }

// ToProto converts plain data for the API. The value must not contain itself; see [CheckSize].
func (nones Nones) ToProto(v starlark.Value) (*suilv1.Value, error) {
	switch v := v.(type) {
	case starlark.NoneType:
		return &suilv1.Value{}, nil
	case starlark.Bool:
		return &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: bool(v)}}, nil
	case starlark.Int:
		n, ok := v.Int64()
		if !ok {
			return nil, errNumber
		}
		return &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: n}}, nil
	case starlark.Float:
		return &suilv1.Value{Kind: &suilv1.Value_FloatValue{FloatValue: float64(v)}}, nil
	case starlark.String:
		return Text(string(v)), nil
	case starlark.Bytes:
		return Text(string(v)), nil
	case Digest:
		digest, _ := starlark.AsString(v.Value)
		return &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: digest}}, nil
	case starlark.IterableMapping:
		return nones.MapToProto(v, nones.ToProto)
	case starlark.Sequence:
		return nones.listToProto(v)
	}
	return nil, fmt.Errorf("a %s is not data", v.Type())
}

func (nones Nones) listToProto(v starlark.Sequence) (*suilv1.Value, error) {
	list := &suilv1.ValueList{}
	for item := range starlark.Elements(v) {
		converted, err := nones.ToProto(item)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, converted)
	}
	return &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: list}}, nil
}

// MapToProto is [ToProto] for a mapping whose values convert converts.
func (nones Nones) MapToProto(v starlark.IterableMapping, convert func(starlark.Value) (*suilv1.Value, error)) (*suilv1.Value, error) {
	m := &suilv1.ValueMap{}
	for key, item := range starlark.Entries(v) {
		name, ok := starlark.AsString(key)
		if !ok || !utf8.ValidString(name) {
			return nil, errors.New("a dict's keys must be text")
		}
		converted, err := convert(item)
		if err != nil {
			return nil, err
		}
		if item != starlark.None || nones == KeepNones {
			m.Entries = append(m.Entries, &suilv1.Entry{Key: name, Value: converted})
		}
	}
	return &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: m}}, nil
}

// FormatFloat prints a number as Python does.
func FormatFloat(f float64) string {
	if size := math.Abs(f); f != 0 && !(size >= 1e-4 && size < 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	s := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(s, ".") {
		s += ".0"
	}
	return s
}
