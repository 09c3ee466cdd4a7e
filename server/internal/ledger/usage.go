package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Period returns the calendar month, in UTC, that a time lies in.
func Period(at time.Time) (start, end time.Time) {
	year, month, _ := at.UTC().Date()
	start = time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return start, start.AddDate(0, 1, 0)
}

func noteUsage(tx store.UsageTx, row *suilv1.ConvergenceRun) error {
	start, end := Period(row.GetFinishedAt().AsTime())
	usage, err := store.Optional(tx.Usage(start, row.GetNode()))
	if err != nil || slices.Contains(usage.GetTools(), row.GetTool()) {
		return err
	}
	if usage == nil {
		usage = &storev1.Usage{PeriodStart: timestamppb.New(start), PeriodEnd: timestamppb.New(end), Node: row.GetNode()}
	}
	usage.Tools = append(usage.Tools, row.GetTool())
	return tx.PutUsage(usage)
}

// Meter writes the usage events that closed periods lack. What is owed is stored
// with each row, so none is lost while no server runs, and none is written twice
// however many do.
func Meter(ctx context.Context, s store.Store, now time.Time) error {
	const batch = 500
	present, _ := Period(now)
	for {
		owed, err := store.Get(ctx, s, func(r store.Reader) ([]*storev1.Usage, error) { return r.UnmeteredUsage(present, 1) })
		if err != nil || len(owed) == 0 {
			return err
		}
		err = s.Update(ctx, func(tx store.Tx) error {
			owed, err := tx.UnmeteredUsage(present, batch)
			for _, usage := range owed {
				usage.EventId = ledgerrow.NewID()
				if err := tx.PutUsage(usage); err != nil {
					return err
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

// Usage counts the machines that had a run in the period around a time.
func Usage(r store.UsageReader, at time.Time) (*suilv1.GetUsageResponse, error) {
	start, end := Period(at)
	machines, err := r.PeriodUsage(start)
	if err != nil {
		return nil, err
	}
	events, err := r.UsageEvents(start)
	usage := &suilv1.GetUsageResponse{
		PeriodStart: timestamppb.New(start), PeriodEnd: timestamppb.New(end), Machines: int32(len(machines)), UsageEvents: int32(events),
	}
	byTool := map[suilv1.Tool]int32{}
	for _, machine := range machines {
		for _, tool := range machine.GetTools() {
			byTool[tool]++
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(byTool)) {
		usage.Tools = append(usage.Tools, &suilv1.ToolUsage{Tool: tool, Machines: byTool[tool]})
	}
	return usage, err
}
