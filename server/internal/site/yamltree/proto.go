package yamltree

import (
	"strconv"
	"strings"
	"unicode/utf8"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
)

// Guess types a scalar that no schema describes, as YAML 1.2 would, except that
// a number which would not print back as it was typed stays text. Anything but a
// scalar gives null.
func (v *Value) Guess() *suilv1.Value {
	if !v.Is(Scalar) {
		return &suilv1.Value{}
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
	if f, err := strconv.ParseFloat(text, 64); err == nil && formatFloat(f) == text {
		return &suilv1.Value{Kind: &suilv1.Value_FloatValue{FloatValue: f}}
	}
	return nil
}

// formatFloat prints a number as Starlark does.
func formatFloat(f float64) string {
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".eIN") {
		text += ".0"
	}
	return text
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

// FromProto converts a value of the API, all of which is placed at pos. A
// secret's digest becomes text.
func FromProto(v *suilv1.Value, pos problem.Pos) *Value {
	switch kind := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return &Value{Kind: Scalar, Pos: pos, Text: strconv.FormatBool(kind.BoolValue)}
	case *suilv1.Value_IntValue:
		return &Value{Kind: Scalar, Pos: pos, Text: strconv.FormatInt(kind.IntValue, 10)}
	case *suilv1.Value_FloatValue:
		return &Value{Kind: Scalar, Pos: pos, Text: formatFloat(kind.FloatValue)}
	case *suilv1.Value_StringValue:
		return NewText(pos, kind.StringValue)
	case *suilv1.Value_BytesValue:
		return NewText(pos, string(kind.BytesValue))
	case *suilv1.Value_SecretDigest:
		return NewText(pos, kind.SecretDigest)
	case *suilv1.Value_ListValue:
		var items []*Value
		for _, item := range kind.ListValue.GetItems() {
			items = append(items, FromProto(item, pos))
		}
		return NewList(pos, items)
	case *suilv1.Value_MapValue:
		var entries []Entry
		for _, e := range kind.MapValue.GetEntries() {
			entries = append(entries, Entry{e.GetKey(), pos, FromProto(e.GetValue(), pos)})
		}
		return NewMap(pos, entries)
	}
	return &Value{Pos: pos}
}
