package converge

import (
	"fmt"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

const stateTheMode = `state the file's mode, as with file(path, mode = "0600")`

var errExposes = refused(fault.Errorf("it would put a secret in a file that any user of the node can read").Hint(stateTheMode))

// exposes reports whether a resource's secret goes in a file that any user can read,
// and the site has not said that it wants that mode.
func (s *sensitivity) exposes(res *resource, seen observations) bool {
	if !kind.WritesSecret(res.id.Kind, res.Secret) || !kind.KeepsMode(res.Desired) || !kind.Lasting(res.Desired) {
		return false
	}
	found := seen[res.probes[0].key].GetPath()
	stated := func(path string) bool { return s.statedMode[path] }
	return kind.ReadableByAll(found) && !stated(found.GetPath()) && !slices.ContainsFunc(kind.Paths(res.Desired), stated)
}

// checkExposure refuses a run that would expose a secret. Where one is exposed already,
// a refusal would protect nothing, and would end the repair of all else.
func (r *run) checkExposure() error {
	for _, res := range r.resources {
		switch {
		case res.prepareErr != nil || res.leftOut || !r.record.sensitive.exposes(res, r.observer.seen):
		case r.planner.differs(res, new(pending)):
			return fmt.Errorf("%s: %w", res.id, errExposes)
		default:
			r.reporter.warn(fault.Format(res.id.String()+": any user of the node can read its secret", stateTheMode))
		}
	}
	return nil
}
