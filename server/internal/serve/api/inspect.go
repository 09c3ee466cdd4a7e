package api

import (
	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (s services) InspectNodes(req *suilv1.InspectNodesRequest, stream grpc.ServerStreamingServer[suilv1.InspectNodesResponse]) error {
	current, err := s.Library.Open(stream.Context(), "")
	if err != nil {
		return err
	}
	return s.Fleet.Inspect(stream.Context(), current, req, stream.Send)
}
