package converge

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// sensitivity knows where on a node secrets are, or ever were. A scrubber cannot
// recognise a secret that has left the site, or that a program has transformed,
// so what comes from those places is withheld whole.
type sensitivity struct {
	// places holds digests, since a path may itself be made from a secret.
	places map[string]bool
	// files holds the resolved paths of the files that each resource has read.
	files map[*resource][]string
}

func newSensitivity(digests []string, c *catalog.Catalog) *sensitivity {
	s := &sensitivity{places: setOf(digests), files: make(map[*resource][]string)}
	for _, res := range slices.Concat(c.Resources, c.Omitted) {
		paths := kind.Paths(res.Desired)
		if res.HoldsSecret() {
			s.mark(paths...)
		}
		if len(paths) == 0 && kind.Lasting(res.Desired) {
			for _, name := range res.Sensitive {
				s.mark(attributePlace(kind.IDOf(res.ID), name))
			}
		}
	}
	return s
}

// attributePlace stands in for a path where a resource has none, as with a user's comment.
func attributePlace(id kind.ID, name string) string { return id.String() + "." + name }

func (s *sensitivity) mark(places ...string) {
	for _, place := range places {
		s.places[secret.Digester{}.Digest(place)] = true
	}
}

func (s *sensitivity) has(place string) bool { return s.places[secret.Digester{}.Digest(place)] }

func (s *sensitivity) digests() []string { return slices.Sorted(maps.Keys(s.places)) }

// followLinks notes which files the resources read, and marks those that a sensitive path leads to.
func (s *sensitivity) followLinks(observed resources, seen observations) {
	for _, res := range observed {
		for _, probe := range res.probes {
			path := seen[probe.key].GetPath().GetPath()
			if path != "" && probe.GetPath().GetContentLimit() > 0 && !slices.Contains(s.files[res], path) {
				s.files[res] = append(s.files[res], path)
			}
		}
		if res.holdsSecret || slices.ContainsFunc(kind.Paths(res.Desired), s.has) {
			s.mark(s.files[res]...)
		}
	}
}

// covers reports whether one of a resource's files has, or ever had, a secret in it.
func (s *sensitivity) covers(res *resource) bool {
	return slices.ContainsFunc(kind.Paths(res.Desired), s.has) || slices.ContainsFunc(s.files[res], s.has)
}

// withhold returns copies of the changes, without the values of those that may show a secret.
func (s *sensitivity) withhold(res *resource, changes []*suilv1.Change) (shown []*suilv1.Change) {
	for _, c := range changes {
		if s.has(attributePlace(res.id, c.GetAttribute())) || kind.Reveals(res.id.Kind, c, res.Sensitive, s.covers(res)) {
			c = &suilv1.Change{Attribute: c.GetAttribute(), Sensitive: true}
		}
		shown = append(shown, proto.CloneOf(c))
	}
	return shown
}

// mayPrintSecret reports whether a step's programs are given a secret, or can read one.
func (s *sensitivity) mayPrintSecret(step *step, all resources) bool {
	return slices.ContainsFunc(step.members, func(res *resource) bool {
		switch {
		case s.covers(res), kind.IsAction(res.Desired) && len(res.Sensitive) > 0:
			return true
		case step.inSet(): // Its validator also reads the files that did not change.
			return slices.ContainsFunc(all, func(other *resource) bool { return other.Module == res.Module && s.covers(other) })
		}
		return kind.QuotesRequirements(res.Desired) && slices.ContainsFunc(all.at(res.Requires), s.covers)
	})
}
