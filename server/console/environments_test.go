package console_test

import (
	"net/http"
	"testing"
)

func TestEnvironmentsShowWhatRunsWhatWaitsAndFreezes(t *testing.T) {
	f := newFixture(t)
	f.addNodes("env: production", "guarded1")
	plan := f.run(applyMode, "guarded1").GetId()

	page := f.visitor(viewerRole).get("/environments").want(http.StatusOK,
		"env=production", "Needs 1 approval", plan[24:], "needs 1 approval",
		"archive nothing applied frozen Frozen now: kept as it is", "what has converged on staging",
		"from 2020-01-01 00:00 (UTC)", "sat, sun (Europe/Dublin)")
	page.follow(plan[24:]).want(http.StatusOK, "guarded1")
	f.tab(viewerRole, "/environments").look("environments")
}
