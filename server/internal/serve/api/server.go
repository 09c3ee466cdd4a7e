package api

import (
	"google.golang.org/grpc"

	"suil.dev/suil/server/internal/ledger/importer"
)

// API is every service of suil.v1, behind one gate.
type API struct {
	services services
	gate     *gate
}

// New returns the API of a backend, for the callers that identify accepts.
func New(b *Backend, identify Identifier) *API {
	s := services{Backend: b, imports: importer.NewMemory()}
	return &API{services: s, gate: &gate{identify: identify, backend: b}}
}

// GRPC returns a gRPC server for the API.
func (a *API) GRPC(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(maxRequestSize),
		grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(a.gate.unary),
		grpc.StreamInterceptor(a.gate.stream),
	)...)
	a.services.register(server)
	return server
}
