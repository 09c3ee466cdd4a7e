package compliance

import (
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestOnlyWhatARunSawHoldingPasses(t *testing.T) {
	const interrupted = suilv1.FailureReason_FAILURE_REASON_INTERRUPTED
	resource := &suilv1.Resource{Id: &suilv1.ResourceId{Kind: "service", Name: "s"}}
	for _, c := range []struct {
		outcome     suilv1.Outcome
		cause       suilv1.ChangeCause
		failure     suilv1.FailureReason
		failsForNow bool
		want        suilv1.ComplianceState
	}{
		{outcome: suilv1.Outcome_OUTCOME_UNCHANGED, failure: interrupted, want: passing},
		{outcome: suilv1.Outcome_OUTCOME_CHANGED, want: passing},
		{outcome: suilv1.Outcome_OUTCOME_CHANGED, failure: suilv1.FailureReason_FAILURE_REASON_CHECK, want: passing},
		{outcome: suilv1.Outcome_OUTCOME_CHANGED, failure: suilv1.FailureReason_FAILURE_REASON_APPLY, want: notSeen},
		{outcome: suilv1.Outcome_OUTCOME_CHANGED, failure: suilv1.FailureReason_FAILURE_REASON_UNKNOWN, want: notSeen},
		{outcome: suilv1.Outcome_OUTCOME_CHANGED, failure: interrupted, want: notSeen},
		{outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, cause: suilv1.ChangeCause_CHANGE_CAUSE_REFRESH, want: passing},
		{outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, cause: suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH, want: failing},
		{outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, cause: suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE, want: failing},
		{outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, cause: suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL, want: passing},
		{outcome: suilv1.Outcome_OUTCOME_REVERTED, want: failing},
		{outcome: suilv1.Outcome_OUTCOME_UNKNOWN, want: notSeen},
		{outcome: suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY, want: notSeen},
		{outcome: suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY, failsForNow: true, want: failing},
		{outcome: suilv1.Outcome_OUTCOME_SKIPPED, want: silent},
		{want: silent},
	} {
		r := &run{
			row:     &suilv1.ConvergenceRun{Failure: &suilv1.Failure{Reason: c.failure}},
			catalog: &suilv1.Catalog{Resources: []*suilv1.Resource{resource}},
			report:  &suilv1.Report{Resources: []*suilv1.ResourceResult{{Id: resource.GetId(), Outcome: c.outcome, Cause: c.cause, FailsForNow: c.failsForNow}}},
		}
		r.index()
		if got := r.observe(resource, "running=true").state; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhatAnAuditTellsOfACertificate(t *testing.T) {
	path := &suilv1.Value{Kind: &suilv1.Value_StringValue{StringValue: "/c"}}
	certificate := &suilv1.Resource{Id: &suilv1.ResourceId{Kind: "certificate", Name: "/c"}}
	check := &suilv1.Resource{Id: &suilv1.ResourceId{Kind: "check", Name: "c"}, Attributes: []*suilv1.Entry{{Key: "certificate", Value: path}}}
	for ends, want := range map[string][2]suilv1.ComplianceState{
		"":                        {passing, passing},
		"in 90d":                  {passing, notSeen}, // The check has judged the next certificate.
		"in 90d (it has expired)": {failing, notSeen},
	} {
		result := &suilv1.ResourceResult{Id: certificate.GetId(), Outcome: suilv1.Outcome_OUTCOME_UNCHANGED}
		if ends != "" {
			result.Outcome, result.Cause = suilv1.Outcome_OUTCOME_WOULD_CHANGE, suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL
			result.Changes = []*suilv1.Change{{Attribute: "ends", After: ends}}
		}
		r := &run{
			catalog: &suilv1.Catalog{Resources: []*suilv1.Resource{certificate, check}},
			report:  &suilv1.Report{Resources: []*suilv1.ResourceResult{result, {Id: check.GetId(), Outcome: suilv1.Outcome_OUTCOME_UNCHANGED}}},
		}
		r.index()
		if got := [2]suilv1.ComplianceState{r.observe(certificate, "").state, r.observe(check, "").state}; got != want {
			t.Errorf("%q: got %v, want %v", ends, got, want)
		}
	}
}
