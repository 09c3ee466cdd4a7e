package rollout_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/environment"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

const (
	inStaging    = "role: web\nlabels: {env: staging}\n"
	inProduction = "role: web\nlabels: {env: prod}\n"
	// The fake clock starts at midnight on a Saturday.
	weekends    = "freezes: [{days: [sat, sun], reason: weekend}]"
	oneApproval = "approvals: 1"
)

// staged returns a site with n1 and n2 in staging, and n3 and n4 in production.
func staged(text, common string) fakefleet.Site {
	return withScribble(fakefleet.NewSite(text, 4, common)).
		With("data/nodes/n1.yaml", inStaging).With("data/nodes/n2.yaml", inStaging).
		With("data/nodes/n3.yaml", inProduction).With("data/nodes/n4.yaml", inProduction)
}

// enforce brings a policy into force, with these rules for production.
func enforce(f *fakefleet.Fleet, rules string) {
	f.Helper()
	p, err := policy.Parse("policy.yaml", fmt.Appendf(nil, "environments: {staging: {labels: {env: staging}}, production: {labels: {env: prod}, %s}}", rules))
	f.Check(err)
	f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error { return errors.Join(tx.PutPolicy(p), rollout.ReviewWaiting(tx)) }))
}

func onNodes(nodes ...string) *suilv1.StartRunRequest {
	return &suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: nodes}}
}

// try starts a run as ann, which is an apply unless the request says otherwise, and returns why it was refused.
func try(f *fakefleet.Fleet, req *suilv1.StartRunRequest, scope ...string) error {
	req.Mode = cmp.Or(req.GetMode(), apply)
	_, err := f.Engine.Start(f.Context(), fakefleet.As("user:ann", scope...), req)
	return err
}

func resume(f *fakefleet.Fleet, run *suilv1.Run) (*suilv1.Run, error) {
	return f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: run.GetId(), Mode: apply})
}

func wantRefusal(f *fakefleet.Fleet, err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(fault.Text(err), want) {
		f.Errorf("the answer is %v, want a refusal with %q", err, want)
	}
}

// waitingPlan asks for an apply that needs approval, and returns the plan that it leaves.
func waitingPlan(f *fakefleet.Fleet, req *suilv1.StartRunRequest) string {
	f.Helper()
	req.RequestApproval = true
	run := f.Wait(f.Start(req))
	if run.GetMode() != plan || !run.GetApproval().GetRequested() {
		f.Fatalf("the run is not a plan that waits: %v", run)
	}
	return run.GetId()
}

func approveAs(f *fakefleet.Fleet, id, actor string, scope ...string) error {
	_, err := f.Engine.Approve(f.Context(), fakefleet.As(actor, scope...), id, "")
	return err
}

func applyApproved(f *fakefleet.Fleet, req *suilv1.StartRunRequest) *suilv1.Run {
	f.Helper()
	id := waitingPlan(f, req)
	f.Check(approveAs(f, id, "user:bob"))
	return f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: id}))
}

func wantWaiting(f *fakefleet.Fleet, want ...string) {
	f.Helper()
	var got []string
	for _, run := range fakefleet.Read(f, func(r store.Reader) ([]*suilv1.Run, error) { return rollout.Waiting(r, store.Page[string]{Limit: 10}) }) {
		got = append(got, run.GetId())
	}
	if !slices.Equal(got, want) {
		f.Errorf("the waiting plans are %v, want %v", got, want)
	}
}

