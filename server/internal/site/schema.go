package site

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"suil.dev/suil/server/internal/site/yamltree"
)

//go:embed schema.json
var reservedSchema string

// Schema returns a JSON Schema of data files for editors: that of the reserved
// keys, with each module's own under its name.
func Schema(modules map[string]json.RawMessage) ([]byte, error) {
	var document, properties map[string]json.RawMessage
	err := json.Unmarshal([]byte(reservedSchema), &document)
	if err := errors.Join(err, json.Unmarshal(document["properties"], &properties)); err != nil {
		return nil, fmt.Errorf("reading the built-in schema: %w", err)
	}
	for name, schema := range modules {
		if _, taken := properties[name]; !taken {
			properties[name] = schema
		}
	}
	if document["properties"], err = json.Marshal(properties); err != nil {
		return nil, fmt.Errorf("adding the modules' schemas: %w", err)
	}
	return json.MarshalIndent(document, "", "  ")
}

// readReservedSchema returns a map of each reserved key to its schema.
func readReservedSchema() (*yamltree.Value, error) {
	schema, err := yamltree.Parse("schema.json", []byte(reservedSchema))
	return schema.Get("properties"), err
}
