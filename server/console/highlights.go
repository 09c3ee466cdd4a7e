package console

import (
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// A concern is a sort of change that whoever reviews a plan must not miss.
type concern struct {
	// key is its word in a URL, and mark the badge of such a change, if its state does not tell.
	key, title, mark string
	tone             tone
	applies          func(*suilv1.ResourceResult) bool
}

func concerns() []concern {
	return []concern{
		{"removals", "Removals", "", toneFailed + " sign-remove", removes},
		{"takeovers", "Takeovers", "takeover", toneWarn, func(r *suilv1.ResourceResult) bool { return len(r.GetTakeovers()) > 0 }},
		{"restarts", "Restarts", "restart", toneWarn + " sign-restart", restarts},
		{"hooks", "Hooks", "", toneMuted, isHook},
	}
}

func isHook(r *suilv1.ResourceResult) bool { return r.GetId().GetKind() == "hook" }

func removes(r *suilv1.ResourceResult) bool {
	return r.GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_NO_LONGER_MANAGED ||
		slices.ContainsFunc(r.GetChanges(), func(c *suilv1.Change) bool { return c.GetAfter() == "absent" || c.GetAfter() == "purged" })
}

// restarts also holds for a reload, a reboot, and a command that a change sets off.
func restarts(r *suilv1.ResourceResult) bool {
	return r.GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_REFRESH || r.GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH ||
		r.GetId().GetKind() == "reboot" && r.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED ||
		slices.ContainsFunc(r.GetChanges(), func(c *suilv1.Change) bool { return c.GetAttribute() == "refresh" })
}

// A highlight lists the resources of one concern.
type highlight struct {
	Title, URL string
	Tone       tone
	Resources  []highlighted
	More       int
}

type highlighted struct {
	Name, URL string
	Nodes     int
}

// highlights returns the concerns that a plan has.
func highlights(plan *suilv1.Run, all []sharedFinding) (found []highlight) {
	const maxResources, longestName = 5, 200
	for _, c := range concerns() {
		var names []string
		nodes := map[string]int{}
		for _, f := range all {
			if f.Value.result != nil && c.applies(f.Value.result) {
				name := f.Value.subject()
				if nodes[name] == 0 {
					names = append(names, name)
				}
				nodes[name] += len(f.nodes)
			}
		}
		if len(names) == 0 {
			continue
		}
		h := highlight{Title: c.title, URL: link(planURL(plan.GetId()), "only", c.key) + toView, Tone: c.tone, More: max(0, len(names)-maxResources)}
		for _, name := range names[:len(names)-h.More] {
			shown := highlighted{Name: phrase.Clip(name, longestName), URL: h.URL, Nodes: nodes[name]}
			if shown.Name == name {
				shown.URL = link(planURL(plan.GetId()), "resource", name) + toView
			}
			h.Resources = append(h.Resources, shown)
		}
		found = append(found, h)
	}
	return found
}

// nodesToChange names the nodes on which a plan has found anything that its apply may change.
func nodesToChange(t *timeline, all []sharedFinding) []string {
	names := t.namesIn(nodeChanged)
	for _, f := range all {
		if phrase.Changed(f.Value.result) {
			names = append(names, f.nodes...) // A node may have failed in the plan, and change all the same.
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
