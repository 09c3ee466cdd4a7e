package view

import (
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// stages lists the stages that a plan's nodes are in. It is empty if none selects any, or there is only one node.
func stages(run *suilv1.Run) []styled.Line {
	all := phrase.Stages(run)
	if !isPlan(run) || len(all) == 0 {
		return nil
	}
	lines := []styled.Line{styled.Plain.Text("An apply would go in stages:")}
	for i, stage := range all {
		lines = append(lines, styled.Join(styled.Faint.Textf("  stage %d (%s): ", i+1, phrase.Count(stage.Size, "node")), styled.Plain.Text(stage.Name)))
	}
	return append(lines, nil)
}
