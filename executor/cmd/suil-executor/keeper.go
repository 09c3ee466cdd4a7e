package main

import (
	"context"

	"google.golang.org/grpc"

	"suil.dev/suil/executor/internal/child"
)

// keptBy returns the options that put the children of every call in a keeper's care.
func keptBy(keeper *child.Keeper) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			return handle(keeper.Context(ctx), req)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return handle(server, keptStream{stream, keeper})
		}),
	}
}

type keptStream struct {
	grpc.ServerStream
	keeper *child.Keeper
}

func (s keptStream) Context() context.Context { return s.keeper.Context(s.ServerStream.Context()) }
