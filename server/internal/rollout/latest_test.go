package rollout_test

import (
	"strings"
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestTheLatestPlanIsTheCallersOwnOrAPlanners(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, ""))
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
			return tx.PutToken(&storev1.Token{Hash: "h", Info: &suilv1.Token{Name: "pat", Actor: "user:pat", Role: suilv1.AccessRole_ACCESS_ROLE_PLANNER}})
		}))
		planAs := func(actor, node string) string {
			run, err := f.Engine.Start(f.Context(), fakefleet.As(actor), &suilv1.StartRunRequest{Mode: plan, Targets: &suilv1.Selector{Nodes: []string{node}}})
			f.Check(err)
			return f.Wait(run.GetId()).GetId()
		}
		wantApplied := func(actor, want string) {
			f.Helper()
			run, err := f.Engine.Start(f.Context(), fakefleet.As(actor), &suilv1.StartRunRequest{Mode: apply, PlanId: "latest"})
			got := run.GetPlanId()
			if err != nil {
				got = err.Error()
			} else {
				f.Wait(run.GetId())
			}
			if !strings.Contains(got, want) || (err == nil) != (got == want) {
				f.Errorf("%s got %q, want %q", actor, got, want)
			}
		}
		anns := planAs("user:ann", "n1")
		planAs("user:bob", "n2")
		wantApplied("user:cy", "is by user:bob")
		wantApplied("user:ann", anns)
		wantApplied("user:ann", "is by user:bob")
		wantApplied("user:cy", planAs("user:pat", "n2"))
		wantApplied("user:cy", "applied already")
	})
}
