package plain

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// JSON returns v as an indented document that ends in a newline.
func JSON(v *suilv1.Value) []byte {
	e := encoder{newline: "\n", step: "  ", colon: ": ", comma: ","}
	return append(e.value(nil, v), '\n')
}

// JSONLine returns v as one line that ends in a newline.
func JSONLine(v *suilv1.Value) []byte {
	return append(encoder{colon: ":", comma: ","}.value(nil, v), '\n')
}

// Inline returns v as JSON to be read within a line of text.
func Inline(v *suilv1.Value) string {
	return string(encoder{colon: ": ", comma: ", "}.value(nil, v))
}

// SafeJSON returns a document that was encoded elsewhere, with the same meaning
// but nothing in it that a terminal acts on.
func SafeJSON(document string) []byte {
	var b []byte
	for _, r := range strings.TrimSpace(document) {
		if r != '\n' && styled.Unsafe(r) {
			b = fmt.Appendf(b, `\u%04x`, r)
		} else {
			b = append(b, string(r)...)
		}
	}
	return append(b, '\n')
}

// encoder exists because encoding/json neither keeps the order of keys nor
// escapes everything that a terminal acts on.
type encoder struct {
	newline      string // with the current indentation
	step         string
	colon, comma string
}

func (e encoder) value(b []byte, v *suilv1.Value) []byte {
	switch kind := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return strconv.AppendBool(b, kind.BoolValue)
	case *suilv1.Value_IntValue:
		return strconv.AppendInt(b, kind.IntValue, 10)
	case *suilv1.Value_FloatValue:
		if f := kind.FloatValue; math.IsNaN(f) || math.IsInf(f, 0) {
			return quote(b, fmt.Sprint(f))
		}
		return strconv.AppendFloat(b, kind.FloatValue, 'f', -1, 64)
	case *suilv1.Value_StringValue:
		return quote(b, kind.StringValue)
	case *suilv1.Value_SecretDigest:
		return quote(b, kind.SecretDigest)
	case *suilv1.Value_BytesValue:
		return e.value(b, Map(Entry("base64", String(base64.StdEncoding.EncodeToString(kind.BytesValue)))))
	case *suilv1.Value_ListValue:
		return enclose(e, b, "[]", kind.ListValue.GetItems(), encoder.value)
	case *suilv1.Value_MapValue:
		return enclose(e, b, "{}", kind.MapValue.GetEntries(), encoder.entry)
	}
	return append(b, "null"...)
}

func (e encoder) entry(b []byte, entry *suilv1.Entry) []byte {
	return e.value(append(quote(b, entry.GetKey()), e.colon...), entry.GetValue())
}

func enclose[T any](e encoder, b []byte, brackets string, items []T, write func(encoder, []byte, T) []byte) []byte {
	if len(items) == 0 {
		return append(b, brackets...)
	}
	inner := e
	inner.newline += e.step
	b = append(b, brackets[0])
	for i, item := range items {
		if i > 0 {
			b = append(b, e.comma...)
		}
		b = write(inner, append(b, inner.newline...), item)
	}
	return append(append(b, e.newline...), brackets[1])
}

func quote(b []byte, s string) []byte {
	const special, letters = "\"\\\n\r\t", `"\nrt`
	b = append(b, '"')
	for _, r := range s {
		switch i := strings.IndexRune(special, r); {
		case i >= 0:
			b = append(b, '\\', letters[i])
		case styled.Unsafe(r):
			b = fmt.Appendf(b, `\u%04x`, r)
		default:
			b = append(b, string(r)...)
		}
	}
	return append(b, '"')
}
