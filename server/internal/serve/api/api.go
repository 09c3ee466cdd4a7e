// Package api serves suil.v1. Its handlers are thin: they page, and turn errors
// into statuses. Every call first passes the table of methods and roles.
package api

import (
	"context"
	"log/slog"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/store"
)

// maxRequestSize has room for a chunk of a file, or the names of 10,000 nodes.
const maxRequestSize = 2 << 20

// State is the store, with ways to read it that need not hold it.
type State interface {
	store.Store
	// Peek is View, but reports false if the store is not there to be read.
	Peek(context.Context, func(store.Reader) error) (bool, error)
	// KnownFacts returns every node's last known facts, by name.
	KnownFacts(context.Context) (map[string]*suilv1.Facts, error)
}

// Backend is what the handlers work with.
type Backend struct {
	State     State
	Library   *revision.Library
	Fleet     *route.Fleet
	Engine    *rollout.Engine
	Scheduler *schedule.Scheduler
	// SpoolDir holds pushed files until they are stored.
	SpoolDir string
	Log      *slog.Logger
}

// NewServer returns a gRPC server with every service of suil.v1.
func NewServer(b *Backend, identify Identifier, options ...grpc.ServerOption) *grpc.Server {
	g := gate{identify: identify, log: b.Log}
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(maxRequestSize),
		grpc.WaitForHandlers(true),
		grpc.UnaryInterceptor(g.unary),
		grpc.StreamInterceptor(g.stream),
	)...)
	suilv1.RegisterAuditServiceServer(server, auditService{Backend: b})
	suilv1.RegisterFleetEventServiceServer(server, fleetEventService{Backend: b})
	suilv1.RegisterHistoryServiceServer(server, historyService{Backend: b})
	suilv1.RegisterImportServiceServer(server, importService{Backend: b})
	suilv1.RegisterLedgerServiceServer(server, ledgerService{Backend: b})
	suilv1.RegisterNodeServiceServer(server, nodeService{Backend: b})
	suilv1.RegisterRevisionServiceServer(server, revisionService{Backend: b})
	suilv1.RegisterRunServiceServer(server, runService{Backend: b})
	suilv1.RegisterScheduleServiceServer(server, scheduleService{Backend: b})
	suilv1.RegisterSiteServiceServer(server, siteService{Backend: b})
	suilv1.RegisterTokenServiceServer(server, tokenService{Backend: b})
	return server
}
