package retention_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// visit is a run of the node "n" that has just ended. The zero value is a scheduled one.
type visit struct {
	asked, changed, approved bool
	// catalog and note tell catalogues and reports apart.
	catalog, note string
	took          time.Duration
}

func (b *bench) addVisit(v visit) string {
	id, at := ledgerrow.NewID(), timestamppb.Now()
	trigger, status := suilv1.Trigger_TRIGGER_INTERVAL, unchanged
	if v.asked {
		trigger = suilv1.Trigger_TRIGGER_PUSH
	}
	if v.changed {
		status = changed
	}
	result := &suilv1.Report{Status: status, Resources: []*suilv1.ResourceResult{{Message: v.note, Duration: durationpb.New(v.took)}}}
	fingerprint, err := retention.Fingerprint(result)
	b.check(err)
	report, err := store.Encode(result)
	b.check(err)
	catalog, err := store.Encode(&suilv1.Catalog{Digest: v.catalog})
	b.check(err)
	config, err := store.Encode(&suilv1.ValueMap{})
	b.check(err)
	b.update(func(tx store.Tx) error {
		row := &suilv1.ConvergenceRun{
			Id: ledgerrow.NewID(), AccountId: tx.Account().String(), ResourceId: ledgerrow.MachineID(tx.Account(), "n"), Node: "n",
			Tool: suilv1.Tool_TOOL_SUIL, Trigger: trigger, TriggeredBy: "schedule:enforce", ConfigRevision: "r",
			StartedAt: at, FinishedAt: at, Status: status, ExternalRef: id, ReportRef: id + "/n",
		}
		ended := &storev1.Expiring{Since: at, Subject: &storev1.Expiring_RunId{RunId: id}}
		err := errors.Join(
			tx.PutRun(&storev1.Run{Approved: v.approved, Info: &suilv1.Run{Id: id, Trigger: trigger, FinishedAt: at}}),
			tx.PutProgress(&storev1.Progress{RunId: id, Over: true}), tx.AppendEvents(id, &suilv1.Event{}), tx.PutExpiring(ended),
			report.Put(tx), catalog.Put(tx), config.Put(tx), tx.PutRow(row),
			tx.PutRunNode(&storev1.RunNode{
				RunId: id, Node: "n", Position: 1, State: suilv1.RunNodeState_RUN_NODE_STATE_FINISHED, RowId: row.GetId(),
				Report: report.Sum, Catalog: catalog.Sum, Config: config.Sum, Fingerprint: fingerprint,
			}))
		if err != nil || v.asked {
			return err
		}
		return retention.Fold(tx, id)
	})
	return id
}

func (b *bench) runsLeft() (ids []string) {
	runs, err := store.Get(b.Context(), b.store, func(r store.Reader) ([]*storev1.Run, error) { return r.Runs("", store.Page[string]{Limit: 99}) })
	b.check(err)
	for _, run := range slices.Backward(runs) {
		ids = append(ids, run.GetInfo().GetId())
	}
	return ids
}

func TestOnlyTheLastOfRunsThatWentAlikeIsKept(t *testing.T) {
	b := newBench(t)
	visits := []struct {
		visit
		kept bool
	}{
		{visit{asked: true}, true},
		{visit{took: 1}, false},
		{visit{took: 2}, false},
		{visit{took: 2}, true},
		{visit{note: "other"}, true},
		{visit{changed: true}, true},
		{visit{changed: true}, true},
		{visit{}, true},
		{visit{catalog: "next", approved: true}, true},
		{visit{catalog: "next"}, false},
		{visit{catalog: "next"}, true},
	}
	var all, kept []string
	for _, v := range visits {
		if all = append(all, b.addVisit(v.visit)); v.kept {
			kept = append(kept, all[len(all)-1])
		}
	}
	if !slices.Equal(b.runsLeft(), kept) {
		t.Fatalf("of the runs %q,\n%q are left, want\n%q", all, b.runsLeft(), kept)
	}

	b.check(b.store.View(t.Context(), func(r store.Reader) error {
		for i, v := range visits {
			report, first := history.FindReport(r, all[i], "n")
			saved, second := history.FindCatalog(r, all[i][24:], "n") // The end of its id names a run too.
			if err := errors.Join(first, second); err != nil {
				return err
			}
			result := report.GetResources()[0]
			if result.GetMessage() != v.note || saved.GetCatalog().GetDigest() != v.catalog || (result.GetDuration() != nil) != v.kept {
				t.Errorf("run %d has %v and %v", i, report, saved)
			}
		}
		if _, err := history.Find(r, all[1]); err == nil || !strings.Contains(fault.Text(err), "as the later run "+all[3]) {
			t.Errorf("looking for a run that was repeated: %v", err)
		}
		if _, err := history.FindReport(r, all[1]+"0", "n"); err == nil {
			t.Error("a run that never was has a report")
		}
		return nil
	}))

	b.sweepIn(15 * day)
	_, err := store.Get(t.Context(), b.store, func(r store.Reader) (*suilv1.Report, error) { return history.FindReport(r, all[1], "n") })
	if err == nil || !strings.Contains(fault.Text(err), "expired") {
		t.Errorf("the report of a repeated run, after the retention: %v", err)
	}
}

func TestAReportThatIsSealedAgainIsStillARepeat(t *testing.T) {
	fingerprint := func(output, sealed string) string {
		sum, err := retention.Fingerprint(&suilv1.Report{Resources: []*suilv1.ResourceResult{{Output: output, Sealed: []byte(sealed)}}})
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	if first := fingerprint("a", "1"); first != fingerprint("a", "2") || first == fingerprint("b", "1") {
		t.Error("only the sealed part is to be ignored")
	}
}
