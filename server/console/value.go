package console

import (
	"fmt"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// valueText returns a value much as a data file would have it.
func valueText(v *suilv1.Value) string {
	if text := v.GetStringValue(); text != "" {
		return text
	}
	return literal(v)
}

func literal(v *suilv1.Value) string {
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
	case *suilv1.Value_BytesValue:
		return fmt.Sprintf("(%d bytes)", len(v.BytesValue))
	case *suilv1.Value_SecretDigest:
		return "(not shown)"
	case *suilv1.Value_ListValue:
		for _, item := range v.ListValue.GetItems() {
			parts = append(parts, literal(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *suilv1.Value_MapValue:
		for _, e := range v.MapValue.GetEntries() {
			parts = append(parts, e.GetKey()+": "+literal(e.GetValue()))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}
