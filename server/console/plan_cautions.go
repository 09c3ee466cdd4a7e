package console

import (
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// These bound what a question about a plan says of one sort.
const (
	maxCautions    = 10
	longestCaution = 500
)

// cautions says what whoever approves or applies a plan must know of how things stand now.
func (s standing) cautions(plan *suilv1.Run) (all []string) {
	if len(s.OutOfScope) > 0 {
		all = append(all, "Your token does not cover "+strings.Join(s.OutOfScope, " or ")+", so somebody else must decide on this plan.")
	}
	for _, status := range s.Frozen {
		text := status.GetEnvironment().GetName() + " is frozen, " + freezeTimes(status.GetFreeze())
		if reason := status.GetFreeze().GetReason(); reason != "" {
			text += ": " + reason
		}
		all = append(all, sentence("the environment "+text)+" The plan cannot be applied until the freeze ends.")
	}
	if s.Draft {
		all = append(all, "Its revision is a draft: it was pushed without being made current.")
	}
	return append(all, s.pauseCautions(plan)...)
}

func (s standing) pauseCautions(plan *suilv1.Run) (all []string) {
	if len(s.Pauses) == 0 {
		return nil
	}
	text := "An apply now would skip " + phrase.Count(len(s.Pauses), "paused node")
	if plan.GetApproval() != nil {
		text += ", and still use up the approval"
	}
	for _, p := range s.Pauses[:min(len(s.Pauses), maxCautions)] {
		all = append(all, fmt.Sprintf("%s, by %s until %s (%s)", p.GetNode(), p.GetPausedBy(), exactTime(p.GetUntil()), p.GetReason()))
	}
	if more := len(s.Pauses) - len(all); more > 0 {
		all = append(all, fmt.Sprintf("and %d more", more))
	}
	return []string{text + ": " + strings.Join(all, "; ") + "."}
}

// problemCautions returns a plan's warnings. Those with no place in the site are about the apply itself, and come first.
func problemCautions(plan *suilv1.Run) (all []string) {
	problems := slices.Clone(plan.GetProblems())
	slices.SortStableFunc(problems, func(a, b *suilv1.Problem) int {
		return min(len(a.GetPosition().GetFile()), 1) - min(len(b.GetPosition().GetFile()), 1)
	})
	for _, p := range problems[:min(len(problems), maxCautions)] {
		text := sentence(phrase.Clip(p.GetMessage(), longestCaution))
		if where := phrase.Position(p.GetPosition()); where != "" {
			text = where + ": " + text
		}
		if nodes := affected(p); nodes != "" {
			text += " " + nodes
		}
		all = append(all, text)
	}
	if more := len(problems) - len(all); more > 0 {
		all = append(all, "The plan has "+phrase.Count(more, "more warning")+".")
	}
	return all
}

// affected names a problem's nodes in a sentence. It is empty for a problem of the whole site.
func affected(p *suilv1.Problem) string {
	if len(p.GetNodes()) == 0 {
		return ""
	}
	return "It affects " + firstNames(p.GetNodes(), max(int(p.GetNodeCount()), len(p.GetNodes()))) + "."
}

// firstNames lists the first few names of so many.
func firstNames(names []string, total int) string {
	return phrase.Some(names[:min(len(names), maxCautions)], total)
}

// settingCautions says how a plan changes its nodes' own settings, and counts those nodes.
func settingCautions(changes []sharedFinding) (all []string, nodes int) {
	changed, total := map[string]bool{}, 0
	for _, f := range changes {
		c := f.Value.setting
		if c == nil {
			continue
		}
		for _, node := range f.nodes {
			changed[node] = true
		}
		if total++; total > maxCautions {
			continue
		}
		text := "It changes " + c.GetAttribute() + " of " + firstNames(f.nodes, len(f.nodes))
		if c.GetBefore()+c.GetAfter() != "" && !c.GetSensitive() {
			text += ": " + settingValue(c.GetBefore()) + " → " + settingValue(c.GetAfter())
		}
		all = append(all, text+".")
	}
	if total > maxCautions {
		all = append(all, "The plan's page has "+phrase.Count(total-maxCautions, "more change")+" to settings.")
	}
	return all, len(changed)
}

func settingValue(text string) string {
	if text == "" {
		return "(none)"
	}
	return phrase.Clip(text, longestCaution)
}
