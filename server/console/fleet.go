package console

import (
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/condition"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
)

// fleetView is what fleet.html shows.
type fleetView struct {
	// Activity is of all nodes, so only their first page has it.
	Activity *activityView
	Search   searchForm
	// States count the machines that the search finds, and so do Flags. The first state is all of them.
	States, Flags []conditionCount
	// Shown is the count of the machines that are listed, on all pages.
	Shown     conditionCount
	Machines  []machineView
	ByPackage bool
	Pager     pager
}

// A conditionCount is a number of machines, and the link that lists them.
type conditionCount struct {
	badge
	Machines int32
	URL      string
	Current  bool
}

func fleetScreen(r *request) (response, error) {
	inputs := append(targetInputs(),
		searchInput{Name: "environment", Label: "Environment"},
		searchInput{Name: "fact", Label: "Fact", Example: "os.release=12"},
		searchInput{Name: "package", Label: "Package", Example: "openssl<3.0.15"},
	)
	view := &fleetView{Search: r.searchForm(inputs, "state")}
	if view.Search.Clear == "" && r.param("state") == "" && r.pageToken() == "" {
		activity, err := activityOf(r)
		if err != nil {
			return nil, err
		}
		view.Activity = &activity
	}
	status, err := view.Search.absorb(view.load(r))
	return page{Title: "Fleet", Section: "Fleet", Template: "fleet", View: view, Status: status}, err
}

func (v *fleetView) load(r *request) error {
	req, err := machineSearch(r)
	if err != nil {
		return err
	}
	resp, err := r.api.Ledger.ListMachines(r.Context(), req)
	if err != nil {
		return err
	}
	for _, m := range resp.GetMachines() {
		v.Machines = append(v.Machines, machineView{m})
	}
	v.ByPackage, v.Pager = len(req.GetPackages()) > 0, r.pager(resp.GetNextPageToken())

	v.Shown = conditionCount{Machines: resp.GetCounts().GetTotal(), URL: r.with("state", ""), Current: r.param("state") == ""}
	v.States = []conditionCount{v.Shown}
	for _, count := range resp.GetCounts().GetConditions() {
		c := count.GetCondition()
		filter := conditionCount{conditionBadge(c), count.GetMachines(), r.with("state", enumword.Of(c)), c == req.GetCondition()}
		if filter.Current {
			v.Shown = filter
		}
		if condition.IsState(c) {
			v.States = append(v.States, filter)
		} else {
			v.Flags = append(v.Flags, filter)
		}
	}
	return nil
}

// machineSearch returns the API's request for the page that a URL asks for.
func machineSearch(r *request) (*suilv1.ListMachinesRequest, error) {
	targets, err := r.targets()
	if err != nil {
		return nil, err
	}
	req := &suilv1.ListMachinesRequest{
		Targets: targets, Environment: r.param("environment"), Condition: enumword.Parse[suilv1.MachineCondition](r.param("state")),
		OmitRetired: true, WithCounts: true, PageSize: pageSize, PageToken: r.pageToken(),
	}
	if state := r.param("state"); state != "" && enumword.Of(req.GetCondition()) == "" {
		return nil, fault.Invalid.Errorf("there is no state %.60q", state).Hint("open Fleet, and choose one of the counts")
	}
	if fact := r.param("fact"); fact != "" {
		path, value, ok := strings.Cut(fact, "=")
		if !ok {
			return nil, fault.Invalid.Errorf("cannot search for the fact %.60q", fact).Hint("write it as path=value, such as os.release=12")
		}
		req.Facts = map[string]string{strings.TrimSpace(path): strings.TrimSpace(value)}
	}
	if term := r.param("package"); term != "" {
		req.Packages = []string{term}
	}
	return req, nil
}