func TestAnApprovalIsByAnotherPersonForOneApplyOfJustThatPlan(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, "approvals: 2")
		other := f.Push(staged("v0", ""))
		f.Push(staged("v1", ""))
		wantRefusal(f, try(f, onNodes("n3")), "production needs the approval of 2 other people")
		id := waitingPlan(f, onNodes("n3"))
		wantWaiting(f, id)
		wantEnd(f, f.Apply("n1"), "succeeded, 1 changed")

		wantRefusal(f, approveAs(f, id, "user:ann#2"), "is your own")
		wantRefusal(f, approveAs(f, "latest", "user:bob"), "name the plan by its id")
		wantRefusal(f, approveAs(f, id, "user:bob", "staging"), "the token is limited to staging, and n3 is in production")
		f.Check(approveAs(f, id, "user:bob"))
		f.Check(approveAs(f, id, "user:bob#2"))
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: id}), "it has 1 of the 2")
		f.Check(approveAs(f, id, "user:cy", "production"))

		for want, req := range map[string]*suilv1.StartRunRequest{
			"another revision":       {Revision: other},
			"other rollout settings": {Rollout: &suilv1.Rollout{Parallel: 77}},
			"no --override-pause":    {OverridePause: true},
			"another bootstrap user": {BootstrapUser: "root"},
		} {
			req.PlanId = id
			wantRefusal(f, try(f, req), want)
		}
		wantHolds(f, "n3", "")
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: id})), "succeeded, 1 changed")
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: id}), "has been applied already")
		wantWaiting(f)
	})
}

func TestAPlanThatIsRejectedOrTooOldCannotBeApplied(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, "approvals: 1, plans_expire: 1h")
		f.Push(staged("v1", ""))
		rejected, old := waitingPlan(f, onNodes("n3")), waitingPlan(f, onNodes("n3"))
		f.Check(cmp.Or(approveAs(f, rejected, "user:bob"), approveAs(f, old, "user:bob")))
		_, err := f.Engine.Reject(f.Context(), fakefleet.As("user:cy"), rejected, "not today")
		f.Check(err)
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: rejected}), "was rejected by user:cy: not today")
		wantRefusal(f, approveAs(f, rejected, "user:di"), "was rejected")
		wantWaiting(f, old)
		time.Sleep(time.Hour)
		wantWaiting(f)
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: old}), "has expired")
	})
}

func TestOnlyAnApprovedApplyIsResumedWithoutApprovalAndOnlyOnce(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", "rollout: {stages: [{nodes: n3}]}"))
		f.Machine("n4").SetReadOnly(true)
		unapproved := f.Apply("n4")
		enforce(f, oneApproval)
		_, err := resume(f, unapproved)
		wantRefusal(f, err, "needs the approval")

		approved := applyApproved(f, onNodes("n3", "n4"))
		wantEnd(f, approved, "failed, 1 changed, 1 failed")
		f.Machine("n4").SetReadOnly(false)
		resumed, err := resume(f, approved)
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "succeeded, 1 changed")
		_, err = resume(f, approved)
		wantRefusal(f, err, "has been resumed already")
	})
}

func TestANewLabelNameOrAddressIsNoWayOut(t *testing.T) {
	s := staged("v2", "")
	renamed := func(address string) fakefleet.Site {
		renamed := s.With("data/nodes/x.yaml", inStaging+"deployment: {ssh_host: "+address+"}")
		delete(renamed, "data/nodes/n3.yaml")
		return renamed
	}
	for name, c := range map[string]struct {
		site fakefleet.Site
		node string
	}{
		"relabelled":    {s.With("data/nodes/n3.yaml", inStaging), "n3"},
		"renamed":       {renamed("n3"), "x"},
		"a second name": {s.With("data/nodes/x.yaml", "role: web\ndeployment: {ssh_host: n3, ssh_port: 22}"), "x"},
		"readdressed":   {s.With("data/nodes/n1.yaml", inStaging+"deployment: {ssh_host: n3}"), "n1"},
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				f.Push(staged("v1", ""))
				f.Apply()
				f.Push(c.site)
				enforce(f, "approvals: 1")
				_, err := ledger.Forget(f.Context(), f.Store, f.Library, "user:ann", &suilv1.Selector{Nodes: []string{"n3"}})
				f.Check(err)
				wantRefusal(f, try(f, onNodes(c.node)), "production needs the approval")
				wantRefusal(f, try(f, onNodes(c.node), "staging"), "the token is limited to staging")

				wantEnd(f, applyApproved(f, onNodes(c.node)), "succeeded, 1 changed")
				wantEnd(f, f.Apply(c.node), "succeeded, 1 unchanged") // People have approved its move.
			})
		})
	}
}

