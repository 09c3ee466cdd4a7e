package api

import (
	"errors"
	"io"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// RenderFile may trust show_sensitive, since the gate lets only an admin set it.
func (s services) RenderFile(req *suilv1.RenderFileRequest, stream grpc.ServerStreamingServer[suilv1.RenderFileResponse]) error {
	ctx := stream.Context()
	compiler, target, err := s.target(ctx, req)
	if err != nil {
		return err
	}
	rendering, err := compiler.Render(ctx, target, req.GetPath(), req.GetShowSensitive())
	if err != nil {
		return err
	}
	content, err := rendering.Open()
	if err != nil {
		return err
	}
	if err = stream.Send(&suilv1.RenderFileResponse{Masked: rendering.Masked, Problems: rendering.Warnings}); err == nil {
		err = sendContent(content, stream)
	}
	return errors.Join(err, content.Close())
}

func sendContent(content io.Reader, stream grpc.ServerStreamingServer[suilv1.RenderFileResponse]) error {
	for {
		piece, err := io.ReadAll(io.LimitReader(content, pieceSize))
		if err != nil || len(piece) == 0 {
			return err
		}
		if err := stream.Send(&suilv1.RenderFileResponse{Content: piece}); err != nil {
			return err
		}
	}
}
