package client

import (
	"context"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestGroupsAreNotSentToAServerThatWouldIgnoreThem(t *testing.T) {
	byGroup := &suilv1.StartRunRequest{Targets: &suilv1.Selector{Groups: []string{"eu"}}}
	for name, c := range map[string]struct {
		request       any
		ignores, sent bool
	}{
		"a run":              {byGroup, true, false},
		"a task":             {&suilv1.StartTaskRequest{Run: byGroup}, true, false},
		"no groups":          {&suilv1.StartRunRequest{}, true, true},
		"a server with them": {byGroup, false, true},
	} {
		sent := false
		server := func(_ context.Context, _ string, _, reply any, _ *grpc.ClientConn, _ ...grpc.CallOption) error {
			switch list, isList := reply.(*suilv1.ListNodesResponse); {
			case !isList:
				sent = true
			case c.ignores:
				list.Nodes = []*suilv1.Node{{Name: "web1"}}
			default:
				return status.Error(codes.NotFound, "no node matches")
			}
			return nil
		}
		if err := requireGroups(t.Context(), "Start", c.request, nil, nil, server); sent != c.sent || (err == nil) != c.sent {
			t.Errorf("%s: sent is %t, with the error %v", name, sent, err)
		}
	}
}
