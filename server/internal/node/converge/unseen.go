package converge

import (
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// startProbe asks when the run began, by the clock that stamps the node's files.
// The kernel stamps a process's directory when it is first looked at.
func startProbe() *executorv1.Probe {
	return statProbe("/proc/self")
}

// sight remembers what a bound apply's first forecast found, which is held to the plan.
func (a *approval) sight(all resources, seen observations) {
	if a.plan == nil || a.sighted != nil {
		return
	}
	a.sighted = make(map[kind.ID]map[string]bool)
	for _, res := range all {
		a.sighted[res.id] = kind.Found(seen.of(res.probes))
	}
}

// losesUnseen reports whether a resource would destroy something that is older than the run and
// came into view only during it, as on a disk that it mounts.
func (a *approval) losesUnseen(res *resource) bool {
	for path, changed := range res.losses {
		started := a.started
		if second := int64(time.Second); changed%second == 0 { // Some file systems keep only seconds.
			started -= started % second
		}
		if changed < started && !a.sighted[res.id][path] {
			return true
		}
	}
	return false
}
