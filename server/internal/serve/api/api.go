// Package api serves suil.v1, over gRPC and HTTP. Every call goes through gate.go, which
// identifies the caller, checks the rules in roles.go, and turns errors into gRPC statuses.
// The handlers only page through lists, and call the packages that do the work.
package api

import (
	"context"
	"log/slog"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/store"
)

// maxRequestSize has room for a chunk of a file, or the names of 10,000 nodes.
const maxRequestSize = 2 << 20

// pieceSize is the most content that one message of a rendered file or an original carries.
const pieceSize = 1 << 20

// State is the store, with two reads that work while another process has it locked.
type State interface {
	store.Store
	// Peek is like View, but returns false if the store is missing or locked.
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

// services implements every service of suil.v1. Each service has a file for its methods.
type services struct {
	*Backend
	imports *importer.Memory
	suilv1.UnimplementedActionServiceServer
	suilv1.UnimplementedAuditServiceServer
	suilv1.UnimplementedComplianceServiceServer
	suilv1.UnimplementedFleetEventServiceServer
	suilv1.UnimplementedHistoryServiceServer
	suilv1.UnimplementedImportServiceServer
	suilv1.UnimplementedInspectServiceServer
	suilv1.UnimplementedLedgerServiceServer
	suilv1.UnimplementedMachineServiceServer
	suilv1.UnimplementedNodeServiceServer
	suilv1.UnimplementedPolicyServiceServer
	suilv1.UnimplementedRevisionServiceServer
	suilv1.UnimplementedRunServiceServer
	suilv1.UnimplementedScheduleServiceServer
	suilv1.UnimplementedSiteServiceServer
	suilv1.UnimplementedTokenServiceServer
}

// register hands every service to a gRPC server, or to what stands in for one.
func (s services) register(server grpc.ServiceRegistrar) {
	suilv1.RegisterActionServiceServer(server, s)
	suilv1.RegisterAuditServiceServer(server, s)
	suilv1.RegisterComplianceServiceServer(server, s)
	suilv1.RegisterFleetEventServiceServer(server, s)
	suilv1.RegisterHistoryServiceServer(server, s)
	suilv1.RegisterImportServiceServer(server, s)
	suilv1.RegisterInspectServiceServer(server, s)
	suilv1.RegisterLedgerServiceServer(server, s)
	suilv1.RegisterMachineServiceServer(server, s)
	suilv1.RegisterNodeServiceServer(server, s)
	suilv1.RegisterPolicyServiceServer(server, s)
	suilv1.RegisterRevisionServiceServer(server, s)
	suilv1.RegisterRunServiceServer(server, s)
	suilv1.RegisterScheduleServiceServer(server, s)
	suilv1.RegisterSiteServiceServer(server, s)
	suilv1.RegisterTokenServiceServer(server, s)
}
