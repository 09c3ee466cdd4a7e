package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

// The views of a run, as a URL names them.
const (
	viewWaves     = "waves"
	viewChanges   = "changes"
	viewResources = "resources"
	viewNodes     = "nodes"
	viewFailures  = "failures"
)

// toView ends a link to a view, which is often below the fold.
const toView = "#view"

// runView is what Run and Plan both show.
type runView struct {
	Run           *suilv1.Run
	Title, Action string
	Targets       string
	// Next is where the script gets the next page.
	Next, Reload string
	CanCancel    bool
	Problems     []*suilv1.Problem
	MoreProblems int
	Shares       []share
	Total        int
	// State is the URL of the share that is shown, if one is.
	State string
	// Failures are the first few, unless they are the view. Warnings say how the failed nodes were left, such as drained.
	Failures, Warnings findingList
	AllFailures        string
	Running            []nodeLine

	View string
	Tabs []choice
	// Filter describes what narrows the view, and Unfiltered is the view without it.
	Filter, Unfiltered string
	Grid               []gridStage
	Findings           findingList
	Nodes              []nodeLine
	Search             string
	Pager              pager
}

func (r *request) getRun() (*suilv1.Run, error) {
	resp, err := r.api.History.GetRun(r.Context(), &suilv1.GetRunRequest{RunId: r.PathValue("run")})
	return resp.GetRun(), err
}

// runToActOn is getRun for an action, which must be done to the very run that was asked about.
func (r *request) runToActOn() (*suilv1.Run, error) {
	if r.PathValue("run") == "latest" {
		return nil, fault.Invalid.Errorf("the latest run may soon be another one").Hint("open the run, and use its buttons")
	}
	return r.getRun()
}

// pageURL returns the address of a run's own screen.
func pageURL(run *suilv1.Run) string {
	if isPlan(run) {
		return planURL(run.GetId())
	}
	return runURL(run.GetId())
}

// runScreen shows any run, at its one address: a plan has a screen of its own, and "latest" must not move on under a live page.
func runScreen(r *request) (response, error) {
	run, err := r.getRun()
	if err != nil {
		return nil, err
	}
	if path := pageURL(run); path != r.URL.EscapedPath() {
		return redirect(withQuery(path, r.URL.Query(), nil)), nil
	}
	return withTimeline(r, run, func(t *timeline) (response, error) {
		if isPlan(run) {
			return r.planPage(t)
		}
		v, err := r.newRunView(t, shared(&t.changes), []choice{{Label: "Waves", URL: viewWaves}, {Label: "By node", URL: viewNodes}, {Label: "By resource", URL: viewResources}})
		return v.page("run", v), err
	})
}

func (v runView) page(template string, view any) page {
	return page{Title: v.Title + " · " + words(v.Run.GetState()), Section: "Runs", Template: template, View: view, Script: "live.js"}
}

