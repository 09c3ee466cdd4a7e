// Package inspect describes what is on a node as data for the built-in modules.
//
// Applying the data to that node is meant to change nothing. So whatever the modules cannot say
// faithfully is left out with a note, and so is whatever may be secret. The node is asked only the
// executor's ordinary probes, and its answers are parsed here.
package inspect

import (
	"context"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Observer answers probes, each with one observation.
type Observer interface {
	Observe(context.Context, []*executorv1.Probe) ([]*executorv1.Observation, error)
}

// Read describes what a query selects on a node.
func Read(ctx context.Context, node Observer, query Query) (*State, error) {
	r := newReader(node, query)
	r.readAccounts(ctx)
	r.readPackages(ctx)
	r.readServices(ctx)
	r.readMounts(ctx)
	r.readSysctls(ctx)
	r.readCron(ctx)
	r.findFiles(ctx)
	r.readPaths(ctx)
	r.keepSettled(ctx)
	for _, p := range r.patterns {
		if !p.matched {
			r.state.note(p.ID, "nothing was found")
		}
	}
	return r.state, r.err
}
