package ledger

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Usage counts the machines that had a run in the period around a time.
func Usage(r store.Reader, at time.Time) (*suilv1.GetUsageResponse, error) {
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
