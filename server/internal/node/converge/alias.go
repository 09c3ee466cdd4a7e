package converge

import (
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// aliases keeps the scope up to date with where the catalogue's paths lead on the node.
type aliases struct {
	*kind.Aliases
	probes   []probe
	resolved bool
}

func newAliases(scope *kind.Scope) aliases {
	a := kind.NewAliases(scope)
	return aliases{Aliases: a, probes: keyed(a.Probes())}
}

// neededBy returns the probes to ask along with those of some resources. After the first
// time, only a resource that spares what others manage needs fresh answers.
func (a *aliases) neededBy(rs resources) []probe {
	if a.resolved && !slices.ContainsFunc(rs, func(res *resource) bool { return kind.Sweeps(res.Desired) }) {
		return nil
	}
	return a.probes
}

// update takes the answers to what neededBy returned.
func (a *aliases) update(asked []probe, seen observations) {
	if len(asked) > 0 {
		a.Resolve(seen.of(asked))
		a.resolved = true
	}
}
