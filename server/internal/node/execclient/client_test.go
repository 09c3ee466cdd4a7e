package execclient

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// badNode is a connection, and its one stream, on which a node gives the same
// answer for ever. With no answer it stalls, unless it hangs up.
type badNode struct {
	grpc.ClientConnInterface
	grpc.ClientStream

	answer  proto.Message
	hangsUp bool
	done    <-chan struct{}
}

func (n *badNode) NewStream(ctx context.Context, _ *grpc.StreamDesc, _ string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	n.done = ctx.Done()
	return n, nil
}

func (*badNode) SendMsg(any) error { return nil }
func (*badNode) CloseSend() error  { return nil }

func (n *badNode) RecvMsg(m any) error {
	switch {
	case n.hangsUp:
		return io.EOF
	case n.answer == nil:
		<-n.done
		return context.Canceled
	}
	proto.Merge(m.(proto.Message), n.answer)
	return nil
}

type noListener struct{}

func (noListener) Started(int)                   {}
func (noListener) Printed(int, []byte)           {}
func (noListener) Ended(int, *executorv1.Result) {}
func (noListener) Warned(string)                 {}

type badCase struct {
	node badNode
	want string
}

func runBadCases(t *testing.T, cases map[string]badCase, call func(context.Context, *Client) error) {
	t.Helper()
	cases["stalls"] = badCase{want: "took too long"}
	cases["hangs up"] = badCase{badNode{hangsUp: true}, "unanswered"}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if err := call(t.Context(), New(&c.node)); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("error = %v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestObservingABadNodeFails(t *testing.T) {
	chunks := func(size int) badNode {
		return badNode{answer: &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Chunk{Chunk: make([]byte, size)}}}
	}
	answers := func(o *executorv1.Observation) badNode {
		return badNode{answer: &executorv1.CollectResponse{Part: &executorv1.CollectResponse_Observation{Observation: o}}}
	}
	huge := &executorv1.Observation{Kind: &executorv1.Observation_Error{Error: strings.Repeat("x", 3<<20)}}
	probes := make([]*executorv1.Probe, 100)
	for i := range probes {
		probes[i] = &executorv1.Probe{Kind: &executorv1.Probe_Path{Path: &executorv1.PathProbe{ContentLimit: 1000}}}
	}
	runBadCases(t, map[string]badCase{
		"floods with content":      {chunks(100), "not asked for"},
		"floods with nothing":      {chunks(0), "not asked for"},
		"floods with answers":      {answers(huge), "more than 128 MiB"},
		"answers another question": {answers(&executorv1.Observation{Kind: &executorv1.Observation_Glob{}}), "another question"},
		"answers nothing":          {answers(new(executorv1.Observation)), "another question"},
	}, func(ctx context.Context, c *Client) error {
		_, err := c.Observe(ctx, probes)
		return err
	})
}

func TestApplyingToABadNodeFails(t *testing.T) {
	results := func(status executorv1.Status) badNode {
		return badNode{answer: &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: &executorv1.Result{Status: status}}}}
	}
	output := &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Output{Output: make([]byte, 1000)}}
	warning := &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Warning{Warning: "x"}}
	runBadCases(t, map[string]badCase{
		"floods with output":   {badNode{answer: output}, "no operation asked for"},
		"floods with warnings": {badNode{answer: warning}, "no operation asked for"},
		"floods with results":  {results(executorv1.Status_STATUS_DONE), "too many results"},
		"invents a status":     {results(42), "no operation asked for"},
	}, func(ctx context.Context, c *Client) error {
		return c.Apply(ctx, []Operation{{Operation: new(executorv1.Operation)}}, noListener{})
	})
}

func TestTheTextOfResultsIsLimited(t *testing.T) {
	result := &executorv1.Result{Status: executorv1.Status_STATUS_DONE, Notes: []string{strings.Repeat("x", 3<<20)}}
	node := &badNode{answer: &executorv1.ApplyResponse{Part: &executorv1.ApplyResponse_Result{Result: result}}}
	ops := slices.Repeat([]Operation{{Operation: new(executorv1.Operation)}}, 100)
	if err := New(node).Apply(t.Context(), ops, noListener{}); err == nil || !strings.Contains(err.Error(), "more than 128 MiB") {
		t.Errorf("error = %v", err)
	}
}