func TestANodeStaysInItsEnvironmentBeforeItsFirstApplyAndAfterAFailedMove(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, oneApproval)
		f.Push(staged("v1", ""))
		applyApproved(f, onNodes("n4"))
		f.Push(staged("v2", "").With("data/nodes/n3.yaml", "role: web").With("data/nodes/n4.yaml", "role: web"))
		wantRefusal(f, try(f, onNodes("n3")), "needs the approval")
		f.Machine("n4").SetReadOnly(true)
		wantEnd(f, applyApproved(f, onNodes("n4")), "failed, 1 failed")
		wantRefusal(f, try(f, onNodes("n4")), "needs the approval")
	})
}

func TestAMachineIsRecognizedAtAnotherAddress(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", ""))
		f.Apply()
		enforce(f, oneApproval)
		f.Machine("alias").SetIdentity("n3", "n3")
		f.Push(staged("v2", "").With("data/nodes/n1.yaml", inStaging+"deployment: {ssh_host: alias}"))
		run := f.Apply("n1")
		wantEnd(f, run, "failed, 1 failed")
		wantRefusedAtLogin(f, run, "n1")
		wantHolds(f, "alias", "")
		wantRefusal(f, try(f, onNodes("n1")), "production needs the approval")

		f.Push(staged("v2", "")) // The address was a mistake.
		wantEnd(f, f.Apply("n1"), "succeeded, 1 changed")
	})
}

func TestProductionTakesOnlyWhatConvergedOnAllOfStagingOrOnItself(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		const refusal = "production takes only a revision that has converged on staging"
		had := f.Push(staged("v0", ""))
		f.Apply("n3", "n4")
		enforce(f, "from: staging")
		v1 := f.Push(staged("v1", ""))
		f.Apply("n1")
		f.Wait(f.Start(&suilv1.StartRunRequest{Environment: "staging", Modules: []string{"motd"}}))
		wantRefusal(f, try(f, onNodes("n3")), refusal)
		_, err := f.Engine.StartTask(f.Context(), fakefleet.As("user:ann"), &suilv1.StartTaskRequest{
			Run: &suilv1.StartRunRequest{Mode: apply, Environment: "production"}, Task: &suilv1.TaskCall{Name: "motd.scribble"},
		})
		wantRefusal(f, err, refusal)
		f.Apply("n2")
		for _, revision := range []string{v1, had} {
			req := onNodes("n3")
			req.Revision = revision
			wantEnd(f, f.Wait(f.Start(req)), "succeeded, 1 changed")
		}

		f.Push(staged("v2", "").With("data/nodes/n2.yaml", inProduction)) // It moves, and must not wait for itself.
		wantRefusal(f, try(f, onNodes("n2")), refusal)
		f.Apply("n1")
		wantEnd(f, f.Apply("n2"), "succeeded, 1 changed")
	})
}

func TestAFreezeHaltsARunAtItsNextWave(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, "freezes: [{from: 2000-01-01 00:05, until: 2000-01-01 01:00}]")
		f.Push(staged("v1", "rollout: {waves: [1], wave_wait: 10m}"))
		halted := f.Wait(f.Start(&suilv1.StartRunRequest{Environment: "production"}))
		wantEnd(f, halted, "halted, 1 changed, 1 skipped")
		_, err := resume(f, halted)
		wantRefusal(f, err, "production is frozen until 2000-01-01 01:00 (UTC)")
		time.Sleep(time.Hour)
		resumed, err := resume(f, halted)
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "succeeded, 1 changed")
	})
}

