package site

import (
	_ "embed"

	"suil.dev/suil/server/internal/site/yamltree"
)

//go:embed schema.json
var reservedSchema string

// ReservedSchema returns a JSON Schema of the keys of a data file that are not modules'.
func ReservedSchema() (*yamltree.Value, error) {
	return yamltree.Parse("schema.json", []byte(reservedSchema))
}

// readReservedSchema returns a map of each reserved key to its schema.
func readReservedSchema() (*yamltree.Value, error) {
	schema, err := ReservedSchema()
	return schema.Get("properties"), err
}
