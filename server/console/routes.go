package console

import "net/url"

// screens has every page that only reads, by its pattern for [http.ServeMux].
func screens() map[string]screen {
	return map[string]screen{
		"GET /{$}":          fleetScreen,
		"GET /nodes/{node}": nodeScreen,
		"GET /drift":        driftScreen,
		"GET /compliance":   complianceScreen,

		"GET /environments": environmentsScreen,
		"GET /audit":        auditScreen,

		"GET /runs":                    runsScreen,
		"GET /runs/{run}":              live(runScreen),
		"GET /runs/{run}/nodes/{node}": live(reportScreen),
		"GET /plans/{run}":             live(runScreen),
	}
}

// actions has everything that a user can do, by its path. GET asks, and POST does it.
func actions() map[string]action {
	return map[string]action{
		"/nodes/{node}/plan":    {askPlanNode, planNode},
		"/nodes/{node}/pause":   {askPause, pause},
		"/nodes/{node}/unpause": {askUnpause, unpause},

		"/plans/{run}/approve": {askApprove, approve},
		"/plans/{run}/reject":  {askReject, reject},
		"/plans/{run}/apply":   {askApply, apply},
		"/runs/{run}/cancel":   {askCancel, cancelRun},
	}
}

// A section is a link in the navigation.
type section struct{ Name, URL string }

func sections() []section {
	return []section{
		{"Fleet", "/"}, {"Runs", "/runs"}, {"Environments", "/environments"},
		{"Drift", "/drift"}, {"Compliance", "/compliance"}, {"Audit", "/audit"},
	}
}

func nodeURL(node string) string { return "/nodes/" + url.PathEscape(node) }

func runURL(id string) string { return "/runs/" + url.PathEscape(id) }

func planURL(id string) string { return "/plans/" + url.PathEscape(id) }

func reportURL(run, node string) string { return runURL(run) + nodeURL(node) }
