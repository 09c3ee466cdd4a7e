// Package client calls the Suil API, on a suild or on the server embedded in
// this process, and hides its pages, streams and dropped connections.
package client

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"suil.dev/suil/cli/internal/settings"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
)

// Client is a connection to a server.
type Client struct {
	io.Closer

	// Server is the address of the suild. It is empty for the embedded server.
	Server string
	// Conn is for the web console, which has clients of its own.
	Conn grpc.ClientConnInterface

	Site        suilv1.SiteServiceClient
	Nodes       suilv1.NodeServiceClient
	Runs        suilv1.RunServiceClient
	Actions     suilv1.ActionServiceClient
	History     suilv1.HistoryServiceClient
	Ledger      suilv1.LedgerServiceClient
	Imports     suilv1.ImportServiceClient
	Revisions   suilv1.RevisionServiceClient
	FleetEvents suilv1.FleetEventServiceClient
	Schedule    suilv1.ScheduleServiceClient
	Tokens      suilv1.TokenServiceClient
	Audit       suilv1.AuditServiceClient
	Policy      suilv1.PolicyServiceClient
	Inspect     suilv1.InspectServiceClient
	Machines    suilv1.MachineServiceClient
	Compliance  suilv1.ComplianceServiceClient
}

type connection interface {
	grpc.ClientConnInterface
	io.Closer
}

func newClient(conn connection, address string) *Client {
	return &Client{
		Closer:      conn,
		Server:      address,
		Conn:        conn,
		Site:        suilv1.NewSiteServiceClient(conn),
		Nodes:       suilv1.NewNodeServiceClient(conn),
		Runs:        suilv1.NewRunServiceClient(conn),
		Actions:     suilv1.NewActionServiceClient(conn),
		History:     suilv1.NewHistoryServiceClient(conn),
		Ledger:      suilv1.NewLedgerServiceClient(conn),
		Imports:     suilv1.NewImportServiceClient(conn),
		Revisions:   suilv1.NewRevisionServiceClient(conn),
		FleetEvents: suilv1.NewFleetEventServiceClient(conn),
		Schedule:    suilv1.NewScheduleServiceClient(conn),
		Tokens:      suilv1.NewTokenServiceClient(conn),
		Audit:       suilv1.NewAuditServiceClient(conn),
		Policy:      suilv1.NewPolicyServiceClient(conn),
		Inspect:     suilv1.NewInspectServiceClient(conn),
		Machines:    suilv1.NewMachineServiceClient(conn),
		Compliance:  suilv1.NewComplianceServiceClient(conn),
	}
}

// Embed starts a server in this process. Closing the client stops it.
func Embed(options server.Options) (*Client, error) {
	embedded, err := server.Embed(options)
	if err != nil {
		return nil, err
	}
	return newClient(embedded, ""), nil
}

// Dial returns a client of a suild. It connects on the first call.
func Dial(login *settings.Login) (*Client, error) {
	if strings.ContainsFunc(login.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fault.Errorf("the token contains a space or another invalid character").Hint("copy it again, as one word")
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if login.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(login.CA)) {
			return nil, fault.Errorf("the CA file holds no certificate").Hint("use ca.pem from the server's state folder")
		}
	}
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = retryDelay, 5*time.Second
	conn, err := grpc.NewClient("passthrough:///"+login.Server,
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithPerRPCCredentials(bearer(login.Token)),
		grpc.WithChainUnaryInterceptor(requireGroups),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(server.MaxResponseSize)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 10 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: 15 * time.Second}),
	)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", login.Server, err)
	}
	return newClient(conn, login.Server), nil
}

// bearer sends a token with every call.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return true }
