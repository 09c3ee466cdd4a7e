package client

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// requireGroups is an interceptor that refuses to send targets with groups to a server that
// does not know of them. It would ignore the groups, and so act on every node.
func requireGroups(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if len(targetsOf(req).GetGroups()) > 0 {
		nobody := &suilv1.ListNodesRequest{Targets: &suilv1.Selector{Groups: []string{"-"}}, PageSize: 1} // No group can have that name.
		var found suilv1.ListNodesResponse
		switch err := invoke(ctx, suilv1.NodeService_ListNodes_FullMethodName, nobody, &found, conn); {
		case len(found.GetNodes()) > 0:
			return fault.Precondition.Errorf("the server cannot select nodes by group").Hint("upgrade suild")
		case status.Code(err) == codes.Unavailable:
			return err
		}
	}
	return invoke(ctx, method, req, reply, conn, options...)
}

func targetsOf(req any) *suilv1.Selector {
	switch req := req.(type) {
	case interface{ GetTargets() *suilv1.Selector }:
		return req.GetTargets()
	case interface {
		GetRun() *suilv1.StartRunRequest
	}:
		return req.GetRun().GetTargets()
	}
	return nil
}
