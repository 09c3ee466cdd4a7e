package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestTheTrailAndTheEventsSayWhereARunGoes(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, oneApproval)
		f.Push(staged("v1", "").With("data/nodes/n4.yaml", "role: web\nlabels: {env: prod, team: shop}\n"))
		f.Wait(f.Start(&suilv1.StartRunRequest{Environment: "staging"}))
		applyApproved(f, &suilv1.StartRunRequest{Environment: "production"})

		for text, want := range map[string]string{
			"production": "APPLY_STARTED PLAN_APPROVED", "n3": "APPLY_STARTED PLAN_APPROVED", "on n1, n2 (staging)": "APPLY_STARTED", "every node": "",
		} {
			var got []string
			for _, entry := range fakefleet.Read(f, func(r store.Reader) ([]*suilv1.AuditEntry, error) {
				return audit.List(r, &suilv1.ListAuditEntriesRequest{Text: text}, store.Page[string]{Limit: 9})
			}) {
				got = append(got, strings.TrimPrefix(entry.GetAction().String(), "AUDIT_ACTION_"))
			}
			if strings.Join(got, " ") != want {
				f.Errorf("%q finds %v, want %s", text, got, want)
			}
		}

		var got []string
		for _, e := range fakefleet.Read(f, func(r store.Reader) ([]*suilv1.FleetEvent, error) { return r.FleetEvents(store.Page[int64]{Limit: 9}) }) {
			got = append(got, fmt.Sprint(e.GetType(), e.GetNodes(), e.GetLabels(), e.GetMixedLabels()))
		}
		const production = "[n3 n4] map[env:prod] [team=shop]"
		if want := []string{events.Finished + "[n1 n2] map[env:staging] []", events.Waiting + production, events.Finished + production}; !slices.Equal(got, want) {
			f.Errorf("the events are %q, want %q", got, want)
		}
	})
}