func TestANewPolicyReachesARunThatIsUnderWay(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", "rollout: {waves: [1]}"))
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime / 2)
		enforce(f, oneApproval)
		wantEnd(f, f.Wait(id), "halted, 2 changed, 1 skipped, 1 untried")
	})
}

func TestInAFreezeOnlyTheScheduleAndAnOverrideChangeANode(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", "schedule: {interval: 30m, splay: 0s}"))
		f.Apply()
		enforce(f, weekends)
		f.Machine("n3").Edit("drift")
		wantRefusal(f, try(f, onNodes("n3")), "production is frozen on sat and sun (UTC): weekend")
		_, err := f.Engine.StartCommand(f.Context(), fakefleet.As("user:ann"), &suilv1.StartCommandRequest{
			Run: &suilv1.StartRunRequest{Mode: apply}, Command: &suilv1.CommandCall{Argv: []string{"true"}},
		})
		wantRefusal(f, err, "is frozen")
		booted, err := f.Scheduler.Converge(f.Context(), fakefleet.As("user:ann"), "n3")
		f.Check(err)
		f.Wait(booted.GetId())
		wantHolds(f, "n3", "drift")
		time.Sleep(time.Hour)
		wantHolds(f, "n3", "v1")

		f.Push(staged("v2", ""))
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{Environment: "production", OverridePolicy: "outage"})), "succeeded, 2 changed")
		entries := fakefleet.Read(f, func(r store.Reader) ([]*suilv1.AuditEntry, error) {
			return r.AuditEntries(store.Page[string]{Limit: 5})
		})
		if !slices.ContainsFunc(entries, func(e *suilv1.AuditEntry) bool {
			return e.GetAction() == suilv1.AuditAction_AUDIT_ACTION_POLICY_OVERRIDDEN && e.GetDetail() == "outage"
		}) {
			f.Errorf("the audit trail lacks the override: %v", entries)
		}
	})
}

func TestTheNodesThatHooksRunOnAreUnderPolicyToo(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 2, "waves: [1], ", drainOnLB).With("data/nodes/lb1.yaml", "role: lb\nlabels: {env: prod}").
			With("data/nodes/n1.yaml", inStaging).With("data/nodes/n2.yaml", inStaging))
		enforce(f, oneApproval)
		wantRefusal(f, try(f, onNodes("n1")), "the hook lb.drain/lb.enable runs on lb1, which is in production: production needs the approval")
		wantRefusal(f, try(f, onNodes("n1"), "staging"), "the hook lb.drain/lb.enable runs on lb1: the token is limited to staging")
		enforce(f, "from: staging")
		wantRefusal(f, try(f, onNodes("n1")), "hint: run the hook on a node of its own environment")

		start := time.Now()
		enforce(f, "freezes: [{from: 2000-01-01 00:00:30}]") // It begins while n1 is being drained.
		wantEnd(f, f.Apply("n1", "n2"), "failed, 1 changed, 1 failed")
		wantOrder(f, start, "lb1 n1 lb1")
		wantOwed(f, "n1", "")
	})
}

func TestAnAutomaticRolloutTakesOnlyWhatPolicyAllowsAtOnce(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, "from: staging")
		run := rollOut(f, staged("v1", automatic))
		wantEnd(f, run, "succeeded, 2 changed")
		if got := fmt.Sprint(run.GetProblems()); !strings.Contains(got, "it leaves out 2 of the nodes") {
			f.Errorf("the run's warnings are %s", got)
		}
		wantHolds(f, "n3", "")

		onlyProduction := staged("v2", automatic).With("data/nodes/n1.yaml", inProduction).With("data/nodes/n2.yaml", inProduction)
		refused := rollOut(f, onlyProduction)
		wantEnd(f, refused, "halted, 4 untried")
		if !strings.Contains(refused.GetMessage(), "production takes only") || fakefleet.Read(f, store.Reader.Calendar).GetRolloutOwed() {
			f.Errorf("a rollout with no node does not say why, or is still owed: %v", refused)
		}
	})
}

