package converge

import (
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// reopen has the next stage apply again the resources for which this one may have made more
// work: an edit whose file a package replaced with its own, a package whose hold hid an upgrade,
// or a deep directory in which something was made.
func (r *run) reopen(ctx context.Context, s *stage) error {
	displaced := make(map[string]bool)
	for _, res := range s.resources {
		for _, path := range res.displaces {
			displaced[path] = true
		}
	}
	suspects := s.resources.where(func(res *resource) bool { return res.recheck && res.is(changed) })
	if len(displaced) > 0 {
		suspects = append(suspects, r.resources.where(func(res *resource) bool {
			return res.converged() && slices.ContainsFunc(kind.Paths(res.desired), func(path string) bool { return displaced[path] })
		})...)
	}
	suspects = append(suspects, r.resources.where(func(res *resource) bool {
		return res.converged() && s.changes.fills(res) && !slices.Contains(suspects, res)
	})...)
	if len(suspects) == 0 {
		return nil
	}
	if err := r.observe(ctx, suspects); err != nil {
		return err
	}
	for _, res := range suspects {
		if diff, err := r.planner.diff(res, kind.Input{}, new(pending)); err != nil || diff.Changed() {
			res.made, res.result = res.changes, result{}
		}
	}
	return nil
}
