package retention_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

const (
	day       = 24 * time.Hour
	unchanged = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED
	changed   = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
)

type bench struct {
	*testing.T
	path  string
	store store.Store
}

func newBench(t *testing.T) *bench {
	t.Helper()
	b := &bench{T: t, path: filepath.Join(t.TempDir(), "store.db")}
	s, err := bolt.Open(b.path, uuid.New())
	b.check(err)
	t.Cleanup(func() { b.check(s.Close()) })
	b.store = s
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) update(write func(store.Tx) error) {
	b.Helper()
	b.check(b.store.Update(b.Context(), write))
}

func (b *bench) sweepIn(d time.Duration) {
	b.Helper()
	b.check(retention.Sweep(b.Context(), b.store, time.Now().Add(d)))
}

// addRun stores a scheduled run that ended age ago, with a node for each status.
// Reports of the same status are the same content.
func (b *bench) addRun(age time.Duration, statuses ...suilv1.ConvergenceStatus) string {
	id, at := ledgerrow.NewID(), timestamppb.New(time.Now().Add(-age))
	b.update(func(tx store.Tx) error {
		errs := []error{
			tx.PutRun(&storev1.Run{Info: &suilv1.Run{Id: id, Trigger: suilv1.Trigger_TRIGGER_INTERVAL}}),
			tx.PutProgress(&storev1.Progress{RunId: id, Over: true}),
			tx.PutExpiring(&storev1.Expiring{Since: at, Subject: &storev1.Expiring_RunId{RunId: id}}),
		}
		for i, status := range statuses {
			name := fmt.Sprint("n", i)
			row := &suilv1.ConvergenceRun{
				Id: ledgerrow.NewID(), AccountId: tx.Account().String(), ResourceId: ledgerrow.MachineID(tx.Account(), name), Node: name,
				Tool: suilv1.Tool_TOOL_SUIL, Trigger: suilv1.Trigger_TRIGGER_INTERVAL, TriggeredBy: "schedule:enforce",
				ConfigRevision: "r", StartedAt: at, FinishedAt: at, Status: status,
			}
			report, err := store.Encode(&suilv1.Report{Status: status})
			errs = append(errs, err, report.Put(tx), tx.PutRow(row), tx.AppendEvents(id, &suilv1.Event{}, &suilv1.Event{}),
				tx.PutRunNode(&storev1.RunNode{RunId: id, Node: name, Position: int32(i + 1), RowId: row.GetId(), Report: report.Sum}))
		}
		return errors.Join(errs...)
	})
	return id
}

// wantLeft checks how many events and readable reports a run has.
func (b *bench) wantLeft(run string, events, reports int) {
	b.Helper()
	b.check(b.store.View(b.Context(), func(r store.Reader) error {
		left, first := r.Events(run, store.Page[int64]{Limit: 9999})
		nodes, err := r.RunNodes(run, store.Page[int32]{Limit: 9999})
		nodes = slices.DeleteFunc(nodes, func(node *storev1.RunNode) bool { return node.GetReport() == "" })
		for _, node := range nodes {
			err = errors.Join(err, store.Decode(r, node.GetReport(), &suilv1.Report{}))
		}
		if len(left) != events || len(nodes) != reports {
			b.Errorf("%d events and %d reports are left, want %d and %d", len(left), len(nodes), events, reports)
		}
		return errors.Join(first, err)
	}))
}

func TestReportThatAYoungerRunSharesStays(t *testing.T) {
	b := newBench(t)
	old, young := b.addRun(15*day, unchanged), b.addRun(13*day, unchanged)
	b.sweepIn(0)
	b.wantLeft(old, 0, 0)
	b.wantLeft(young, 2, 1)

	b.check(retention.Set(b.Context(), b.store, 30*day))
	b.sweepIn(16 * day)
	b.wantLeft(young, 2, 1)
	b.sweepIn(18 * day)
	b.wantLeft(young, 0, 0)
}

func TestLargeRunKeepsOnlyItsReportOfAChange(t *testing.T) {
	b := newBench(t)
	statuses := slices.Repeat([]suilv1.ConvergenceStatus{unchanged}, 600)
	statuses[3] = changed
	run := b.addRun(15*day, statuses...)
	b.sweepIn(0)
	b.wantLeft(run, 0, 1)
}

func TestQuietScheduledRunsLeaveOnlyTheirRows(t *testing.T) {
	b := newBench(t)
	for range 3 {
		b.addVisit(visit{})
	}
	b.sweepIn(15 * day)
	account := b.store.Account().String()
	b.check(b.store.Close())

	db, err := bbolt.Open(b.path, 0o600, &bbolt.Options{ReadOnly: true})
	b.check(err)
	defer db.Close()
	b.check(db.View(func(tx *bbolt.Tx) error {
		tables := tx.Bucket([]byte(account))
		return tables.ForEachBucket(func(name []byte) error {
			want := 0
			if strings.HasPrefix(string(name), "packed row") {
				want = 3
			} else if strings.HasPrefix(string(name), "row template") {
				want = 1
			}
			if got := tables.Bucket(name).Stats().KeyN; got != want {
				t.Errorf("the table %q has %d records, want %d", name, got, want)
			}
			return nil
		})
	}))
}

func TestImportedReportStaysOnlyIfItTellsOfAChange(t *testing.T) {
	b := newBench(t)
	for _, status := range []suilv1.ConvergenceStatus{unchanged, changed} {
		name, report := status.String(), &suilv1.Report{Status: status}
		_, err := ledger.Import(t.Context(), b.store, "user:a", []importer.Run{{Key: name, Report: report, Row: &suilv1.ConvergenceRun{
			Node: name, Tool: suilv1.Tool_TOOL_PUPPET, Trigger: suilv1.Trigger_TRIGGER_INTERVAL, ConfigRevision: "r",
			StartedAt: timestamppb.Now(), FinishedAt: timestamppb.Now(), Status: status,
		}}})
		b.check(err)
		b.sweepIn(15 * day)
		content, err := store.Encode(report)
		b.check(err)
		kept, err := store.Optional(store.Get(t.Context(), b.store, func(r store.Reader) (*suilv1.Report, error) { return history.ImportedReport(r, content.Sum) }))
		if err != nil || (kept != nil) != (status == changed) {
			t.Errorf("%s: the store has %v (%v)", name, kept, err)
		}
	}
}

func TestFleetEventsWaitForTheirWebhooks(t *testing.T) {
	b := newBench(t)
	b.check(retention.Set(b.Context(), b.store, day))
	b.update(func(tx store.Tx) error {
		halted := &suilv1.Run{State: suilv1.RunState_RUN_STATE_HALTED}
		return errors.Join(events.RunEnded(tx, halted), events.RunEnded(tx, halted), events.RunEnded(tx, halted),
			tx.PutWebhook(&storev1.Webhook{Id: "behind", Delivered: 1, SeenAt: timestamppb.Now()}))
	})
	for _, step := range []struct {
		in   time.Duration
		left int
	}{{time.Hour, 3}, {2 * day, 2}, {15 * day, 0}} {
		b.sweepIn(step.in)
		events, err := store.Get(t.Context(), b.store, func(r store.Reader) ([]*suilv1.FleetEvent, error) {
			return r.FleetEvents(store.Page[int64]{Limit: 9})
		})
		if err != nil || len(events) != step.left {
			t.Errorf("after %v: %d events (%v), want %d", step.in, len(events), err, step.left)
		}
	}
}
