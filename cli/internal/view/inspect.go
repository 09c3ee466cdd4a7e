package view

import (
	"fmt"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Inspection returns what was found as YAML: one node's file alone, or else one document for the
// shared role and one for each node that answered. The server has made the text safe for a terminal.
func Inspection(shared *suilv1.Inspection, answers []*suilv1.InspectNodesResponse) []byte {
	if len(answers) == 1 {
		return []byte(answers[0].GetFound().GetYaml())
	}
	answers = slices.DeleteFunc(slices.Clone(answers), func(a *suilv1.InspectNodesResponse) bool { return a.GetFound() == nil })
	var text []byte
	if shared != nil {
		text = fmt.Appendf(text, "# Shared by %s. Save it as data/roles/ROLE.yaml, and give each node \"role: ROLE\".\n%s",
			phrase.Count(len(answers), "node"), shared.GetYaml())
	}
	for _, answer := range answers {
		if len(text) > 0 {
			text = append(text, "---\n"...)
		}
		text = fmt.Appendf(text, "# data/nodes/%s.yaml\n%s", answer.GetNode(), answer.GetFound().GetYaml())
	}
	return text
}
