package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/grouping"
	"suil.dev/suil/internal/phrase"
)

// A finding is one thing that a run says of a node. Exactly one field is set.
type finding struct {
	result   *suilv1.ResourceResult
	failure  *suilv1.Failure
	leftover *suilv1.Leftover
	// setting is a change to the node's own role, groups, labels, deployment or schedule.
	setting *suilv1.Change
	warning string
}

// subject is the resource that a finding is about, or else its text.
func (f finding) subject() string {
	switch {
	case f.result != nil:
		return phrase.Resource(f.result.GetId())
	case f.leftover != nil:
		return phrase.Resource(f.leftover.GetId())
	case f.setting != nil:
		return "the node's " + f.setting.GetAttribute()
	}
	return cmp.Or(f.warning, f.failure.GetMessage())
}

// A sharedFinding is a finding with all the nodes that have it.
type sharedFinding struct {
	grouping.Item[finding]
	nodes []string
	// section is the same for the findings that have the same nodes.
	section int
	// odd says how its nodes stand out from the others, if they do.
	odd string
}

// shared lists a run's findings, those of the most nodes first.
func shared(remarks *grouping.Remarks[finding]) (all []sharedFinding) {
	for i, s := range remarks.Sections() {
		for _, item := range s.Items {
			all = append(all, sharedFinding{Item: item, nodes: s.Nodes, section: i})
		}
	}
	return all
}

// oddFirst marks the findings that set a few nodes apart from many, and moves their sections to the front.
// What differs on every node, such as a file with its name, sets none apart.
func oddFirst(all []sharedFinding) {
	const (
		outnumbered = 2 // times as many nodes have another change to the same resource
		rare        = 4 // times as many nodes are like these in other ways
	)
	commonest, total, peers := map[string]int{}, map[string]int{}, map[string]int{}
	for _, f := range all {
		subject := f.Value.subject()
		commonest[subject], total[subject] = max(commonest[subject], len(f.nodes)), total[subject]+len(f.nodes)
		for _, node := range f.nodes {
			peers[node] = max(peers[node], len(f.nodes))
		}
	}
	oddSections := map[int]int{}
	for i, f := range all {
		switch subject := f.Value.subject(); {
		case commonest[subject] >= outnumbered*len(f.nodes):
			all[i].odd = fmt.Sprintf("differs from %d other nodes", commonest[subject])
		case peers[f.nodes[0]] >= rare*total[subject]:
			all[i].odd = fmt.Sprintf("on only %d of %d similar nodes", total[subject], peers[f.nodes[0]])
		default:
			continue
		}
		oddSections[f.section] = 1
	}
	slices.SortStableFunc(all, func(a, b sharedFinding) int { return oddSections[b.section] - oddSections[a.section] })
}

// byResource puts the findings about one resource together.
func byResource(all []sharedFinding) {
	first := map[string]int{}
	for i, f := range slices.Backward(all) {
		first[f.Value.subject()] = i
	}
	slices.SortStableFunc(all, func(a, b sharedFinding) int { return first[a.Value.subject()] - first[b.Value.subject()] })
}

// A findingView is a finding, for the template "finding".
type findingView struct {
	ID string
	// Resource is empty if the finding is about the whole node.
	Resource string
	State    badge
	Marks    []badge
	Changes  []*suilv1.Change
	// Notices are takeovers and notes.
	Notices                      []badge
	Message, Hint, Output, Where string
	// Whole links to all of it, if some is left out here.
	Whole string
	// AsOn names the node whose text is shown, if the others' differs a little.
	AsOn string
	Open bool
	// WentWrong says that its Changes were only tried.
	WentWrong bool
}

// HasDetails says whether there is more to show than the heading.
func (v findingView) HasDetails() bool {
	return len(v.Changes)+len(v.Notices) > 0 || v.Message+v.Hint+v.Output+v.Where != ""
}

