package ledger

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newStore(t *testing.T) store.Store {
	t.Helper()
	s := must(bolt.Open(filepath.Join(t.TempDir(), "store"), uuid.New()))
	t.Cleanup(func() { s.Close() })
	return s
}

func hour(n int) time.Time { return time.Date(2026, 1, 31, n, 0, 0, 0, time.UTC) }

// describedRun makes a run from words. Without any it is Suil's, scheduled, real,
// on the revision r1, and changes nothing.
func describedRun(node, words string, at time.Time) importer.Run {
	row := &suilv1.ConvergenceRun{
		Node: node, Tool: suilv1.Tool_TOOL_SUIL, Trigger: suilv1.Trigger_TRIGGER_INTERVAL, ConfigRevision: "r1",
		StartedAt: timestamppb.New(at), FinishedAt: timestamppb.New(at), Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED,
	}
	report := &suilv1.Report{}
	change := func(name string, cause suilv1.ChangeCause) {
		result := &suilv1.ResourceResult{Id: &suilv1.ResourceId{Kind: "file", Name: name}, Module: name, Cause: cause, Outcome: suilv1.Outcome_OUTCOME_CHANGED}
		if row.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED; row.GetNoop() {
			row.Status, result.Outcome = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP, suilv1.Outcome_OUTCOME_WOULD_CHANGE
		}
		report.Resources = append(report.Resources, result)
	}
	fail := func(reason suilv1.FailureReason) {
		row.Status, row.Failure = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED, &suilv1.Failure{Reason: reason}
	}
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "puppet":
			row.Tool = suilv1.Tool_TOOL_PUPPET
		case "push":
			row.Trigger = suilv1.Trigger_TRIGGER_PUSH
		case "dry":
			row.Noop = true
		case "partial":
			row.Partial = true
		case "r2", importer.UnknownRevision:
			row.ConfigRevision = word
		case "i1", "i2":
			report.IntentDigest = word
		case "check":
			fail(suilv1.FailureReason_FAILURE_REASON_CHECK)
		case "failed":
			fail(suilv1.FailureReason_FAILURE_REASON_APPLY)
		case "unreachable":
			fail(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE)
		case "owed":
			change(word, suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH)
		case "upgrade":
			change(word, suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE)
		case "due", "expired":
			change(word, suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL)
			if word == "expired" {
				report.Resources[0].Changes = []*suilv1.Change{{Attribute: "ends", After: "in 90d (it has expired)"}}
			}
		case "refresh":
			change(word, suilv1.ChangeCause_CHANGE_CAUSE_REFRESH)
		default:
			change(word, suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE)
		}
	}
	return importer.Run{Key: fmt.Sprint(node, words, at), Row: row, Report: report}
}

func finish(t *testing.T, s store.Store, run importer.Run) {
	t.Helper()
	row := run.Row
	row.Id, row.AccountId, row.ResourceId, row.TriggeredBy = ledgerrow.NewID(), s.Account().String(), ledgerrow.MachineID(s.Account(), row.GetNode()), "user:ann"
	if err := s.Update(t.Context(), func(tx store.Tx) error { return Record(tx, row, run.Report, nil) }); err != nil {
		t.Fatal(err)
	}
}

// drift lists a machine's drift, oldest first, each as its kind and its resources.
func drift(t *testing.T, s store.Store, node string) string {
	t.Helper()
	return must(store.Get(t.Context(), s, func(r store.Reader) (string, error) {
		var found []string
		for c, err := range r.Changes(store.ChangeQuery{Node: node}) {
			if must(c, err).GetDrift() == suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED {
				continue
			}
			text := strings.TrimPrefix(c.GetDrift().String(), "DRIFT_KIND_")
			for _, change := range Drifted(c) {
				text += " " + change.GetId().GetName()
			}
			found = slices.Insert(found, 0, text)
		}
		return strings.Join(found, ", "), nil
	}))
}

