package kind

import (
	"errors"
	"math"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/keyfile"
)

// KeyPath leads to a key through the sections or objects that hold it.
type KeyPath []string

// Datum is a value of any type.
type Datum = keyfile.Value

func decodeKeyPath(v *suilv1.Value) (KeyPath, error) {
	if v.GetListValue() != nil {
		return decodeStrings(v)
	}
	key, err := decodeString(v)
	if err != nil {
		return nil, wrongType(v, "a string or a list of strings")
	}
	return KeyPath{key}, nil
}

func decodeDatum(v *suilv1.Value) (d Datum, err error) {
	var items []*suilv1.Value
	switch of := v.GetKind().(type) {
	case nil:
		return Datum{Kind: keyfile.Null}, nil
	case *suilv1.Value_BoolValue:
		return Datum{Kind: keyfile.Bool, Text: strconv.FormatBool(of.BoolValue)}, nil
	case *suilv1.Value_IntValue:
		return Datum{Kind: keyfile.Number, Text: strconv.FormatInt(of.IntValue, 10)}, nil
	case *suilv1.Value_FloatValue:
		if math.IsNaN(of.FloatValue) || math.IsInf(of.FloatValue, 0) {
			return d, errors.New("must be a finite number")
		}
		text := strconv.FormatFloat(of.FloatValue, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0" // Some readers tell 1.0 from 1.
		}
		return Datum{Kind: keyfile.Number, Text: text}, nil
	case *suilv1.Value_ListValue:
		d.Kind, items = keyfile.List, of.ListValue.GetItems()
	case *suilv1.Value_MapValue:
		d.Kind = keyfile.Map
		for _, entry := range of.MapValue.GetEntries() {
			d.Keys, items = append(d.Keys, entry.GetKey()), append(items, entry.GetValue())
		}
	default:
		text, err := decodeString(v)
		return Datum{Kind: keyfile.String, Text: text}, err
	}
	d.Items = make([]Datum, len(items))
	for i, item := range items {
		if d.Items[i], err = decodeDatum(item); err != nil {
			return d, err
		}
	}
	return d, nil
}
