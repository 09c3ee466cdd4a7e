package api

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"suil.dev/suil/internal/fault"
)

// checkKnown refuses a request with a field that this build lacks, at any depth. A newer
// client may have set it to narrow the request, so to ignore it could do more than was asked.
func checkKnown(req proto.Message) error {
	return protorange.Range(req.ProtoReflect(), func(at protopath.Values) error {
		if last := len(at.Path) - 1; at.Path[last].Kind() == protopath.UnknownAccessStep {
			return fault.Invalid.Errorf("this server does not know a field of %.200s", at.Path[:last]).Hint("upgrade suild to the client's version")
		}
		return nil
	})
}
