package console

import (
	"cmp"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

type environmentsView struct {
	Environments []environmentView
	Waiting      []runLine
	Pager        pager
}

type environmentView struct {
	*suilv1.EnvironmentStatus
	Name    string
	Freezes []freezeView
}

// A freezeView is a freeze that holds now, or will.
type freezeView struct{ When, Reason string }

func environmentsScreen(r *request) (response, error) {
	environments, err := r.api.Policy.ListEnvironments(r.Context(), &suilv1.ListEnvironmentsRequest{})
	if err != nil {
		return nil, err
	}
	waiting, err := r.api.Policy.ListApprovals(r.Context(), &suilv1.ListApprovalsRequest{PageSize: pageSize, PageToken: r.pageToken()})
	if err != nil {
		return nil, err
	}
	v := environmentsView{Pager: r.pager(waiting.GetNextPageToken())}
	for _, status := range environments.GetEnvironments() {
		e := environmentView{EnvironmentStatus: status, Name: status.GetEnvironment().GetName()}
		for _, freeze := range status.GetEnvironment().GetFreezes() {
			if freeze.GetUntil() == nil || freeze.GetUntil().AsTime().After(time.Now()) {
				e.Freezes = append(e.Freezes, freezeView{freezeTimes(freeze), freeze.GetReason()})
			}
		}
		v.Environments = append(v.Environments, e)
	}
	for _, plan := range waiting.GetPlans() {
		v.Waiting = append(v.Waiting, newRunLine(plan))
	}
	return page{Title: "Environments", Section: "Environments", Template: "environments", View: v}, nil
}

// freezeTimes says when a freeze holds, in its own zone: "sat, sun until 2027-01-04 00:00 (Europe/Dublin)".
func freezeTimes(f *suilv1.Freeze) string {
	zone, err := time.LoadLocation(f.GetZone())
	format := "2006-01-02 15:04"
	if err != nil { // The server knows a zone that this machine does not.
		zone, format = time.UTC, format+" UTC"
	}
	var parts []string
	if len(f.GetDays()) > 0 {
		parts = append(parts, strings.Join(f.GetDays(), ", "))
	}
	if f.GetFrom() != nil {
		parts = append(parts, "from "+f.GetFrom().AsTime().In(zone).Format(format))
	}
	if f.GetUntil() != nil {
		parts = append(parts, "until "+f.GetUntil().AsTime().In(zone).Format(format))
	}
	return strings.Join(parts, " ") + " (" + cmp.Or(f.GetZone(), "UTC") + ")"
}
