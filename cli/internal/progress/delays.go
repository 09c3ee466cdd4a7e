package progress

import (
	"slices"
	"time"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// delayedAfter is how long an observation has taken by the time that an event names it.
const delayedAfter = 2 * time.Second

// delays is what one node is slow to find out.
type delays struct {
	current []delay
	slowest *suilv1.SlowObservation
}

type delay struct {
	name  string
	since time.Time
}

func (d *delays) begin(o *suilv1.SlowObservation, now time.Time) {
	d.current = append(d.current, delay{view.Observation(o), now.Add(-delayedAfter)})
}

func (d *delays) end(o *suilv1.SlowObservation) {
	d.current = slices.DeleteFunc(d.current, func(c delay) bool { return c.name == view.Observation(o) })
	if o.GetDuration().AsDuration() > d.slowest.GetDuration().AsDuration() {
		d.slowest = o
	}
}

// effort says what a finished node did, and what was slowest. Its own time leaves out the probes that compiled it.
func (n *node) effort() styled.Line {
	line := view.NodeEffort(n.final.GetRow())
	if o := n.delays.slowest; o != nil && len(line) > 0 {
		line = styled.Join(line, styled.Yellow.Text("; "+view.Observation(o)+" "+view.Took(o)))
	}
	return line
}
