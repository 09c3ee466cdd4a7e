package view

import (
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// FleetEvents is the table of the fleet's events.
func FleetEvents() Table[*suilv1.FleetEvent] {
	return Table[*suilv1.FleetEvent]{
		{Name: "id", Exact: (*suilv1.FleetEvent).GetId},
		timeColumn("time", (*suilv1.FleetEvent).GetTime),
		textColumn("type", (*suilv1.FleetEvent).GetType),
		textColumn("node", (*suilv1.FleetEvent).GetNode),
		idColumn("run", eventRun, phrase.ShortRun),
		textColumn("message", (*suilv1.FleetEvent).GetMessage),
		csvOnly("resources", func(e *suilv1.FleetEvent) string { return strings.Join(resources(e.GetResources()), ",") }),
	}
}

// eventRun returns the id of the event's run, for `runs show`. An imported row has none.
func eventRun(event *suilv1.FleetEvent) string {
	if event.GetRow().GetTool() != suilv1.Tool_TOOL_SUIL {
		return event.GetRun().GetId()
	}
	run, _, _ := strings.Cut(event.GetRow().GetReportRef(), "/")
	return run
}
