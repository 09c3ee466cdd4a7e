package ledgerrow_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

type row = suilv1.ConvergenceRun

func finishedRow() *row {
	return &row{
		Id: ledgerrow.NewID(), AccountId: uuid.NewString(), ResourceId: uuid.NewString(),
		Tool: suilv1.Tool_TOOL_PUPPET, Trigger: suilv1.Trigger_TRIGGER_BOOT, TriggeredBy: "pipeline:17", ConfigRevision: "r",
		StartedAt: &timestamppb.Timestamp{Seconds: 10}, FinishedAt: &timestamppb.Timestamp{Seconds: 10},
		Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED, ResourcesChanged: new(int32(2)),
	}
}

func TestRowThatBreaksARuleIsRefusedByName(t *testing.T) {
	if err := ledgerrow.Validate(finishedRow()); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*row){
		"UUIDv7":            func(r *row) { r.Id = uuid.NewString() },
		"account_id":        func(r *row) { r.AccountId = "acme" },
		"resource_id":       func(r *row) { r.ResourceId = "" },
		"tool":              func(r *row) { r.Tool = 99 },
		"trigger":           func(r *row) { r.Trigger = 0 },
		"actor":             func(r *row) { r.TriggeredBy = "alice" },
		"config_revision":   func(r *row) { r.ConfigRevision = "" },
		"started_at":        func(r *row) { r.StartedAt = nil },
		"before it starts":  func(r *row) { r.FinishedAt.Seconds-- },
		"together":          func(r *row) { r.FinishedAt = nil },
		"never \"changed\"": func(r *row) { r.Noop = true },
		"only a dry run":    func(r *row) { r.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP },
		"only a failed":     func(r *row) { r.Failure = &suilv1.Failure{} },
		"negative":          func(r *row) { r.ResourcesFailed = new(int32(-1)) },
		"the total of 2":    func(r *row) { r.ResourcesTotal, r.ResourcesFailed = new(int32(2)), new(int32(1)) },
	} {
		r := finishedRow()
		spoil(r)
		if err := ledgerrow.Validate(r); !errors.Is(err, ledgerrow.ErrInvalid) || !strings.Contains(fault.Text(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnreachableNodeHasUnknownCountsEvenIfTheClockWentBack(t *testing.T) {
	r := finishedRow()
	r.ResourcesChanged = nil
	ledgerrow.Finish(r, &suilv1.Report{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED, Failure: &suilv1.Failure{}}, time.Unix(5, 0))
	if err := ledgerrow.Validate(r); err != nil || r.ResourcesTotal != nil || r.GetConfigRevision() != "r" {
		t.Errorf("got %v, %v", r, err)
	}
}
