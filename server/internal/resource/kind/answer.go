package kind

import (
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Answer is a value as debconf keeps it. It may also be written as an integer, a boolean or a list.
type Answer string

func decodeAnswer(v *suilv1.Value) (string, error) {
	switch v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return strconv.FormatBool(v.GetBoolValue()), nil
	case *suilv1.Value_ListValue:
		items, err := decodeStrings(v)
		for i, item := range items {
			items[i] = strings.ReplaceAll(item, ",", `\,`)
		}
		return strings.Join(items, ", "), err
	}
	return decodeWord(v)
}