// newRunView shows one of views, each of which has its name in place of a URL. The first is the default.
func (r *request) newRunView(t *timeline, changes []sharedFinding, views []choice) (runView, error) {
	const maxProblems, maxRunning, failuresFirst = 20, 6, 5_000
	run, path := t.run, r.URL.EscapedPath()
	nodesIn := func(s nodeState) string { return link(path, "view", viewNodes, "state", string(s)) + toView }
	v := runView{
		Run: run, Title: phrase.Title(run) + " " + phrase.ShortRun(run.GetId()), Action: phrase.Action(run), Targets: describeTargets(run),
		Next: r.nextURL(t), Reload: r.samePage(), CanCancel: isRunning(run) && r.mayCancel(run),
		Problems: run.GetProblems()[:min(len(run.GetProblems()), maxProblems)], MoreProblems: max(0, len(run.GetProblems())-maxProblems),
		Shares: t.shares(t.order, nodesIn), Total: len(t.order), State: nodesIn(nodeState(r.param("state"))),
		View: cmp.Or(r.param("view"), views[0].URL),
	}
	failures := shared(&t.failures)
	if len(failures) > 0 || v.View == viewFailures {
		views = append(views, choice{Label: "Failures", URL: viewFailures})
	}
	for _, tab := range views {
		v.Tabs = append(v.Tabs, choice{Label: tab.Label, URL: link(path, "view", tab.URL) + toView, Current: tab.URL == v.View})
	}
	if !slices.ContainsFunc(v.Tabs, func(c choice) bool { return c.Current }) {
		return v, fault.NotFound.Errorf("a run has no view %q", v.View).Hint("leave it out of the address")
	}
	v.Unfiltered = link(path, "view", v.View)
	if v.View == views[0].URL {
		// Each has room of its own, so that a long output cannot push a warning off the page.
		var errs, warnings []sharedFinding
		for _, f := range failures {
			if f.Value.warning != "" {
				warnings = append(warnings, f)
			} else {
				errs = append(errs, f)
			}
		}
		v.Failures, v.Warnings = r.listFindings(run, errs, 0, failuresFirst), r.listFindings(run, warnings, 0, failuresFirst)
		v.AllFailures = link(path, "view", viewFailures) + toView
	}
	from, err := r.offset()
	if err != nil {
		return v, err
	}
	switch v.View {
	case viewWaves:
		v.Grid = r.grid(t)
		for _, name := range t.namesIn(nodeRunning) {
			if len(v.Running) < maxRunning {
				v.Running = append(v.Running, t.line(t.nodes[name]))
			}
		}
	case viewNodes:
		err = r.listNodes(&v, t, slices.Concat(changes, failures), from)
	case viewFailures:
		v.Findings = r.listFindings(run, failures, from, findingsSize)
	case viewChanges:
		oddFirst(changes)
		v.Findings = r.listFindings(run, r.narrowFindings(&v, changes), from, findingsSize)
	case viewResources:
		all := slices.Concat(failures, changes)
		for i := range all {
			all[i].section = i // Each has its own nodes above it.
		}
		byResource(all)
		v.Findings = r.listFindings(run, r.narrowFindings(&v, all), from, findingsSize)
	}
	return v, err
}

// narrowFindings returns the findings that the URL asks for.
func (r *request) narrowFindings(v *runView, all []sharedFinding) []sharedFinding {
	all = slices.Clone(all)
	if v.Search = r.param("resource"); v.Search != "" {
		v.Filter = "resources with “" + v.Search + "”"
		all = slices.DeleteFunc(all, func(f sharedFinding) bool { return !strings.Contains(f.Value.subject(), v.Search) })
	}
	for _, c := range concerns() {
		if c.key == r.param("only") {
			v.Filter = strings.TrimSuffix(c.key+" of "+v.Filter, " of ")
			all = slices.DeleteFunc(all, func(f sharedFinding) bool { return f.Value.result == nil || !c.applies(f.Value.result) })
		}
	}
	return all
}

