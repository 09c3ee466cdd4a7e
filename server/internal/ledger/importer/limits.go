package importer

import "suil.dev/suil/internal/fault"

// A few bytes of a report, such as "{},", can become hundreds in memory. So a report's size
// bounds nothing, and these limits count what it turns into.
const (
	maxItems = 1_000_000 // objects and array elements, in a JSON text or one piece of YAML
	maxKeys  = 3_000_000 // of a JSON text's objects

	runCost      = 1024 // about how many bytes a Run takes, besides its texts and resources
	resourceCost = 320  // the same for one resource

	maxCost = 256 << 20 // for the runs of one import
)

var errTooLarge = fault.TooLarge.Errorf("it holds too many runs, resources or other values").Hint("split it, oldest runs first")

// meter adds up the cost of records as they are read, and stops the reading at maxCost.
type meter int

func (m *meter) add(cost int) error {
	if *m += meter(cost); *m > maxCost {
		return errTooLarge
	}
	return nil
}

func (r resource) cost() int { return resourceCost + len(r.kind) + len(r.name) }

func (r record) cost() int {
	cost := runCost + len(r.node) + len(r.job) + len(r.revision)
	for _, res := range r.resources {
		cost += res.cost()
	}
	return cost
}