func TestARollbackReturnsToWhatTheNodesHadBefore(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, "approvals: 0")
		names := map[string]string{}
		push := func(text string) string {
			id := f.Push(staged(text, "rollout: {max_failures: 100%}"))
			names[id] = text
			return id
		}
		step := func(revision, want string) {
			f.Helper()
			f.Wait(f.Start(&suilv1.StartRunRequest{Environment: "production", Revision: revision}))
			all, err := environment.List(f.Context(), f.Store, f.Library)
			f.Check(err)
			if got := fmt.Sprintf("%s %v back to %s", names[all[1].GetRevision()], all[1].GetBehind(), names[all[1].GetRollbackRevision()]); got != want {
				f.Errorf("production is at %s, want %s", got, want)
			}
		}
		v1 := push("v1")
		step(v1, "v1 [] back to ")
		v2 := push("v2")
		step(v2, "v2 [] back to v1")
		f.Machine("n4").SetReadOnly(true)
		step(v1, "v1 [n4] back to v1")
		f.Machine("n4").SetReadOnly(false)
		step(v1, "v1 [] back to v2")
		f.Machine("n4").SetDown(true)
		step(push("v3"), "v3 [n4] back to v1")
		step(push("v4"), "v4 [n4] back to v3")
		f.Machine("n3").SetReadOnly(true)
		step(push("v5"), "v5 [n3 n4] back to v4")
	})
}

func wantRefusedAtLogin(f *fakefleet.Fleet, run *suilv1.Run, node string) {
	f.Helper()
	failure := fakefleet.Read(f, func(r store.Reader) (*suilv1.RunNode, error) {
		part, err := r.RunNode(run.GetId(), node)
		f.Check(err)
		return history.DescribeNode(r, part)
	}).GetRow().GetFailure()
	if failure.GetReason() != suilv1.FailureReason_FAILURE_REASON_APPLY || !strings.Contains(failure.GetMessage(), "it is the machine of the node n3") {
		f.Errorf("the failure is %v", failure)
	}
}

func TestACommandRecognizesAMachineAtAnotherAddress(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", ""))
		f.Apply()
		enforce(f, weekends)
		f.Machine("alias").SetIdentity("n3", "n3")
		f.Push(staged("v1", "").With("data/nodes/x.yaml", inStaging+"deployment: {ssh_host: alias}"))
		req := &suilv1.StartCommandRequest{Run: onNodes("x"), Command: &suilv1.CommandCall{Argv: []string{"true"}}}
		req.Run.Mode = apply
		run, err := f.Engine.StartCommand(f.Context(), fakefleet.As("user:ann"), req)
		f.Check(err)
		wantRefusedAtLogin(f, f.Wait(run.GetId()), "x")
	})
}

func TestARefusalNamesTheNodeThatIsOnItsWayOut(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(staged("v1", ""))
		f.Apply()
		enforce(f, "from: staging")
		f.Push(staged("v2", "").With("data/nodes/n4.yaml", inStaging))
		err := try(f, &suilv1.StartRunRequest{Environment: "staging"})
		wantRefusal(f, err, "n4 has new labels, but stays in production until they are applied")
		wantRefusal(f, err, "hint: apply to the other nodes first")
		f.Apply("n1", "n2")
		wantEnd(f, f.Apply("n4"), "succeeded, 1 changed")
	})
}

