package console_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/console"
)

// A recording is an API with one run, which is too large or too old to be made for a test.
type recording struct {
	suilv1.UnimplementedTokenServiceServer
	suilv1.UnimplementedHistoryServiceServer
	suilv1.UnimplementedRunServiceServer
	suilv1.UnimplementedScheduleServiceServer
	suilv1.UnimplementedPolicyServiceServer

	run    *suilv1.Run
	nodes  []*suilv1.RunNode
	events []*suilv1.Event
	sent   atomic.Int32
	// applies are the runs that it lists, newest first.
	applies []*suilv1.Run
}

func (*recording) GetCaller(context.Context, *suilv1.GetCallerRequest) (*suilv1.GetCallerResponse, error) {
	return &suilv1.GetCallerResponse{Token: &suilv1.Token{Name: "ann", Actor: "user:ann", Role: operatorRole}}, nil
}

func (*recording) SignIn(context.Context, *suilv1.SignInRequest) (*suilv1.SignInResponse, error) {
	return &suilv1.SignInResponse{Secret: "signed-in", ExpiresAt: timestamppb.New(time.Now().Add(time.Hour))}, nil
}

func (r *recording) GetRun(context.Context, *suilv1.GetRunRequest) (*suilv1.GetRunResponse, error) {
	return &suilv1.GetRunResponse{Run: r.run}, nil
}

func (r *recording) ListRuns(_ context.Context, req *suilv1.ListRunsRequest) (*suilv1.ListRunsResponse, error) {
	start, _ := strconv.Atoi(req.GetPageToken())
	if end := start + int(req.GetPageSize()); end < len(r.applies) {
		return &suilv1.ListRunsResponse{Runs: r.applies[start:end], NextPageToken: strconv.Itoa(end)}, nil
	}
	return &suilv1.ListRunsResponse{Runs: r.applies[start:]}, nil
}

func (*recording) ListPauses(context.Context, *suilv1.ListPausesRequest) (*suilv1.ListPausesResponse, error) {
	return &suilv1.ListPausesResponse{}, nil
}

func (*recording) ListEnvironments(context.Context, *suilv1.ListEnvironmentsRequest) (*suilv1.ListEnvironmentsResponse, error) {
	return &suilv1.ListEnvironmentsResponse{}, nil
}

func (r *recording) ListRunNodes(context.Context, *suilv1.ListRunNodesRequest) (*suilv1.ListRunNodesResponse, error) {
	return &suilv1.ListRunNodesResponse{Nodes: r.nodes}, nil
}

func (r *recording) WatchRun(req *suilv1.WatchRunRequest, stream grpc.ServerStreamingServer[suilv1.WatchRunResponse]) error {
	for _, event := range r.events[req.GetAfterSequence():] {
		r.sent.Add(1)
		if err := stream.Send(&suilv1.WatchRunResponse{Event: event}); err != nil {
			return err
		}
	}
	return nil
}

// record makes a run that goes one node at a time, and in which every node has a change of its own. Every tenth fails.
func record(mode suilv1.RunMode, size int) *recording {
	r := &recording{run: &suilv1.Run{Id: "big", Mode: mode, State: suilv1.RunState_RUN_STATE_FAILED, Counts: &suilv1.NodeCounts{Total: int32(size)}}}
	add := func(node string, e *suilv1.Event) {
		e.Node, e.Sequence = node, int64(len(r.events)+1)
		r.events = append(r.events, e)
	}
	compiled := &suilv1.RunCompiled{}
	add("", &suilv1.Event{Kind: &suilv1.Event_RunCompiled{RunCompiled: compiled}})
	for i := range size {
		name := fmt.Sprintf("web%05d.example.com", i+1)
		compiled.Waves = append(compiled.Waves, &suilv1.Wave{Nodes: []string{name}})
		result := &suilv1.ResourceResult{
			Id: &suilv1.ResourceId{Kind: "file", Name: "/etc/hostname"}, Outcome: suilv1.Outcome_OUTCOME_CHANGED,
			Changes: []*suilv1.Change{{Attribute: "content", Diff: "+" + name + "\n"}},
		}
		row := &suilv1.ConvergenceRun{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED, FinishedAt: timestamppb.Now()}
		switch {
		case i%10 == 9:
			row.Failure = &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY, Message: "it broke with " + rand.Text()}
		case i < 20:
			result.Changes[0].Diff += strings.Repeat("+<&>\n", 20_000)
		}
		node := &suilv1.RunNode{Node: name, Wave: int32(i + 1), State: suilv1.RunNodeState_RUN_NODE_STATE_FINISHED, Row: row}
		r.nodes = append(r.nodes, node)
		add(name, &suilv1.Event{Kind: &suilv1.Event_ResourceFinished{ResourceFinished: &suilv1.ResourceFinished{Result: result}}})
		add(name, &suilv1.Event{Kind: &suilv1.Event_NodeFinished{NodeFinished: &suilv1.NodeFinished{Node: node}}})
	}
	add("", &suilv1.Event{Kind: &suilv1.Event_RunFinished{RunFinished: &suilv1.RunFinished{Run: r.run}}})
	return r
}

