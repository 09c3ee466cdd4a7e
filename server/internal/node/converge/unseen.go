package converge

import (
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
	a.sighted = make(map[kind.ID]map[string]kind.Version)
	for _, res := range all {
		a.sighted[res.id] = kind.Found(seen.of(res.probes))
	}
}

// moved reports whether a file is neither as a resource first found it, nor as the run wrote it.
func (a *approval) moved(res *resource, path string, now kind.Version) bool {
	then, found := a.sighted[res.id][path]
	return (!found || !then.Same(now)) && !a.activity.wrote(path, now)
}

// losesAnothers reports whether a resource would destroy what the plan did not see and the run cannot
// have made: someone's edit, or what only came into view, as on a disk that the run mounts.
func (a *approval) losesAnothers(res *resource) bool {
	for path, now := range res.losses {
		if a.moved(res, path, now) && !a.activity.explains(path, now.Changed) {
			return true
		}
	}
	return false
}

// unseen returns the paths at which a resource destroys what the plan did not see. They pass for the
// work of the run, or of the one that it resumes, but someone may have written them at the same time.
func (a *approval) unseen(res *resource) map[string]bool {
	if a.seenIn(a.saw, res) {
		return nil
	}
	paths, resumed := make(map[string]bool), a.seenIn(a.left, res)
	for path, now := range res.losses {
		paths[path] = resumed || a.moved(res, path, now)
	}
	return paths
}
