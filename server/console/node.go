package console

import (
	"slices"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/fault"
)

// nodeView is what node.html shows. Of the tabs' fields, only the current one's is set.
type nodeView struct {
	machineView
	MayPlan, MayPause bool
	Tabs              []choice
	// Missing says why the tab has nothing to show.
	Missing *errorView
	Search  *searchForm
	Pager   pager

	Overview  *nodeOverview
	History   *nodeHistory
	Facts     *suilv1.Facts
	Packages  *suilv1.ListPackagesResponse
	Resources *nodeResources
	Config    *nodeConfig
	Key       *nodeKey
}

// A nodeTab is one view of a node.
type nodeTab struct {
	name, label string
	load        func(*nodeView, *request) error
	// ofSite says that only a node of the current revision has it.
	ofSite bool
}

func nodeTabs() []nodeTab {
	return []nodeTab{
		{"", "Overview", (*nodeView).loadOverview, false},
		{"history", "History", (*nodeView).loadHistory, false},
		{"facts", "Facts", (*nodeView).loadFacts, false},
		{"packages", "Packages", (*nodeView).loadPackages, false},
		{"resources", "Resources", (*nodeView).loadResources, true},
		{"config", "Config", (*nodeView).loadConfig, true},
	}
}

func nodeScreen(r *request) (response, error) {
	m, err := machineOf(r)
	if err != nil {
		return nil, err
	}
	view := &nodeView{machineView: m, MayPlan: m.GetInSite() && r.may(planner), MayPause: m.GetInSite() && r.may(operator)}
	tabs := slices.DeleteFunc(nodeTabs(), func(tab nodeTab) bool { return tab.ofSite && !m.GetInSite() })
	current := slices.IndexFunc(tabs, func(tab nodeTab) bool { return tab.name == r.param("tab") })
	if current < 0 {
		return nil, fault.NotFound.Errorf("this node has no tab %.60q", r.param("tab")).Hint("open the node from Fleet")
	}
	for i, tab := range tabs {
		view.Tabs = append(view.Tabs, choice{Label: tab.label, URL: link(nodeURL(m.GetName()), "tab", tab.name), Current: i == current})
	}
	// A node that was never reached has no facts, and one with a mistake in its data no config.
	if err = tabs[current].load(view, r); codeOf(err) == codes.NotFound || codeOf(err) == codes.FailedPrecondition {
		missing, _ := explain(err)
		view.Missing, err = &missing, nil
	}
	return page{Title: m.GetName(), Section: "Fleet", Template: "node", View: view}, err
}

// machineOf returns the machine that the request's path names.
func machineOf(r *request) (machineView, error) {
	name := r.PathValue("node")
	resp, err := r.api.Ledger.ListMachines(r.Context(), &suilv1.ListMachinesRequest{Targets: onlyNode(name), PageSize: 1})
	if len(resp.GetMachines()) > 0 {
		return machineView{resp.GetMachines()[0]}, nil
	}
	if err == nil || codeOf(err) == codes.NotFound {
		err = fault.NotFound.Errorf("there is no node %.100q", name).Hint("search for it in Fleet")
	}
	return machineView{}, err
}

// nodeOverview says why a node is in its state.
type nodeOverview struct {
	Pauses []*suilv1.Pause
	// Cause is the run that shows what is wrong, if anything is.
	Cause  *nodeRun
	Recent []rowView
}

const recentRuns = 10

func (v *nodeView) loadOverview(r *request) (err error) {
	overview := &nodeOverview{}
	if overview.Pauses, err = pausesOf(r, v.machineView); err != nil {
		return err
	}
	rows, err := r.api.Ledger.ListRows(r.Context(), &suilv1.ListRowsRequest{Node: v.GetName(), PageSize: recentRuns})
	if err != nil {
		return err
	}
	for _, row := range rows.GetRows() {
		overview.Recent = append(overview.Recent, rowView{row})
	}
	if row := v.cause(rows.GetRows()); row != nil {
		overview.Cause = &nodeRun{Row: rowView{row}}
		err = overview.Cause.loadFindings(r, findingsSize/4)
	}
	v.Overview = overview
	return err
}

// cause returns the run that explains a state other than converged: the last that counts, or else a recent plan.
func (m machineView) cause(recent []*suilv1.ConvergenceRun) *suilv1.ConvergenceRun {
	wanted := suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP
	switch {
	case condition.Holds(condition.Failed, m.Machine):
		wanted = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
	case !condition.Holds(condition.Drifted, m.Machine) && !condition.Holds(condition.Pending, m.Machine):
		return nil
	}
	for _, row := range append([]*suilv1.ConvergenceRun{m.GetLastRun()}, recent...) {
		if row.GetStatus() == wanted && row.GetAction() == "" {
			return row
		}
	}
	return nil
}

func pausesOf(r *request, m machineView) ([]*suilv1.Pause, error) {
	if !m.GetPaused() {
		return nil, nil
	}
	resp, err := r.api.Schedule.ListPauses(r.Context(), &suilv1.ListPausesRequest{Node: m.GetName()})
	return resp.GetPauses(), err
}
