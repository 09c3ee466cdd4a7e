package console

import (
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/phrase"
)

// driftView is what drift.html shows. It has either Resources or Runs.
type driftView struct {
	Tabs, Periods []choice
	Period        string
	Search        searchForm
	Resources     []driftingResource
	Runs          []driftRun
	Pager         pager
	// Drifted counts the nodes that are drifted now. It is only set if the list is empty, which could be taken for none.
	Drifted conditionCount
}

// A driftingResource links to the runs in which it had drifted.
type driftingResource struct {
	*suilv1.DriftingResource
	URL string
}

// OtherMachines is how many machines the resource does not name.
func (d driftingResource) OtherMachines() int { return int(d.GetMachineCount()) - len(d.GetMachines()) }

// A driftRun is a run that met drift, with the first few resources.
type driftRun struct {
	Row       rowView
	Badge     badge
	Resources []*suilv1.ResourceChange
	More      int
}

// fewResources is how many resources one row of a table names.
const fewResources = 5

func driftScreen(r *request) (response, error) {
	by, tabs, err := r.oneOf("view", option{"resources", "By resource"}, option{"runs", "By run"})
	if err != nil {
		return nil, err
	}
	p, choices, err := r.period()
	if err != nil {
		return nil, err
	}
	inputs := append([]searchInput{{Name: "resource", Label: "Resource", Example: "sshd_config"}}, targetInputs()...)
	view := &driftView{Tabs: tabs, Periods: choices, Period: p.Label, Search: r.searchForm(inputs, "view", "period")}
	load := view.loadResources
	if by == "runs" {
		load = view.loadRuns
	}
	targets, err := r.targets()
	if err == nil {
		err = load(r, targets, timestamppb.New(time.Now().Add(-p.length())))
	}
	if err == nil && len(view.Resources)+len(view.Runs) == 0 {
		err = view.countDrifted(r, targets)
	}
	status, err := view.Search.absorb(err)
	return page{Title: "Drift", Section: "Drift", Template: "drift", View: view, Status: status}, err
}

func (v *driftView) countDrifted(r *request, targets *suilv1.Selector) error {
	resp, err := r.api.Ledger.ListMachines(r.Context(), &suilv1.ListMachinesRequest{Targets: targets, OmitRetired: true, WithCounts: true, PageSize: 1})
	for _, count := range resp.GetCounts().GetConditions() {
		if count.GetCondition() == condition.Drifted {
			v.Drifted.Machines = count.GetMachines()
		}
	}
	v.Drifted.URL = link("/", "state", "drifted", "name", r.param("name"), "role", r.param("role"), "label", r.param("label"))
	return err
}

func (v *driftView) loadResources(r *request, targets *suilv1.Selector, since *timestamppb.Timestamp) error {
	resp, err := r.api.Ledger.ListDriftingResources(r.Context(), &suilv1.ListDriftingResourcesRequest{
		Targets: targets, Since: since, Resource: resourcePattern(r), PageSize: pageSize, PageToken: r.pageToken(),
	})
	for _, resource := range resp.GetResources() {
		v.Resources = append(v.Resources, driftingResource{resource, r.with("view", "runs", "resource", phrase.Resource(resource.GetId()))})
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return err
}

func (v *driftView) loadRuns(r *request, targets *suilv1.Selector, since *timestamppb.Timestamp) error {
	resp, err := r.api.Ledger.ListDrift(r.Context(), &suilv1.ListDriftRequest{
		Targets: targets, Since: since, Resource: resourcePattern(r), PageSize: pageSize, PageToken: r.pageToken(),
	})
	for _, drift := range resp.GetDrift() {
		run := driftRun{Row: rowView{drift.GetRun()}, Badge: driftBadge(drift.GetKind())}
		run.Resources, run.More = firstOf(drift.GetResources(), fewResources)
		v.Runs = append(v.Runs, run)
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return err
}

// resourcePattern returns the resources that are searched for: one that is written as kind[name], or those whose names contain a text.
func resourcePattern(r *request) string {
	text := r.param("resource")
	if strings.HasSuffix(text, "]") {
		return text
	}
	return containing(text)
}

func driftBadge(kind suilv1.DriftKind) badge {
	if kind == suilv1.DriftKind_DRIFT_KIND_FOUND {
		return badge{toneWarn, "found, not corrected"}
	}
	return badge{toneOK, words(kind)}
}
