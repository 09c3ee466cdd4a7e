package api

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// jsonCodec replaces Connect's own, which ignores unknown fields. A request that
// says "target" for "targets" would then apply to every node.
type jsonCodec struct{ name string }

func (c jsonCodec) Name() string { return c.name }

func (jsonCodec) Marshal(message any) ([]byte, error) {
	return protojson.Marshal(message.(proto.Message))
}

// Unmarshal takes no text for an empty request, and skips a byte order mark.
func (jsonCodec) Unmarshal(text []byte, message any) error {
	if text = bytes.TrimPrefix(text, []byte("\uFEFF")); len(text) == 0 {
		return nil
	}
	return protojson.Unmarshal(text, message.(proto.Message))
}
