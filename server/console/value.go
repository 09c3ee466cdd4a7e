package console

import (
	"fmt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// valueText returns a value much as a data file would have it.
func valueText(v *suilv1.Value) string {
	if text := v.GetStringValue(); text != "" {
		return text
	}
	return phrase.Literal(v, func(key string) string { return key }, func(v *suilv1.Value) string {
		switch v := v.GetKind().(type) {
		case *suilv1.Value_BytesValue:
			return fmt.Sprintf("(%d bytes)", len(v.BytesValue))
		case *suilv1.Value_SecretDigest:
			return "(not shown)"
		}
		return "null"
	})
}
