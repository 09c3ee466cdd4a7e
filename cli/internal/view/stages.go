package view

import (
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// stages lists the stages that a plan's nodes are in. It is empty if none selects any, or there is only one node.
func stages(run *suilv1.Run) []styled.Line {
	rest := run.GetCounts().GetTotal()
	var lines []styled.Line
	add := func(name string, size int32) {
		if size > 0 {
			lines = append(lines, styled.Join(styled.Faint.Textf("  stage %d (%s): ", len(lines)+1, Count(size, "node")), styled.Plain.Text(name)))
		}
	}
	for _, stage := range run.GetRollout().GetStages() {
		add(stage.GetName(), stage.GetSize())
		rest -= stage.GetSize()
	}
	if !isPlan(run) || len(lines) == 0 || run.GetCounts().GetTotal() == 1 {
		return nil
	}
	add("the rest", rest)
	return append([]styled.Line{styled.Plain.Text("An apply would go in stages:")}, append(lines, nil)...)
}