func TestTheHooksOfABootKeepToScopeAndFreezesAndAreAudited(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(balanced("v1", 1, "", drainOnLB).With("data/nodes/lb1.yaml", "role: lb\nlabels: {env: prod}").With("data/nodes/n1.yaml", inStaging))
		f.Apply()
		f.Push(balanced("v1", 1, "").With("data/nodes/n1.yaml", inStaging)) // Only the hold has the hook.
		f.Machine("n1").Edit("drift")
		time.Sleep(time.Second)
		start := time.Now()
		boot := func(scope ...string) (*suilv1.Run, error) {
			run, err := f.Scheduler.Converge(f.Context(), fakefleet.As("user:sam", scope...), "n1")
			if err != nil {
				return nil, err
			}
			return f.Wait(run.GetId()), nil
		}

		enforce(f, weekends)
		_, err := boot("staging")
		wantRefusal(f, err, "the hooks of n1 may not run: the token is limited to staging, and lb1 is in production")
		_, err = boot()
		f.Check(err)
		wantHolds(f, "n1", "drift")

		enforce(f, oneApproval)
		run, err := boot("staging", "production")
		f.Check(err)
		wantOrder(f, start, "lb1 n1 lb1")
		last := fakefleet.Read(f, func(r store.Reader) ([]*suilv1.AuditEntry, error) {
			return r.AuditEntries(store.Page[string]{Limit: 1})
		})[0]
		if last.GetActor() != "user:sam" || last.GetSubject() != run.GetId() {
			f.Errorf("the last audit entry is %v", last)
		}
	})
}

func TestARejectionStopsAnApplyAndItsResumption(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, oneApproval)
		f.Push(staged("v1", "rollout: {waves: [1], wave_wait: 10m}"))
		reject := func(id string) error {
			_, err := f.Engine.Reject(f.Context(), fakefleet.As("user:bob"), id, "stop")
			return err
		}
		id := waitingPlan(f, onNodes("n3", "n4"))
		f.Check(approveAs(f, id, "user:bob"))
		running := f.Start(&suilv1.StartRunRequest{PlanId: id})
		time.Sleep(5 * time.Minute)
		f.Check(reject(id))
		halted := f.Wait(running)
		wantEnd(f, halted, "halted, 1 changed, 1 skipped")
		_, err := resume(f, halted)
		wantRefusal(f, err, "needs the approval")
		wantRefusal(f, reject(applyApproved(f, onNodes("n4")).GetPlanId()), "has been applied already")
	})
}

func TestAnApprovalEndsWhenItsTokenIsRevokedButNotWhenThatExpires(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, oneApproval)
		f.Push(staged("v1", ""))
		create := func() {
			f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
				req := &suilv1.CreateTokenRequest{Name: "eve", Role: suilv1.AccessRole_ACCESS_ROLE_OPERATOR, Lifetime: durationpb.New(time.Hour)}
				_, err := token.Create(tx, "user:admin", req, token.NewSecret())
				return err
			}))
		}
		id := waitingPlan(f, onNodes("n3"))
		create()
		f.Check(approveAs(f, id, "user:eve"))
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error {
			_, err := token.Revoke(tx, "user:admin", &suilv1.RevokeTokenRequest{Name: "eve"})
			return err
		}))
		create()
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: id}), "it has 0 of the 1 that it needs for production; the token of user:eve was revoked")
		f.Check(approveAs(f, id, "user:eve#2"))
		time.Sleep(2 * time.Hour)
		create()
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: id})), "succeeded, 1 changed")
	})
}

func TestTheListOfPlansFollowsThePolicyAndDropsWhatIsSuperseded(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		enforce(f, oneApproval)
		f.Push(staged("v1", ""))
		first, other, again := waitingPlan(f, onNodes("n3")), waitingPlan(f, onNodes("n4")), waitingPlan(f, onNodes("n3"))
		wantWaiting(f, again, other)
		f.Check(approveAs(f, first, "user:bob"))
		applyApproved(f, onNodes("n3", "n4"))
		wantWaiting(f, first)

		time.Sleep(time.Hour)
		enforce(f, "approvals: 1, plans_expire: 30m")
		wantWaiting(f)
		enforce(f, oneApproval)
		wantRefusal(f, try(f, &suilv1.StartRunRequest{PlanId: first}), "has expired")
	})
}
