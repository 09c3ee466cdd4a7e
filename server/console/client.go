package console

import (
	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// client is the API. A call has the rights of the user whose request's context it is given.
type client struct {
	Audit       suilv1.AuditServiceClient
	Actions     suilv1.ActionServiceClient
	Compliance  suilv1.ComplianceServiceClient
	FleetEvents suilv1.FleetEventServiceClient
	History     suilv1.HistoryServiceClient
	Ledger      suilv1.LedgerServiceClient
	Nodes       suilv1.NodeServiceClient
	Policy      suilv1.PolicyServiceClient
	Revisions   suilv1.RevisionServiceClient
	Runs        suilv1.RunServiceClient
	Schedule    suilv1.ScheduleServiceClient
	Site        suilv1.SiteServiceClient
	Tokens      suilv1.TokenServiceClient
}

func newClient(conn grpc.ClientConnInterface) *client {
	return &client{
		Audit:       suilv1.NewAuditServiceClient(conn),
		Actions:     suilv1.NewActionServiceClient(conn),
		Compliance:  suilv1.NewComplianceServiceClient(conn),
		FleetEvents: suilv1.NewFleetEventServiceClient(conn),
		History:     suilv1.NewHistoryServiceClient(conn),
		Ledger:      suilv1.NewLedgerServiceClient(conn),
		Nodes:       suilv1.NewNodeServiceClient(conn),
		Policy:      suilv1.NewPolicyServiceClient(conn),
		Revisions:   suilv1.NewRevisionServiceClient(conn),
		Runs:        suilv1.NewRunServiceClient(conn),
		Schedule:    suilv1.NewScheduleServiceClient(conn),
		Site:        suilv1.NewSiteServiceClient(conn),
		Tokens:      suilv1.NewTokenServiceClient(conn),
	}
}
