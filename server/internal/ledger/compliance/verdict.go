package compliance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// silent is the state of a verdict that leaves the control to an earlier run.
const silent = suilv1.ComplianceState_COMPLIANCE_STATE_UNSPECIFIED

// verdict is what one run tells of a control. Not seen says that it tells no more than
// that the earlier runs may be out of date.
type verdict struct {
	state         suilv1.ComplianceState
	value, detail string
}

// judge returns what the latest run that observed a resource tells of it. A command that
// runs only on a refresh promises no state, so it is nil unless it failed or is owed.
func judge(ctx context.Context, h *history, wanted *suilv1.Resource) *suilv1.Control {
	c := &suilv1.Control{Id: wanted.GetId(), Module: wanted.GetModule(), Tags: wanted.GetTags(), State: notSeen, Wanted: describe(wanted)}
	var passedOver string
	for r := range h.runs(ctx) {
		v := r.observe(wanted, c.GetWanted())
		if v.state == silent {
			passedOver = cmp.Or(passedOver, v.detail)
			continue
		}
		c.State, c.Value, c.Detail = v.state, v.value, v.detail
		if v.state != notSeen || v.value != "" {
			c.SeenAt, c.Commit, c.Revision, c.ReportRef = r.row.GetFinishedAt(), r.row.GetSiteCommit(), r.row.GetSiteRevision(), r.row.GetReportRef()
		}
		if v.state != notSeen && h.tooOld(r) {
			c.State, c.Detail = notSeen, "it failed when it was last seen"
			if v.state == passing {
				c.Detail = "it held when it was last seen"
			}
		}
		break
	}
	if c.GetState() != failing && attribute(wanted, "on_refresh").GetBoolValue() {
		return nil
	}
	if c.Detail = cmp.Or(c.GetDetail(), passedOver); c.GetState() == notSeen {
		c.Detail = cmp.Or(c.GetDetail(), h.end)
	}
	return c
}

// observe returns what the run tells of a resource. holds is the value to show if it passes.
func (r *run) observe(wanted *suilv1.Resource, holds string) verdict {
	id := kind.IDOf(wanted.GetId())
	declared, result := r.declared[id], r.results[id]
	switch {
	case declared == nil:
		return verdict{}
	case result.GetOutcome() == suilv1.Outcome_OUTCOME_SKIPPED:
		return verdict{detail: "the latest run skipped it: " + shorten(result.GetMessage())}
	case declared != wanted && !catalog.SameAttributes(declared, wanted):
		return r.observeOther(wanted, declared, result)
	case untried(declared, result):
		return verdict{detail: "the latest plan did not run it, since a change comes first"}
	}
	switch result.GetOutcome() {
	case suilv1.Outcome_OUTCOME_UNCHANGED:
		return r.unchanged(declared, holds)
	case suilv1.Outcome_OUTCOME_CHANGED:
		if !r.verified() {
			return verdict{state: notSeen, detail: "a run changed it, and ended before it could look again"}
		}
		return verdict{state: passing, value: holds}
	case suilv1.Outcome_OUTCOME_WOULD_CHANGE:
		return differing(result, holds)
	case suilv1.Outcome_OUTCOME_FAILED:
		return verdict{failing, found(result.GetChanges()), shorten(result.GetMessage())}
	case suilv1.Outcome_OUTCOME_REVERTED:
		return verdict{failing, found(result.GetChanges()), "the node undid the change"}
	case suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
		return postponed(result)
	case suilv1.Outcome_OUTCOME_UNKNOWN:
		return verdict{state: notSeen, detail: "the connection ended while it was being changed"}
	}
	return verdict{}
}

// untried reports whether a check did not run on the node as it is. One that is unchanged may have passed
// only on copies of files. A check of a certificate only reads it, which every plan does.
func untried(declared *suilv1.Resource, result *suilv1.ResourceResult) bool {
	open := result.GetOutcome() == suilv1.Outcome_OUTCOME_UNCHANGED || result.GetOutcome() == suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY
	return open && declared.GetId().GetKind() == "check" && result.GetDuration() == nil && attribute(declared, "certificate") == nil
}

func (r *run) unchanged(declared *suilv1.Resource, holds string) verdict {
	if other := r.masks(declared); other != nil {
		return verdict{state: notSeen, detail: "a plan could not tell, since " + kind.IDOf(other.GetId()).String() + " differs"}
	}
	if declared.GetId().GetKind() == "permissions" || attribute(declared, "optional").GetBoolValue() {
		return verdict{passing, holds, "if it exists"}
	}
	return verdict{state: passing, value: holds}
}

