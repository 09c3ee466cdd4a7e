package api

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestAPanicEndsOnlyItsCallAndKeepsItsValue(t *testing.T) {
	var log strings.Builder
	g := gate{identify: AsUser("pat"), log: slog.New(slog.NewTextHandler(&log, nil))}
	err := g.pass(t.Context(), suilv1.RunService_StartRun_FullMethodName, func(context.Context) error { panic("hunter2") })
	if status.Code(err) != codes.Internal || !strings.Contains(log.String(), "gate_test.go") || strings.Contains(err.Error()+log.String(), "hunter2") {
		t.Errorf("the caller got %v, and the log %s", err, &log)
	}
}
