package console

import (
	"cmp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

type runsView struct {
	Modes             []choice
	States            []string
	Mode, State, Node string
	Scheduled         bool
	Runs              []runLine
	Pager             pager
}

type runLine struct {
	*suilv1.Run
	URL, Title, About string
	ApprovalState     badge
	Shares            []share
}

func runsScreen(r *request) (response, error) {
	v := runsView{Mode: r.param("mode"), State: r.param("state"), Node: r.param("node"), Scheduled: r.param("scheduled") != ""}
	req := &suilv1.ListRunsRequest{
		Mode: enumword.Parse[suilv1.RunMode](v.Mode), State: enumword.Parse[suilv1.RunState](v.State),
		Node: v.Node, Scheduled: v.Scheduled, PageSize: pageSize, PageToken: r.pageToken(),
	}
	if enumword.Of(req.GetMode()) != v.Mode || enumword.Of(req.GetState()) != v.State {
		return nil, fault.Invalid.Errorf("runs have no such mode or state").Hint("open Runs, and choose one there")
	}
	resp, err := r.api.History.ListRuns(r.Context(), req)
	if err != nil {
		return nil, err
	}
	for _, mode := range []option{{"", "All"}, {"plan", "Plans"}, {"apply", "Applies"}} {
		v.Modes = append(v.Modes, choice{Label: mode.Label, URL: r.with("mode", mode.Value), Current: mode.Value == v.Mode})
	}
	for state := suilv1.RunState_RUN_STATE_RUNNING; enumword.Of(state) != ""; state++ {
		v.States = append(v.States, enumword.Of(state))
	}
	for _, run := range resp.GetRuns() {
		line := newRunLine(run)
		apply, err := r.applyAmong(resp.GetRuns(), run)
		if err != nil {
			return nil, err
		}
		line.ApprovalState = planBadge(run, apply)
		v.Runs = append(v.Runs, line)
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return page{Title: "Runs", Section: "Runs", Template: "runs", View: v}, nil
}

func newRunLine(run *suilv1.Run) runLine {
	const longest = 120
	line := runLine{Run: run, URL: pageURL(run), Title: phrase.Title(run), ApprovalState: planBadge(run, nil)}
	if line.About = describeTargets(run); phrase.Action(run) != "" {
		line.About = phrase.Clip(phrase.Action(run), longest) + " on " + line.About
	}
	c := run.GetCounts()
	counts := map[nodeState]int32{
		nodeFailed: c.GetFailed(), nodeUnreachable: c.GetUnreachable(), nodeRunning: c.GetRunning(), nodeChanged: c.GetChanged(),
		nodeUnchanged: c.GetUnchanged(), nodeSkipped: c.GetSkipped(), nodePending: c.GetPending(),
	}
	for _, state := range nodeStates {
		if counts[state] > 0 {
			line.Shares = append(line.Shares, share{State: state.badge(run), Width: int(counts[state])})
		}
	}
	return line
}

// Filtered says whether anything narrows the list.
func (v runsView) Filtered() bool { return cmp.Or(v.Mode, v.State, v.Node) != "" }
