package audit_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// trail holds entries, newest first.
type trail []*suilv1.AuditEntry

func (t *trail) AuditEntries(page store.Page[string]) (found []*suilv1.AuditEntry, _ error) {
	for _, entry := range *t {
		if (page.After == "" || entry.GetId() < page.After) && len(found) < page.Limit {
			found = append(found, entry)
		}
	}
	return found, nil
}

func (t *trail) PutAuditEntry(entry *suilv1.AuditEntry) error {
	*t = slices.Insert(*t, 0, entry)
	return nil
}

func TestPagesHoldEachMatchingEntryOnce(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(step int) time.Time { return start.Add(time.Duration(step) * 20 * time.Second) }
	calledBy := map[string][]string{
		"":           {"user:ann", "user:ann#2", "user:anna", "pipeline:ann"},
		"ann":        {"user:ann", "user:ann#2"},
		"user:ann":   {"user:ann", "user:ann#2"},
		"user:ann#2": {"user:ann#2"},
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"", "ann", "user:ann", "user:ann#2"}).Draw(t, "actor")
		since, until := rapid.IntRange(-1, 10).Draw(t, "since"), rapid.IntRange(10, 31).Draw(t, "until")
		var all, want, got trail
		for i, actor := range rapid.SliceOfN(rapid.SampledFrom(calledBy[""]), 30, 30).Draw(t, "actors") {
			entry := &suilv1.AuditEntry{Id: fmt.Sprint(ledgerrow.IDBound(at(i)), "-7"), Time: timestamppb.New(at(i)), Actor: actor}
			if all = slices.Insert(all, 0, entry); since <= i && i < until && slices.Contains(calledBy[name], actor) {
				want = slices.Insert(want, 0, entry)
			}
		}
		req := &suilv1.ListAuditEntriesRequest{Actor: name, Since: timestamppb.New(at(since)), Until: timestamppb.New(at(until))}
		for page := (store.Page[string]{Limit: rapid.IntRange(1, 5).Draw(t, "limit")}); ; page.After = got[len(got)-1].GetId() {
			entries, err := audit.List(&all, req, page)
			if err != nil {
				t.Fatal(err)
			}
			if got = append(got, entries...); len(entries) < page.Limit {
				break
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// runTrail is a trail whose every run has the same record and nodes.
type runTrail struct {
	trail
	record *storev1.Run
	nodes  int
}

func (t *runTrail) Run(string) (*storev1.Run, error) { return t.record, nil }

func (t *runTrail) RunNodes(string, store.Page[int32]) (nodes []*storev1.RunNode, _ error) {
	for i := range t.nodes {
		nodes = append(nodes, &storev1.RunNode{Node: fmt.Sprint("n", i)})
	}
	return nodes, nil
}

func TestARunIsFoundByAnyNodeEnvironmentOrCommit(t *testing.T) {
	for text, want := range map[string]int{"n999": 1, "production": 1, "c0ffee": 1, "abc": 1, "n1000": 0, "staging": 0} {
		entries := &runTrail{nodes: 1000, record: &storev1.Run{Info: &suilv1.Run{Revision: "abcdef", Commit: "c0ffee12"}, Environments: []string{"production"}}}
		if err := audit.Run(entries, "user:ann", suilv1.AuditAction_AUDIT_ACTION_PLAN_APPROVED, "r", ""); err != nil {
			t.Fatal(err)
		}
		found, err := audit.List(entries, &suilv1.ListAuditEntriesRequest{Text: text}, store.Page[string]{Limit: 9})
		if err != nil || len(found) != want || want > 0 && (len(found[0].GetNodes()) != 100 || found[0].GetNodeCount() != 1000) {
			t.Errorf("%s finds %v, %v; want %d with the first 100 nodes", text, found, err, want)
		}
	}
}

func TestARunsEntrySaysWhatItDidButNotItsParams(t *testing.T) {
	const apply = suilv1.RunMode_RUN_MODE_APPLY
	task := &suilv1.Run_Task{Task: &suilv1.TaskCall{Name: "db.load", Params: []*suilv1.Param{{Name: "key", Value: "hunter2"}}}}
	for want, run := range map[string]*suilv1.Run{
		"": {Mode: suilv1.RunMode_RUN_MODE_PLAN, Action: task},
		"revision 0123456789ab on 4 nodes of role web (live), by plan p": {Mode: apply, Revision: "0123456789abcdef", PlanId: "p", Targets: &suilv1.Selector{Roles: []string{"web"}}},
		"db.load on 4 nodes (live), resuming r":                          {Mode: apply, Action: task, ResumedFrom: "r"},
		`echo "a b" "" "\x1b" (as www) on 4 nodes (live)`:                {Action: &suilv1.Run_Command{Command: &suilv1.CommandCall{Argv: []string{"echo", "a b", "", "\x1b"}, User: "www"}}},
	} {
		entries := runTrail{nodes: 4, record: &storev1.Run{Info: run, Environments: []string{"live"}}}
		var got string
		if err := audit.RunStarted(&entries, run); err != nil {
			t.Fatal(err)
		}
		for _, entry := range entries.trail {
			got += entry.GetDetail()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
