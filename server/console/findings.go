package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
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
		notice := badge{toneWarn, sentence(phrase.Takeover(t, cmp.Or(t.GetPath(), r.GetId().GetName())))}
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

// screenText returns a program's output as it would have stayed on a screen.
func screenText(output string) string {
	return strings.Join(append(phrase.OutputLines(output), ""), "\n")
}