// listNodes fills in a page of the nodes that the URL asks for, with those that went wrong first.
func (r *request) listNodes(v *runView, t *timeline, findings []sharedFinding, from int) error {
	nodes, numbers := slices.Clone(t.order), t.waveNumbers()
	var filters []string
	keep := func(filter string, wanted func(*runNode) bool) {
		nodes, filters = slices.DeleteFunc(nodes, func(n *runNode) bool { return !wanted(n) }), append(filters, filter)
	}
	if state := nodeState(r.param("state")); state != "" {
		if !slices.Contains(nodeStates, state) {
			return fault.Invalid.Errorf("a node of a run has no state %q", state)
		}
		keep("“"+state.badge(t.run).Text+"”", func(n *runNode) bool { return t.stateOf(n) == state })
	}
	if span := r.param("waves"); span != "" {
		var first, last int32
		if _, err := fmt.Sscanf(span, "%d-%d", &first, &last); err != nil {
			return fault.Invalid.Errorf("%q is not a range of waves, such as 2-3", span)
		}
		keep("in "+strings.ToLower(wave{first: first, last: last}.label()), func(n *runNode) bool { return first <= numbers[n] && numbers[n] <= last })
	}
	if id := r.param("finding"); id != "" {
		i := slices.IndexFunc(findings, func(f sharedFinding) bool { return f.ID == id })
		if i < 0 {
			return fault.NotFound.Errorf("no node of this run has that result now")
		}
		keep("with that result for "+findings[i].Value.subject(), func(n *runNode) bool {
			_, found := slices.BinarySearch(findings[i].nodes, n.name)
			return found
		})
	}
	if v.Search = r.param("name"); v.Search != "" {
		keep("with “"+v.Search+"” in their name", func(n *runNode) bool { return strings.Contains(n.name, v.Search) })
	}
	if len(filters) > 0 {
		v.Filter = "nodes " + strings.Join(filters, ", ")
	}
	// Only failures leave the run's order, so that rows stay where they are while it goes on.
	rank := func(n *runNode) int {
		return min(slices.Index(nodeStates, t.stateOf(n)), slices.Index(nodeStates, nodeRunning))
	}
	slices.SortStableFunc(nodes, func(a, b *runNode) int { return rank(a) - rank(b) })
	from = min(from, len(nodes))
	next := min(from+pageSize, len(nodes))
	for _, n := range nodes[from:next] {
		line := t.line(n)
		line.Wave = numbers[n]
		v.Nodes = append(v.Nodes, line)
	}
	v.Pager = r.pagerAt(next, len(nodes))
	return nil
}

// describeTargets says which nodes a run was asked for.
func describeTargets(run *suilv1.Run) string {
	const longest = 200
	var parts []string
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			parts = append(parts, label+text)
		}
	}
	targets := run.GetTargets()
	add("environment ", run.GetEnvironment())
	add("role ", targets.GetRoles()...)
	add("group ", targets.GetGroups()...)
	for _, name := range slices.Sorted(maps.Keys(targets.GetLabels())) {
		add("", name+"="+targets.GetLabels()[name])
	}
	if run.GetEnvironment() == "" {
		add("", targets.GetNodes()...)
	}
	return phrase.Clip(cmp.Or(strings.Join(parts, "; "), "all nodes"), longest)
}

func (r *request) mayCancel(run *suilv1.Run) bool {
	return r.may(operator) || isPlan(run) && r.may(planner)
}

func askCancel(r *request) (confirmation, error) {
	run, err := r.runToActOn()
	if err != nil {
		return confirmation{}, err
	}
	return withTimeline(r, run, func(t *timeline) (confirmation, error) {
		name := strings.ToLower(phrase.Title(run)) + " " + phrase.ShortRun(run.GetId())
		if !isRunning(t.run) {
			return confirmation{}, fault.Precondition.Errorf("%s has ended, so there is nothing to cancel", name).Hint("go back to see how it ended")
		}
		c := confirmation{
			Title: "Cancel " + name + "?", Section: "Runs", Nodes: t.namesIn(nodeRunning), Button: "Cancel the run", Danger: true, Back: pageURL(run),
			Summary: "The nodes that are running finish their current operation, and stop there. No other node starts, which leaves " +
				phrase.Count(len(t.namesIn(nodePending)), "node") + " untried.",
		}
		if !isPlan(run) {
			c.Warnings = []string{"What has been changed stays changed. A node that is stopped half way may stay drained."}
		}
		return c, nil
	})
}

func cancelRun(r *request) (redirect, error) {
	run, err := r.runToActOn()
	if err != nil {
		return "", err
	}
	_, err = r.api.Runs.CancelRun(r.Context(), &suilv1.CancelRunRequest{RunId: run.GetId()})
	return redirect(pageURL(run)), err
}
