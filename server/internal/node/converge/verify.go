package converge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// claimsState reports whether a resource is to be verified. An action that did not run has promised nothing.
func claimsState(res *resource) bool {
	return res.converged() && (res.touched || !kind.IsAction(res.Desired))
}

// observeAhead asks what verify will. If that fails, so does verify.
func (r *run) observeAhead(ctx context.Context) {
	if ctx.Err() == nil {
		_ = r.observe(ctx, r.resources.where(claimsState))
	}
}

// verify observes the node again, if anything changed, and fails the resources that still
// differ, or that the node would not act on.
func (r *run) verify(ctx context.Context) error {
	if r.operationsSent == 0 && !slices.ContainsFunc(r.resources, isIneffective) {
		return nil
	}
	r.reporter.enter(suilv1.Phase_PHASE_VERIFYING)
	claimed := r.resources.where(claimsState)
	if err := r.observe(ctx, claimed); err != nil {
		return err
	}
	for _, res := range claimed {
		diff, err := r.planner.diff(res, kind.Input{Verifying: true}, new(pending))
		if err == nil && diff.Changed() {
			err = fmt.Errorf("still differs after the changes: %s", summarize(r.record.sensitive.withhold(res, diff.Changes)))
		}
		if err = cmp.Or(err, diff.Ineffective); err != nil {
			res.fail(err)
			res.unverified = true
			r.reporter.finished(res)
		}
	}
	return nil
}

func summarize(changes []*suilv1.Change) string {
	const most = 3
	var parts []string
	for _, c := range changes[:min(len(changes), most)] {
		if c.GetBefore() == "" || c.GetAfter() == "" {
			parts = append(parts, c.GetAttribute())
		} else {
			parts = append(parts, fmt.Sprintf("%s (%s, not %s)", c.GetAttribute(), c.GetBefore(), c.GetAfter()))
		}
	}
	if len(changes) > most {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ")
}
