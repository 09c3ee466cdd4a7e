package site

import (
	_ "embed"

	"suil.dev/suil/server/internal/site/yamltree"
)

//go:embed schema.json
var reservedSchema string

// ReservedSchema returns a JSON Schema of the keys of a data file that are not modules'.
func (s *Site) ReservedSchema() (*yamltree.Value, error) {
	schema, err := yamltree.Parse("schema.json", []byte(reservedSchema))
	if err != nil || s.hasGroups() {
		return schema, err
	}
	properties := yamltree.Entry{Key: "properties", Value: without(schema.Get("properties"), keyGroups)}
	return yamltree.NewMap(schema.Pos, append(without(schema, "properties").Entries, properties)), nil
}

// readReservedSchema returns a map of each reserved key to its schema.
func (s *Site) readReservedSchema() (*yamltree.Value, error) {
	schema, err := s.ReservedSchema()
	return schema.Get("properties"), err
}