func TestDriftAndState(t *testing.T) {
	s := newStore(t)
	// The runs of a case are separated by commas, and the first has converged.
	for name, c := range map[string]struct{ runs, drift, state string }{
		"a first run":                     {"/a", "", "CONVERGED"},
		"an audit before a renewal":       {", dry due", "", "PENDING"},
		"an audit of what has expired":    {", dry expired", "FOUND expired", "DRIFTED"},
		"a late renewal":                  {", expired", "", "CONVERGED"},
		"a hand edit":                     {", /a refresh", "CORRECTED /a", "CONVERGED"},
		"repaired by hand":                {", push /a", "CORRECTED_ON_DEMAND /a", "CONVERGED"},
		"an intended change":              {", r2 /a", "", "CONVERGED"},
		"an edit after an intended one":   {", r2 /a, r2 /b", "CORRECTED /b", "CONVERGED"},
		"a rollback":                      {", r2 /a, /a", "", "CONVERGED"},
		"after a failure":                 {", failed, /a", "", "CONVERGED"},
		"after a partial run":             {", push partial, /a", "", "CONVERGED"},
		"after being unreachable":         {", unreachable, /a", "CORRECTED /a", "CONVERGED"},
		"after a plan of another":         {", push dry r2 /b, /a", "CORRECTED /a", "CONVERGED"},
		"an owed restart":                 {", owed", "", "CONVERGED"},
		"an upgrade":                      {", upgrade refresh", "", "CONVERGED"},
		"an upgrade beside an edit":       {", upgrade /a", "CORRECTED /a", "CONVERGED"},
		"audits that find the same":       {", dry /a, dry /a, dry /a /b", "FOUND /a, FOUND /a /b", "DRIFTED"},
		"drift that goes and returns":     {", dry /a, dry, dry /a", "FOUND /a, FOUND /a", "DRIFTED"},
		"an audit, and then the repair":   {", dry /a, push /a", "FOUND /a, CORRECTED_ON_DEMAND /a", "CONVERGED"},
		"a plan that finds drift":         {", push dry /a", "", "DRIFTED"},
		"a plan with other answers":       {"i1, push dry r2 i1 /a", "", "DRIFTED"},
		"an apply with other answers":     {"i1, push r2 i1 /a", "CORRECTED_ON_DEMAND /a", "CONVERGED"},
		"other answers and another site":  {"i1, push r2 i2 /a", "", "CONVERGED"},
		"other answers after a failure":   {"i1, i1 failed, r2 i1 /a", "", "CONVERGED"},
		"a partial plan that finds drift": {"i1, push dry partial r2 i1 /a", "", "DRIFTED"},
		"a partial plan of another site":  {"i1, push dry partial r2 i2 /a", "", "CONVERGED"},
		"a partial repair":                {"i1, push dry i1 /a, push partial r2 i1 /a", "CORRECTED_ON_DEMAND /a", "CONVERGED"},
		"a partial repair of a part":      {"i1, push dry i1 /a /b, push partial r2 i1 /a", "CORRECTED_ON_DEMAND /a", "DRIFTED"},
		"after a partial run of the same": {"i1, push partial r2 i1, i1 /a", "CORRECTED /a", "CONVERGED"},
		"a plan whose check fails":        {", push dry check", "", "FAILED"},
		"a check that passes again":       {", push dry check, push dry", "", "CONVERGED"},
		"a check of another revision":     {", push dry r2 check", "", "CONVERGED"},
		"an audit before any apply":       {"dry /a", "", "PENDING"},
		"an audit after a failed apply":   {", push r2 failed, dry r2 /a", "", "FAILED"},
		"a plan that fails":               {", push dry r2 failed", "", "CONVERGED"},
		"an audit that cannot reach":      {", dry unreachable", "", "FAILED"},
		"another tool's run is no basis":  {"puppet, /a", "", "CONVERGED"},
		"another tool's drift":            {"puppet, r2, puppet /a", "CORRECTED /a", "CONVERGED"},
		"revisions that nobody can match": {"puppet unknown, puppet unknown /a", "", "CONVERGED"},
	} {
		var last importer.Run
		for i, words := range strings.Split(c.runs, ",") {
			last = describedRun(name, words, hour(i))
			finish(t, s, last)
		}
		summary := must(store.Get(t.Context(), s, func(r store.Reader) (*storev1.Summary, error) { return r.Summary(name, last.Row.GetTool()) }))
		if got, state := drift(t, s, name), summary.GetState().String(); got != c.drift || state != "MACHINE_STATE_"+c.state {
			t.Errorf("%s: drift %q and %s, want %q and %s", name, got, state, c.drift, c.state)
		}
	}
}

func TestImportJudgesRunsInTheOrderTheyRan(t *testing.T) {
	s := newStore(t)
	first, edit, late, last := describedRun("n", "puppet", hour(0)), describedRun("n", "puppet /a", hour(1)),
		describedRun("n", "puppet /b", hour(2)), describedRun("n", "puppet r2 failed", hour(3))
	must(Import(t.Context(), s, "user:ann", []importer.Run{last, edit, first}))
	if added := must(Import(t.Context(), s, "user:ann", []importer.Run{late, edit, late})); !slices.Equal(added, []bool{true, false, false}) {
		t.Errorf("added %v", added)
	}
	summary := must(store.Get(t.Context(), s, func(r store.Reader) ([]*storev1.Summary, error) { return r.Summaries(store.Page[string]{Limit: 1}) }))[0]
	if got := drift(t, s, "n"); got != "CORRECTED /a, CORRECTED /b" || summary.GetState() != suilv1.MachineState_MACHINE_STATE_FAILED {
		t.Errorf("drift %q, state %v", got, summary.GetState())
	}
}

func TestAClosedPeriodHasOneEventForEachMachine(t *testing.T) {
	s := newStore(t)
	january, _ := Period(hour(0))
	meter := func(now time.Time, want int) {
		t.Helper()
		var servers sync.WaitGroup
		for range 3 {
			servers.Go(func() {
				if err := Meter(t.Context(), s, now); err != nil {
					t.Error(err)
				}
			})
		}
		servers.Wait()
		if got := must(store.Get(t.Context(), s, func(r store.Reader) (int, error) { return r.UsageEvents(january) })); got != want {
			t.Errorf("on %v, January has %d events, want %d", now, got, want)
		}
	}
	eventOf := func(node string) string {
		return must(store.Get(t.Context(), s, func(r store.Reader) (*storev1.Usage, error) { return r.Usage(january, node) })).GetEventId()
	}
	finish(t, s, describedRun("a", "", hour(1)))
	finish(t, s, describedRun("a", "", hour(2)))
	finish(t, s, describedRun("b", "", hour(23)))
	finish(t, s, describedRun("february", "", hour(24)))
	meter(hour(23), 0)
	meter(hour(24*90), 2) // The server was down at the close.

	event := eventOf("a")
	finish(t, s, describedRun("a", "puppet", hour(3)))
	finish(t, s, describedRun("late", "puppet", hour(3)))
	if meter(hour(24*90), 3); eventOf("a") != event {
		t.Error("a late report metered its machine again")
	}
}
