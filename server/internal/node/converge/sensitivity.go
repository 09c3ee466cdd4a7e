package converge

import (
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// sensitivity decides what a run withholds. A scrubber cannot recognise a secret that
// has left the site, or that a program has transformed, so whatever comes from a
// place that may hold one is withheld whole.
type sensitivity struct {
	Places
	// files holds the resolved paths of the files that each resource has read.
	files map[*resource][]string
	// private has the resources that found a file that not every user can read, and privatePaths those files.
	private      map[*resource]bool
	privatePaths map[string]bool
	// public has the paths that the site says hold no secret, and statedMode those that it gives a mode.
	public, statedMode map[string]bool
	// privateMode has the paths whose stated mode keeps some users out.
	privateMode map[string]bool
	// namesPrivate has the resources whose commands name a private file or folder.
	namesPrivate map[*resource]bool
	// packageSources says that the package manager's configuration holds a secret.
	packageSources bool
	// quoting has the resources whose programs could read a secret.
	quoting map[*resource]bool
}

func newSensitivity(places Places, c *catalog.Catalog) *sensitivity {
	places.Add(c)
	s := &sensitivity{
		Places: places, files: map[*resource][]string{}, private: map[*resource]bool{}, quoting: map[*resource]bool{},
		privatePaths: map[string]bool{}, public: map[string]bool{}, statedMode: map[string]bool{},
		privateMode: map[string]bool{}, namesPrivate: map[*resource]bool{},
	}
	for _, res := range slices.Concat(c.Resources, c.Omitted) {
		for _, path := range kind.Paths(res.Desired) {
			s.public[path] = s.public[path] || kind.Public(res.Desired)
			s.statedMode[path] = s.statedMode[path] || kind.StatesMode(res.Desired)
			s.privateMode[path] = s.privateMode[path] || kind.StatesPrivateMode(res.Desired)
			s.packageSources = s.packageSources || s.has(path) && kind.ConfiguresPackages(kind.ID{Kind: "file", Name: path})
		}
	}
	return s
}

// learn notes which files the resources read: those that are private, and those that a sensitive path leads to.
func (s *sensitivity) learn(observed resources, seen observations) {
	known := map[string]bool{}
	closed := func(path string) bool { return s.closed(path, seen, known) }
	for _, res := range observed {
		paths := kind.Paths(res.Desired)
		public := kind.Public(res.Desired) || slices.ContainsFunc(paths, func(path string) bool { return s.public[path] })
		if kind.WritesText(res.Desired) && !public && slices.ContainsFunc(paths, closed) {
			s.private[res], s.privatePaths[paths[0]] = true, true
		}
		listed := setOf(s.files[res])
		for _, probe := range res.probes {
			found, asked := seen[probe.key].GetPath(), probe.GetPath()
			// What a command with a secret creates is likely to hold it.
			reads := asked.GetContentLimit() > 0 || kind.IsAction(res.Desired) && len(res.Sensitive) > 0
			if found.GetPath() != "" && reads && !listed[found.GetPath()] {
				s.files[res], listed[found.GetPath()] = append(s.files[res], found.GetPath()), true
			}
			// What counts is how the file was before the run changed it.
			if (reads || asked.GetHash()) && res.is(undecided) && !public && kind.Private(found) {
				s.private[res], s.privatePaths[found.GetPath()], s.privatePaths[asked.GetPath()] = true, true, true
			}
		}
		if res.holdsSecret || slices.ContainsFunc(paths, s.has) {
			s.mark(s.files[res]...)
		}
	}
}

// holds reports whether one of a resource's files has, or ever had, a secret in it.
func (s *sensitivity) holds(res *resource) bool {
	return slices.ContainsFunc(kind.Paths(res.Desired), s.has) || slices.ContainsFunc(s.files[res], s.has)
}

// covers reports whether the content of one of a resource's files is sensitive.
func (s *sensitivity) covers(res *resource) bool { return s.private[res] || s.holds(res) }

// concerns reports whether what is said about a resource may quote a secret.
func (s *sensitivity) concerns(res *resource) bool {
	return len(kind.Quotable(res.Desired, res.Sensitive)) > 0 || s.holds(res) || s.quoting[res] || s.packageSources && kind.ReadsPackageSources(res.Desired)
}

// hider returns a test of whether a change to a resource may show a secret.
func (s *sensitivity) hider(res *resource) func(*suilv1.Change) bool {
	covered := sync.OnceValue(func() bool { return s.covers(res) }) // It goes through all of the resource's paths.
	return func(c *suilv1.Change) bool {
		return s.has(attributePlace(res.id, c.GetAttribute())) || kind.Reveals(res.id.Kind, c, kind.Quotable(res.Desired, res.Sensitive), covered())
	}
}

// withhold returns copies of the changes, without the values of those that may show a secret.
func (s *sensitivity) withhold(res *resource, changes []*suilv1.Change) (shown []*suilv1.Change) {
	hides := s.hider(res)
	for _, c := range changes {
		if hides(c) {
			c = &suilv1.Change{Attribute: c.GetAttribute(), Sensitive: true}
		}
		shown = append(shown, proto.CloneOf(c))
	}
	return shown
}

// mayPrintSecret reports whether a step's programs are given a secret, or can read one.
// If so, all that is said about its members is sensitive from then on.
func (s *sensitivity) mayPrintSecret(step *step, all resources) bool {
	first := step.members[0]
	may := slices.ContainsFunc(step.members, func(res *resource) bool {
		return s.concerns(res) || s.private[res] || s.namesPrivate[res] || s.isFed(res, all)
	}) ||
		// A set's validator also reads the files that did not change.
		step.inSet() && slices.ContainsFunc(all, func(other *resource) bool { return other.Module == first.Module && s.covers(other) }) ||
		s.namesSensitiveFile(step)
	if may {
		for _, res := range step.members {
			s.quoting[res] = true
		}
	}
	return may
}

// isFed reports whether a resource runs a program that is likely to read what an earlier, sensitive one made.
func (s *sensitivity) isFed(res *resource, all resources) bool {
	if !kind.IsAction(res.Desired) && !kind.QuotesRequirements(res.Desired) {
		return false
	}
	return slices.ContainsFunc(res.refreshers, s.concerns) || slices.ContainsFunc(all.at(res.Requires), s.covers)
}

// namesSensitiveFile reports whether one of a step's commands has the name of a sensitive file in it.
func (s *sensitivity) namesSensitiveFile(step *step) bool {
	return slices.ContainsFunc(step.commands(), func(c *executorv1.Command) bool {
		return slices.ContainsFunc(namedPaths(c), func(path string) bool { return s.privatePaths[path] || s.has(path) })
	})
}
