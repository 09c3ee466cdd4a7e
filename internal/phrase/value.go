package phrase

import (
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Literal returns a value on one line. The caller spells a map's keys, and
// whatever has no literal: bytes, a secret's digest and null.
func Literal(v *suilv1.Value, key func(string) string, other func(*suilv1.Value) string) string {
	var parts []string
	switch v := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return strconv.FormatBool(v.BoolValue)
	case *suilv1.Value_IntValue:
		return strconv.FormatInt(v.IntValue, 10)
	case *suilv1.Value_FloatValue:
		return strconv.FormatFloat(v.FloatValue, 'g', -1, 64)
	case *suilv1.Value_StringValue:
		return strconv.Quote(v.StringValue)
	case *suilv1.Value_ListValue:
		for _, item := range v.ListValue.GetItems() {
			parts = append(parts, Literal(item, key, other))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *suilv1.Value_MapValue:
		for _, e := range v.MapValue.GetEntries() {
			parts = append(parts, key(e.GetKey())+": "+Literal(e.GetValue(), key, other))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return other(v)
}
