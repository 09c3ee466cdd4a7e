// Package plain turns the API's messages into the JSON and YAML that suilctl
// prints.
//
// protojson is not used because this output must stay stable: protojson varies its spacing on purpose,
// quotes large integers, and would wrap each value of site data in the name of its type. One set of
// rules covers all messages, so the output changes only when the API does.
package plain

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
)

// Message returns m as plain data:
//
//   - every field is present under its proto name, and is null if it is not set;
//   - a oneof is the name of the member that is set, followed by that member;
//   - an enum is its Word, a time is RFC 3339 in UTC, a duration is in seconds;
//   - site data and attributes are themselves.
func Message(m proto.Message) *suilv1.Value {
	if !m.ProtoReflect().IsValid() {
		return &suilv1.Value{}
	}
	switch m := m.(type) {
	case *suilv1.Value:
		return m
	case *suilv1.ValueMap:
		return Map(m.GetEntries()...)
	case *timestamppb.Timestamp:
		return String(m.AsTime().Format(time.RFC3339Nano))
	case *durationpb.Duration:
		return float(m.AsDuration().Seconds())
	}
	return fields(m.ProtoReflect())
}

// Messages returns a list of messages as plain data.
func Messages[M proto.Message](messages []M) *suilv1.Value {
	return List(messages, func(m M) *suilv1.Value { return Message(m) })
}

// List returns a list of what convert makes of each item.
func List[T any](items []T, convert func(T) *suilv1.Value) *suilv1.Value {
	list := &suilv1.ValueList{}
	for _, item := range items {
		list.Items = append(list.Items, convert(item))
	}
	return &suilv1.Value{Kind: &suilv1.Value_ListValue{ListValue: list}}
}

// Map returns a map of entries, in their order.
func Map(entries ...*suilv1.Entry) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: &suilv1.ValueMap{Entries: entries}}}
}

// Entry returns an entry for Map.
func Entry(key string, value *suilv1.Value) *suilv1.Entry {
	return &suilv1.Entry{Key: key, Value: value}
}

// String returns text as a value.
func String(s string) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: s}}
}

// Bytes returns content as a value: as a string if it is valid UTF-8.
func Bytes(b []byte) *suilv1.Value {
	if utf8.Valid(b) {
		return String(string(b))
	}
	return &suilv1.Value{Kind: &suilv1.Value_BytesValue{BytesValue: b}}
}

// Bool returns a boolean as a value.
func Bool(b bool) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: b}}
}

// Int returns an integer as a value.
func Int(n int64) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: n}}
}

func float(f float64) *suilv1.Value {
	return &suilv1.Value{Kind: &suilv1.Value_FloatValue{FloatValue: f}}
}

// Word returns the short name of an enum's value: "would_change" for
// OUTCOME_WOULD_CHANGE. It is empty for the zero value, and "unrecognized" for
// one that only a newer server knows.
func Word(e protoreflect.Enum) string { return word(e.Descriptor(), e.Number()) }

func word(enum protoreflect.EnumDescriptor, n protoreflect.EnumNumber) string {
	if n == 0 {
		return ""
	}
	return cmp.Or(enumword.OfNumber(enum, n), "unrecognized")
}

func fields(m protoreflect.Message) *suilv1.Value {
	var entries []*suilv1.Entry
	all := m.Descriptor().Fields()
	for i := range all.Len() {
		f := all.Get(i)
		if oneof := f.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			if !m.Has(f) {
				continue
			}
			entries = append(entries, Entry(string(oneof.Name()), String(string(f.Name()))))
		}
		entries = append(entries, Entry(string(f.Name()), field(m, f)))
	}
	return Map(entries...)
}

func field(m protoreflect.Message, f protoreflect.FieldDescriptor) *suilv1.Value {
	switch {
	case f.IsMap():
		return mapField(f, m.Get(f).Map())
	case f.IsList():
		return listField(f, m.Get(f).List())
	case f.HasPresence() && !m.Has(f):
		return &suilv1.Value{}
	}
	return single(f, m.Get(f))
}

func mapField(f protoreflect.FieldDescriptor, m protoreflect.Map) *suilv1.Value {
	var entries []*suilv1.Entry
	for key, value := range m.Range {
		entries = append(entries, Entry(key.String(), single(f.MapValue(), value)))
	}
	slices.SortFunc(entries, func(a, b *suilv1.Entry) int { return strings.Compare(a.GetKey(), b.GetKey()) })
	return Map(entries...)
}

func listField(f protoreflect.FieldDescriptor, list protoreflect.List) *suilv1.Value {
	items := make([]protoreflect.Value, list.Len())
	for i := range items {
		items[i] = list.Get(i)
	}
	if f.Message() != (*suilv1.Entry)(nil).ProtoReflect().Descriptor() {
		return List(items, func(v protoreflect.Value) *suilv1.Value { return single(f, v) })
	}
	entries := make([]*suilv1.Entry, len(items))
	for i, item := range items {
		entries[i] = item.Message().Interface().(*suilv1.Entry)
	}
	return Map(entries...)
}

func single(f protoreflect.FieldDescriptor, v protoreflect.Value) *suilv1.Value {
	switch x := v.Interface().(type) {
	case protoreflect.Message:
		return Message(x.Interface())
	case protoreflect.EnumNumber:
		if x == 0 {
			return &suilv1.Value{}
		}
		return String(word(f.Enum(), x))
	case bool:
		return Bool(x)
	case int32, int64:
		return Int(v.Int())
	case uint32, uint64:
		return Int(int64(v.Uint()))
	case float32, float64:
		return float(v.Float())
	case []byte:
		return Bytes(x)
	}
	return String(v.String())
}
