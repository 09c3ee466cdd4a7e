package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/store"
)

func TestAPanicIsLoggedAndItsValueIsShownNowhere(t *testing.T) {
	var log strings.Builder
	g := gate{identify: AsUser("pat"), backend: &Backend{Log: slog.New(slog.NewTextHandler(&log, nil))}}
	err := g.pass(t.Context(), suilv1.RunService_StartRun_FullMethodName, func(context.Context) error { panic("hunter2") })
	if status.Code(err) != codes.Internal || !strings.Contains(log.String(), "gate_test.go") || strings.Contains(err.Error()+log.String(), "hunter2") {
		t.Errorf("the caller got %v, and the log %s", err, &log)
	}
}

func TestTheOutermostCodeOrProblemDecidesTheStatus(t *testing.T) {
	inSite := problem.Errorf(problem.Pos{File: "a.yaml"}, "%w", fault.TooLarge.Errorf("too large"))
	for err, want := range map[error]codes.Code{
		errors.New("no code"):                                    codes.Internal,
		fault.Invalid.Errorf("a"):                                codes.InvalidArgument,
		fault.Exists.Errorf("a"):                                 codes.AlreadyExists,
		fault.Precondition.Errorf("a"):                           codes.FailedPrecondition,
		fault.Unauthenticated.Errorf("a"):                        codes.Unauthenticated,
		fault.Denied.Errorf("a"):                                 codes.PermissionDenied,
		fault.TooLarge.Errorf("a"):                               codes.ResourceExhausted,
		fmt.Errorf("a %w", store.ErrNotFound):                    codes.NotFound,
		fmt.Errorf("a: %w", context.Canceled):                    codes.Canceled,
		fmt.Errorf("a: %w", inSite):                              codes.FailedPrecondition,
		fault.Invalid.Errorf("%w", inSite):                       codes.InvalidArgument,
		fault.Unavailable.Errorf("%w", context.DeadlineExceeded): codes.Unavailable,
	} {
		if got := statusOf(err).Code(); got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
}

type discardingStream struct{ grpc.ServerStream }

func (discardingStream) SendMsg(any) error { return nil }

func TestAStreamChecksItsTokenAtIntervals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var checks int
		var refusal error
		g := &gate{backend: new(Backend), identify: func(context.Context) (*suilv1.Token, error) { checks++; return nil, refusal }}
		stream := &gatedStream{ServerStream: discardingStream{}, ctx: t.Context(), gate: g}
		for range 100 {
			if err := stream.SendMsg(nil); err != nil || checks != 1 {
				t.Fatalf("after %d checks, SendMsg returned %v", checks, err)
			}
		}
		refusal = errors.New("expired")
		time.Sleep(recheckInterval)
		if err := stream.SendMsg(nil); !errors.Is(err, refusal) {
			t.Errorf("SendMsg returned %v", err)
		}
	})
}
