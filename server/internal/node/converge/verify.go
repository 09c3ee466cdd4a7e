package converge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// verify looks at the node again, if anything changed, and fails the resources
// that still differ.
func (r *run) verify(ctx context.Context) error {
	if r.operationsSent == 0 {
		return nil
	}
	r.enter(suilv1.Phase_PHASE_VERIFYING)
	// A command that its conditions held back has promised nothing.
	resources := slices.DeleteFunc(slices.Clone(r.resources), func(res *resource) bool {
		return !r.results.converged(res.index) || (kind.IsAction(res.Desired) && !res.touched)
	})
	if err := r.observe(ctx, resources); err != nil {
		return err
	}
	for _, res := range resources {
		diff, err := r.diff(res, kind.Input{Verifying: true}, nil)
		if err == nil && !diff.Changed() {
			continue
		}
		if err == nil {
			err = fmt.Errorf("still differs after the changes: %s", summarize(r.redact(res, diff.Changes)))
		}
		res.unverified = true
		r.results.set(res, failed, r.clean(err.Error()))
		r.announce(res)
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