// visitor signs in to a console of the recording.
func (r *recording) visitor(t *testing.T) *visitor {
	t.Helper()
	listener, api := must(net.Listen("tcp", "127.0.0.1:0"))(t), grpc.NewServer()
	suilv1.RegisterTokenServiceServer(api, r)
	suilv1.RegisterHistoryServiceServer(api, r)
	suilv1.RegisterRunServiceServer(api, r)
	suilv1.RegisterScheduleServiceServer(api, r)
	suilv1.RegisterPolicyServiceServer(api, r)
	go func() { _ = api.Serve(listener) }()
	t.Cleanup(api.Stop)
	conn := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
	t.Cleanup(func() { conn.Close() })
	web := httptest.NewTLSServer(must(console.New(conn, make([]byte, 32), nil))(t))
	t.Cleanup(web.Close)

	v := newVisitor(t, &suild{URL: web.URL, tls: web.Client().Transport.(*http.Transport).TLSClientConfig})
	v.post("/sign-in", url.Values{"token": {"any"}, "next": {"/runs/big"}}).want(http.StatusOK)
	return v
}

func TestEveryViewOfALargeRunIsSmallAndReadsItsEventsOnce(t *testing.T) {
	t.Parallel()
	for mode, views := range map[suilv1.RunMode][]string{
		applyMode: {"/runs/big", "/runs/big?view=nodes", "/runs/big?view=resources&page=1000", "/runs/big?view=failures"},
		planMode:  {"/plans/big", "/plans/big?page=500", "/plans/big?view=waves", "/plans/big/apply"},
	} {
		r := record(mode, 10_000)
		v := r.visitor(t)
		for _, path := range views {
			if size := len(v.get(path).want(http.StatusOK).html); size > 200_000 {
				t.Errorf("%s has %d bytes", path, size)
			}
		}
		v.get(views[0]).want(http.StatusOK, "1000 failed", "more failures")
		v.get("/runs/big?view=waves").follow("Waves 835–1668").want(http.StatusOK, "web00840.example.com failed").lacks("web00830")
		v.get("/runs/big?view=resources&page=1000").want(http.StatusOK, "too long to show here", "This is not all").follow("Next page").want(http.StatusOK)
		if got := int(r.sent.Load()); got != len(r.events) {
			t.Errorf("the console read %d events of %d", got, len(r.events))
		}
	}
}

func TestAnExpiredRunStillShowsHowItsNodesEnded(t *testing.T) {
	t.Parallel()
	r := record(planMode, 10)
	r.run.Expired, r.events = true, nil
	r.visitor(t).get("/plans/big").want(http.StatusOK, "retention", "1 failed", "it broke with", "The details have expired").lacks("Apply…")
}

func TestAPlanShowsItsApplyHoweverManyHaveFollowed(t *testing.T) {
	t.Parallel()
	r := record(planMode, 1)
	r.applies = append(slices.Repeat([]*suilv1.Run{{Id: "later", Mode: applyMode}}, 1500),
		&suilv1.Run{Id: "its apply", Mode: applyMode, PlanId: "big", State: suilv1.RunState_RUN_STATE_HALTED})
	r.visitor(t).get("/plans/big").want(http.StatusOK, "apply halted")
}
