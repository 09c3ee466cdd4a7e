package events_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

func open(t *testing.T) store.Store {
	t.Helper()
	s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func recorded(t *testing.T, s store.Store) []*suilv1.FleetEvent {
	t.Helper()
	all, err := store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.FleetEvent, error) {
		return r.FleetEvents(store.Page[int64]{Limit: 99})
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEachSilenceIsAnnouncedOnceAmongServers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t)
		first, second := timestamppb.Now(), timestamppb.New(time.Now().Add(time.Hour))
		for _, machine := range []*suilv1.Machine{
			{Name: "a", Stale: true},
			{Name: "a", LastSuccessAt: first},
			{Name: "a", LastSuccessAt: second, Stale: true},
			{Name: "a", LastSuccessAt: first, Stale: true}, // a server that is behind
			{Name: "a", LastSuccessAt: second, Stale: true},
		} {
			var servers sync.WaitGroup
			for range 3 {
				servers.Go(func() {
					if err := events.AnnounceSilences(t.Context(), s, []*suilv1.Machine{machine}); err != nil {
						t.Error(err)
					}
				})
			}
			servers.Wait()
		}
		var got []string
		for _, event := range recorded(t, s) {
			got = append(got, fmt.Sprintf("%d %s %s: %s", event.GetSequence(), event.GetType(), event.GetNode(), event.GetMessage()))
		}
		want := []string{"1 node.stale a: no successful run yet", "2 node.stale a: no successful run since 2000-01-01T01:00:00Z"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestEventsStaySmall(t *testing.T) {
	s, long := open(t), "x"+strings.Repeat("é", 1<<16)
	failed := &suilv1.ConvergenceRun{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED, Failure: &suilv1.Failure{Message: long}}
	repaired := slices.Repeat([]*suilv1.ResourceId{{Kind: "file", Name: "/etc/motd"}}, 5000)
	for _, row := range []*suilv1.ConvergenceRun{failed, {Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED}} {
		if err := s.Update(t.Context(), func(tx store.Tx) error {
			return events.RowFinished(tx, events.Row{Row: row, Corrected: true, Repaired: repaired})
		}); err != nil {
			t.Fatal(err)
		}
	}
	got := recorded(t, s)
	if len(got) != 2 || proto.Size(got[0]) > 4096 || proto.Size(got[1]) > 4096 || got[1].GetMessage() != "repaired file[/etc/motd] and 4999 more" {
		t.Errorf("got %.500v", got)
	}
	if failed.GetFailure().GetMessage() != long {
		t.Error("the ledger's row was cut short too")
	}
}

func TestOnlyAnApplyOfTheSiteIsAnnouncedAsARollout(t *testing.T) {
	const apply, succeeded = suilv1.RunMode_RUN_MODE_APPLY, suilv1.RunState_RUN_STATE_SUCCEEDED
	s := open(t)
	for _, run := range []*suilv1.Run{
		{Mode: suilv1.RunMode_RUN_MODE_PLAN, State: succeeded},
		{Mode: apply, State: succeeded, Trigger: suilv1.Trigger_TRIGGER_INTERVAL},
		{Mode: apply, State: succeeded, Action: &suilv1.Run_Command{Command: new(suilv1.CommandCall)}},
		{Mode: apply, State: succeeded, Trigger: suilv1.Trigger_TRIGGER_EVENT, Counts: &suilv1.NodeCounts{Changed: 2, Unchanged: 1}},
		{Mode: apply, State: suilv1.RunState_RUN_STATE_CANCELED, Counts: &suilv1.NodeCounts{Unreachable: 1, Pending: 3}},
		{Mode: apply, State: suilv1.RunState_RUN_STATE_HALTED, Message: "too many failed"},
	} {
		if err := s.Update(t.Context(), func(tx store.Tx) error { return events.RunEnded(tx, run) }); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, event := range recorded(t, s) {
		got = append(got, event.GetType()+" "+event.GetMessage())
	}
	want := []string{
		"rollout.finished rollout succeeded: 2 changed, 1 unchanged",
		"rollout.finished rollout canceled: 1 unreachable, 3 never tried",
		"rollout.halted too many failed",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