// masks returns the resource whose pending change may be why another looks unchanged, or nil.
// A plan judges an edit, a path's permissions, or a check of a certificate by the path as it will be.
func (r *run) masks(declared *suilv1.Resource) *suilv1.ResourceResult {
	path, attributes := attribute(declared, "path").GetStringValue(), []string{"content"}
	if declared.GetId().GetKind() == "permissions" {
		path, attributes = declared.GetId().GetName(), []string{"mode", "owner", "group"}
	}
	if certificate := attribute(declared, "certificate"); certificate != nil {
		path, attributes = certificate.GetStringValue(), []string{"content", "ends"}
	}
	for _, provider := range []string{"file", "download", "directory", "certificate"} {
		result := r.results[kind.ID{Kind: provider, Name: path}]
		if result.GetOutcome() == suilv1.Outcome_OUTCOME_WOULD_CHANGE &&
			slices.ContainsFunc(result.GetChanges(), func(c *suilv1.Change) bool { return slices.Contains(attributes, c.GetAttribute()) }) {
			return result
		}
	}
	return nil
}

// postponed is the verdict on a resource that is known only after an apply. A plan says so too
// of one that fails now, if an earlier change may mend it.
func postponed(result *suilv1.ResourceResult) verdict {
	if result.GetFailsForNow() {
		return verdict{state: failing, detail: shorten(cmp.Or(strings.Join(result.GetNotes(), "; "), result.GetMessage()))}
	}
	return verdict{state: notSeen, detail: "a plan could not tell: it " + shorten(result.GetMessage())}
}

func differing(result *suilv1.ResourceResult, holds string) verdict {
	switch result.GetCause() {
	case suilv1.ChangeCause_CHANGE_CAUSE_REFRESH: // It matches. What differs is the resource that would refresh it.
		return verdict{state: passing, value: holds}
	case suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH:
		return verdict{state: failing, detail: "an earlier change has not taken effect: a refresh is owed"}
	case suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL:
		if slices.ContainsFunc(result.GetChanges(), kind.Lapsed) {
			return verdict{failing, found(result.GetChanges()), "it has expired, and no run has renewed it"}
		}
		return verdict{passing, holds, "it is due for renewal"}
	}
	return verdict{state: failing, value: found(result.GetChanges())}
}

// verified reports whether an apply got as far as observing its changes.
func (r *run) verified() bool {
	switch r.row.GetFailure().GetReason() {
	case suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED, suilv1.FailureReason_FAILURE_REASON_VERIFY, suilv1.FailureReason_FAILURE_REASON_CHECK:
		return true
	case suilv1.FailureReason_FAILURE_REASON_APPLY: // Either a resource failed, or the run refused to go on.
		return slices.ContainsFunc(r.report.GetResources(), func(result *suilv1.ResourceResult) bool {
			return result.GetOutcome() == suilv1.Outcome_OUTCOME_FAILED && strings.HasPrefix(r.row.GetFailure().GetMessage(), kind.IDOf(result.GetId()).String())
		})
	}
	return false
}

// observeOther is observe for a run that wanted other attributes, such as a plan of a draft
// or an audit of a held revision. It cannot show that the control passes.
func (r *run) observeOther(wanted, declared *suilv1.Resource, result *suilv1.ResourceResult) verdict {
	outdated := verdict{state: notSeen, detail: "the last run that observed it wanted another value"}
	if !r.row.GetNoop() || result.GetOutcome() == suilv1.Outcome_OUTCOME_UNCHANGED {
		if result.GetOutcome() == suilv1.Outcome_OUTCOME_UNCHANGED || result.GetOutcome() == suilv1.Outcome_OUTCOME_CHANGED && r.verified() {
			outdated.value = describe(declared)
		}
		return outdated
	}
	// The plan would change it, which is as expected if the node has what is wanted now.
	var agreed, unexpected []*suilv1.Change
	for _, c := range result.GetChanges() {
		switch want := attribute(wanted, c.GetAttribute()); {
		case want == nil && c.GetAttribute() != "state":
		case proto.Equal(want, attribute(declared, c.GetAttribute())):
			agreed = append(agreed, c)
		case want != nil && contradicts(c, want):
			unexpected = append(unexpected, c)
		}
	}
	switch {
	case len(agreed) > 0:
		return verdict{state: failing, value: found(agreed)}
	case len(unexpected) > 0:
		outdated.value = found(unexpected)
		return outdated
	}
	return verdict{}
}

// contradicts reports whether a change shows that the node did not have a value.
func contradicts(c *suilv1.Change, want *suilv1.Value) bool {
	if c.GetBefore() == "" || want.GetSecretDigest() != "" {
		return false
	}
	if c.GetAttribute() == "content" {
		return !strings.HasPrefix(contentHash(want.GetStringValue()), c.GetBefore())
	}
	return c.GetBefore() != catalog.Format(want)
}

func attribute(r *suilv1.Resource, name string) *suilv1.Value {
	for _, a := range r.GetAttributes() {
		if a.GetKey() == name {
			return a.GetValue()
		}
	}
	return nil
}
