package yamltree

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
)

// Guess types a scalar that no schema describes, as YAML 1.2 would. But a number such as 1.10,
// which would not print back as it was written, stays text. Anything other than a scalar gives
// null.
func (v *Value) Guess() *suilv1.Value {
	if !v.Is(Scalar) {
		return &suilv1.Value{}
	}
	// The builder has checked that the text fits its tag.
	switch v.declared {
	case boolType:
		b, _ := v.AsBool()
		return &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: b}}
	case intType:
		n, _ := v.AsInt()
		return &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: n}}
	case floatType:
		f, _ := v.AsFloat()
		return &suilv1.Value{Kind: &suilv1.Value_FloatValue{FloatValue: f}}
	}
	if !v.Quoted {
		if typed := guess(v.Text); typed != nil {
			return typed
		}
	}
	if !utf8.ValidString(v.Text) {
		return &suilv1.Value{Kind: &suilv1.Value_BytesValue{BytesValue: []byte(v.Text)}}
	}
	return &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: v.Text}}
}

func guess(text string) *suilv1.Value {
	switch text {
	case "true", "True", "TRUE":
		return &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: true}}
	case "false", "False", "FALSE":
		return &suilv1.Value{Kind: &suilv1.Value_BoolValue{}}
	}
	if strings.Trim(text, "-.0123456789") != "" {
		return nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: n}}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && printsAs(f, text) {
		return &suilv1.Value{Kind: &suilv1.Value_FloatValue{FloatValue: f}}
	}
	return nil
}

// printsAs reports whether both Starlark and a template print a number as text, which has no exponent.
func printsAs(f float64, text string) bool {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e6) {
		return false
	}
	printed := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(printed, ".") {
		printed += ".0"
	}
	return printed == text
}

// Proto converts a tree for the API. Scalars are typed by [Value.Guess], and a
// secret is replaced by what digest returns for it.
func (v *Value) Proto(digest func(*Value) string) *suilv1.Value {
	switch {
	case v.Is(Secret):
		return &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: digest(v)}}
	case v.Is(List):
		list := &suilv1.ValueList{}
		for _, item := range v.Items {
			list.Items = append(list.Items, item.Proto(digest))
		}
		return &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: list}}
	case v.Is(Map), v.Is(Lookup):
		m := &suilv1.ValueMap{}
		for _, e := range v.Entries {
			m.Entries = append(m.Entries, &suilv1.Entry{Key: e.Key, Value: e.Value.Proto(digest)})
		}
		return &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: m}}
	}
	return v.Guess()
}

// FromProto converts a value of the API, and places all of it at pos. Wherever no schema says
// otherwise, a scalar keeps its type.
func FromProto(v *suilv1.Value, pos problem.Pos) *Value {
	typed := func(text string, as scalarType) *Value {
		return &Value{Kind: Scalar, Pos: pos, Text: text, declared: as}
	}
	switch v := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return typed(strconv.FormatBool(v.BoolValue), boolType)
	case *suilv1.Value_IntValue:
		return typed(strconv.FormatInt(v.IntValue, 10), intType)
	case *suilv1.Value_FloatValue:
		return typed(strconv.FormatFloat(v.FloatValue, 'f', -1, 64), floatType)
	case *suilv1.Value_StringValue:
		return NewText(pos, v.StringValue)
	case *suilv1.Value_BytesValue:
		return NewText(pos, string(v.BytesValue))
	case *suilv1.Value_ListValue:
		items := make([]*Value, len(v.ListValue.GetItems()))
		for i, item := range v.ListValue.GetItems() {
			items[i] = FromProto(item, pos)
		}
		return NewList(pos, items)
	case *suilv1.Value_MapValue:
		entries := make([]Entry, len(v.MapValue.GetEntries()))
		for i, e := range v.MapValue.GetEntries() {
			entries[i] = Entry{e.GetKey(), pos, FromProto(e.GetValue(), pos)}
		}
		return NewMap(pos, entries)
	}
	return &Value{Pos: pos}
}
