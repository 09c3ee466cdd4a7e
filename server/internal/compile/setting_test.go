package compile_test

import (
	"testing"

	"suil.dev/suil/server/internal/resource/keyfile"
	"suil.dev/suil/server/internal/resource/kind"
)

func TestASettingKeepsNoneAndTheFormOfAFloat(t *testing.T) {
	c := must(oneModule(`setting("s", path = "/f", format = "json", key = "a", value = {"z": 1, "f": 1.0, "n": None})`).compile(t))
	equal(t, *c.Resources[0].Desired.(*kind.Setting).Value, kind.Datum{
		Kind:  keyfile.Map,
		Keys:  []string{"z", "f", "n"},
		Items: []kind.Datum{{Kind: keyfile.Number, Text: "1"}, {Kind: keyfile.Number, Text: "1.0"}, {Kind: keyfile.Null}},
	})
}
