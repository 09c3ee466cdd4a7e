package console

import (
	"strings"
	"unicode/utf8"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// These bound a list of findings, in bytes of HTML or near enough.
const (
	findingsSize   = 90_000
	findingSize    = 12_000
	findingMarkup  = 1200
	lineMarkup     = 30
	maxSharedNames = 12
)

// abridge cuts a finding's texts until they fit a list. It returns what is left of their size, and whether it cut any.
func (v *findingView) abridge() (size int, cut bool) {
	const longestName = 500
	room := findingSize
	fit := func(text string, part func(string, int) string) string {
		short := text
		for limit := max(0, room); htmlSize(short) > room && limit > 0; limit /= 2 {
			short = part(text, limit/2)
		}
		if room <= 0 {
			short = ""
		}
		room, cut = room-htmlSize(short), cut || short != text
		return short
	}
	v.Resource = phrase.Clip(v.Resource, longestName)
	v.Message, v.Hint = fit(v.Message, phrase.Clip), fit(v.Hint, phrase.Clip)
	v.Output = fit(v.Output, lastPart)
	var notices []badge
	for _, n := range v.Notices {
		if n.Text = fit(n.Text, phrase.Clip); n.Text != "" {
			notices, room = append(notices, n), room-lineMarkup
		}
	}
	var changes []*suilv1.Change
	for _, c := range v.Changes {
		if room -= 4*lineMarkup + htmlSize(c.GetAttribute()); room <= 0 {
			cut = true
			break
		}
		changes = append(changes, &suilv1.Change{
			Attribute: c.GetAttribute(), Sensitive: c.GetSensitive(),
			Diff: fit(c.GetDiff(), phrase.Clip), Before: fit(c.GetBefore(), phrase.Clip), After: fit(c.GetAfter(), phrase.Clip),
		})
	}
	v.Notices, v.Changes = notices, changes
	return findingMarkup + findingSize - room + htmlSize(v.Resource), cut
}

// htmlSize estimates how large text is once it is escaped, with markup around each line.
func htmlSize(text string) (size int) {
	const escaped = 6
	for _, r := range text {
		switch {
		case r == '\n':
			size += lineMarkup
		case strings.ContainsRune(`<>&'"+`, r) || hidden(r):
			size += escaped
		default:
			size += utf8.RuneLen(r)
		}
	}
	return size
}

// lastPart is [phrase.Clip] for the end of text.
func lastPart(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
}

// A findingGroup is some findings under the nodes that share them.
type findingGroup struct {
	ID, Run string
	Size    int
	Names   []string
	// All lists the nodes, if Names has only some.
	All      string
	Odd      bool
	Findings []findingView
}

// findingList is a page of findings, for the template "findings".
type findingList struct {
	Groups []findingGroup
	// More is how many findings follow this page.
	More  int
	Pager pager
}

// listFindings returns as many findings as fit in size bytes, from the one with that index.
func (r *request) listFindings(run *suilv1.Run, all []sharedFinding, from, size int) (list findingList) {
	next := min(from, len(all))
	for ; next < len(all) && size > 0; next++ {
		f := all[next]
		if next == from || f.section != all[next-1].section {
			group := findingGroup{ID: "group-" + f.ID, Run: run.GetId(), Size: len(f.nodes), Names: f.nodes[:min(len(f.nodes), maxSharedNames)]}
			if len(f.nodes) > maxSharedNames {
				group.All = link(r.URL.EscapedPath(), "view", viewNodes, "finding", f.ID)
			}
			list.Groups, size = append(list.Groups, group), size-len(group.Names)*findingMarkup/8
		}
		v := f.Value.view(f.ID)
		taken, cut := v.abridge()
		if size -= taken; cut {
			v.Whole = link(reportURL(run.GetId(), f.nodes[0]), "resource", f.Value.subject())
			if f.Value.result == nil {
				v.Whole = reportURL(run.GetId(), f.nodes[0])
			}
		}
		if f.Varies {
			v.AsOn = f.nodes[0]
		}
		group := &list.Groups[len(list.Groups)-1]
		if f.odd != "" {
			group.Odd, v.Marks = true, append(v.Marks, badge{toneWarn, f.odd})
		}
		group.Findings = append(group.Findings, v)
	}
	list.More, list.Pager = len(all)-next, r.pagerAt(next, len(all))
	return list
}