func (f finding) view(id string) findingView {
	v := findingView{ID: "finding-" + id, Open: true}
	switch {
	case f.result != nil:
		v.setResult(f.result)
	case f.failure != nil:
		v.State, v.Message, v.Hint = badge{toneFailed, "failed"}, f.failure.GetMessage(), f.failure.GetHint()
		if f.failure.GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE {
			v.State = badge{toneWarn, "unreachable"}
		} else if reason := words(f.failure.GetReason()); reason != "" && f.failure.GetReason() != suilv1.FailureReason_FAILURE_REASON_APPLY {
			v.State.Text += ": " + reason
		}
	case f.leftover != nil:
		v.Resource, v.State = f.subject(), badge{toneMuted, "no longer managed"}
		v.Message, v.Hint = sentence(phrase.Stays(f.leftover)), f.leftover.GetReason()
	case f.setting != nil:
		v.Resource, v.State, v.Changes = f.subject(), badge{toneChanged, "change"}, []*suilv1.Change{f.setting}
	default:
		v.State, v.Message = badge{toneWarn, "warning"}, sentence(f.warning)
	}
	return v
}

func (v *findingView) setResult(r *suilv1.ResourceResult) {
	v.Resource, v.State, v.Changes, v.Message = phrase.Resource(r.GetId()), resultBadge(r), phrase.Changes(r), r.GetMessage()
	for _, c := range concerns() {
		if c.mark != "" && c.applies(r) {
			v.Marks = append(v.Marks, badge{c.tone, c.mark})
		}
	}
	if cause := r.GetCause(); cause > suilv1.ChangeCause_CHANGE_CAUSE_REFRESH {
		v.Marks = append(v.Marks, badge{toneMuted, words(cause)})
	}
	if r.GetFailsForNow() {
		v.Marks = append(v.Marks, badge{toneWarn, "would fail for now"})
	}
	for _, t := range r.GetTakeovers() {
		notice := badge{toneWarn, "First overwrite of " + cmp.Or(t.GetPath(), r.GetId().GetName()) + ": " + phrase.Keeping(t.GetKeeping()) + "."}
		if t.GetKeeping() == suilv1.Keeping_KEEPING_TOO_LARGE {
			notice.Tone = toneFailed
		}
		v.Notices = append(v.Notices, notice)
	}
	for _, note := range r.GetNotes() {
		v.Notices = append(v.Notices, badge{toneWarn, sentence(note)})
	}
	if v.WentWrong = wentWrong(r); v.WentWrong {
		v.Output, v.Where = screenText(r.GetOutput()), phrase.Position(r.GetPosition())
	}
	v.Open = r.GetOutcome() != suilv1.Outcome_OUTCOME_SKIPPED && (wentWrong(r) || !isHook(r))
}

// resultBadge says what happened to a resource, or would.
func resultBadge(r *suilv1.ResourceResult) badge {
	if !phrase.Changed(r) {
		return stateBadge(r.GetOutcome())
	}
	look, future, past := toneChanged, "change", "changed"
	switch kind := phrase.KindOf(r); {
	case isHook(r), r.GetId().GetKind() == "command":
		future, past = "run", "ran"
	case kind == suilv1.DiffKind_DIFF_KIND_ADDED:
		look, future, past = toneOK+" sign-add", "add", "added"
	case kind == suilv1.DiffKind_DIFF_KIND_REMOVED:
		look, future, past = toneFailed+" sign-remove", "remove", "removed"
	}
	if r.GetOutcome() == suilv1.Outcome_OUTCOME_CHANGED {
		return badge{look, past}
	}
	return badge{look, future}
}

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

// screenText returns a program's output as it would have stayed on a screen.
func screenText(output string) string {
	return strings.Join(append(phrase.OutputLines(output), ""), "\n")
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

// offset returns where the page that is asked for starts, in a list that the console pages itself.
func (r *request) offset() (int, error) {
	n, err := strconv.Atoi(cmp.Or(r.pageToken(), "0"))
	if err != nil || n < 0 {
		return 0, fault.Invalid.Errorf("there is no page %q", r.pageToken()).Hint("leave it out to start at the first")
	}
	return n, nil
}

// pagerAt returns the links of such a list, given where its next page starts.
func (r *request) pagerAt(next, total int) pager {
	if next >= total {
		return r.pager("")
	}
	return r.pager(strconv.Itoa(next))
}
