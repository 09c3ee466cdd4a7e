package converge

import (
	"maps"
	"slices"

	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// Places is where on a node secrets are, or ever were: paths, and attributes of resources that have none.
type Places struct {
	key     *secret.StoreKey
	digests map[string]bool
}

// NewPlaces returns the places in a node's [Memory].
func NewPlaces(key *secret.StoreKey, sensitivePaths []string) Places {
	return Places{key, setOf(sensitivePaths)}
}

// Add adds the places that a catalogue puts a secret in.
func (p Places) Add(c *catalog.Catalog) {
	for _, res := range slices.Concat(c.Resources, c.Omitted) {
		paths := kind.Paths(res.Desired)
		switch {
		case !res.HoldsSecret():
		case slices.Contains(res.Sensitive, "path"):
			p.mark(paths...)
		default:
			p.markNamed(paths...)
		}
		if len(paths) == 0 && kind.Lasting(res.Desired) {
			for _, name := range res.Sensitive {
				p.markNamed(attributePlace(kind.IDOf(res.ID), name))
			}
		}
	}
}

// MarkAnswers marks as sensitive each answer that was read from one of the places, and reports whether any is new.
func (p Places) MarkAnswers(answers []catalog.Answer) (marked bool) {
	for i, a := range answers {
		if !a.Sensitive && slices.ContainsFunc(a.Read, p.has) {
			answers[i].Sensitive, marked = true, true
		}
	}
	return marked
}

// attributePlace stands in for a path where a resource has none, as with a user's comment.
func attributePlace(id kind.ID, name string) string { return id.String() + "." + name }

// markNamed adds places that the catalogue shows anyway. They outlast the loss of the key.
func (p Places) markNamed(places ...string) {
	for _, place := range places {
		p.digests[secret.Digester{}.Digest(place)] = true
	}
}

// mark adds places whose own names may be made from a secret.
func (p Places) mark(places ...string) {
	for _, place := range places {
		if !p.has(place) {
			p.digests[p.keyed(place)] = true
		}
	}
}

func (p Places) keyed(place string) string { return p.key.Digest("sensitive place", place) }

func (p Places) has(place string) bool {
	return len(p.digests) > 0 && (p.digests[secret.Digester{}.Digest(place)] || p.digests[p.keyed(place)])
}

func (p Places) stored() []string { return slices.Sorted(maps.Keys(p.digests)) }
