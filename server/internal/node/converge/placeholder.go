package converge

import (
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// reopenPlaceholders has the next stage apply again the earlier resources on a file that this
// one replaced with a package's own, as when a line is declared before the package that brings its file.
func (r *run) reopenPlaceholders(ctx context.Context, s *stage) error {
	displaced := make(map[string]bool)
	for _, res := range s.resources {
		for _, path := range res.displaces {
			displaced[path] = true
		}
	}
	if len(displaced) == 0 {
		return nil
	}
	earlier := r.resources.where(func(res *resource) bool {
		return res.converged() && slices.ContainsFunc(kind.Paths(res.desired), func(path string) bool { return displaced[path] })
	})
	if err := r.observe(ctx, earlier); err != nil {
		return err
	}
	for _, res := range earlier {
		if diff, err := r.planner.diff(res, kind.Input{}, new(pending)); err != nil || diff.Changed() {
			res.result = result{}
		}
	}
	return nil
}
