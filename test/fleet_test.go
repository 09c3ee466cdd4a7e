package test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestAnApprovedPlanBuildsABalancedSiteThatSurvivesAReboot(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 3)
	site := l.CopySite(t, "testdata/balanced")
	origin, edge := l.Hosts[0], l.Hosts[2]
	serves := func() {
		t.Helper()
		edge.Await(t, `ss -Htln sport 80 | grep .`)
		answers := []string{l.Get(t, "http://"+edge.Address), l.Get(t, "http://"+edge.Address)}
		if slices.Sort(answers); !slices.Equal(answers, []string{"h1", "h2"}) {
			t.Errorf("two requests were answered by %q, want each origin once", answers)
		}
		if dialWithin(t.Context(), l, origin, "8000") == nil {
			t.Error("an origin is open to more than the edge")
		}
		if sent := operationsSent(t, site.Suilctl(t, "apply", "--yes", "--json").Want(t, 0)); !slices.Equal(sent, []int{0, 0, 0}) {
			t.Errorf("converged nodes were sent %v operations", sent)
		}
	}

	site.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitChanged)
	origin.Run(t, `! test -e /etc/nginx`)
	site.Suilctl(t, "apply", "--plan", "latest", "--yes", "--detailed-exitcodes").Want(t, exitChanged)
	serves()

	for _, h := range l.Hosts {
		h.Reboot(t)
	}
	serves()
	for _, h := range l.Hosts {
		h.AssertNoTrace(t)
	}
}

// operationsSent reads from a run's events how many operations each node was sent.
func operationsSent(t *testing.T, run lab.Result) []int {
	t.Helper()
	var sent []int
	for line := range strings.Lines(run.Stdout) {
		var event struct {
			Finished *struct {
				Operations int `json:"operations_sent"`
			} `json:"node_finished"`
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.Finished != nil {
			sent = append(sent, event.Finished.Operations)
		}
	}
	return sent
}
