package converge

import (
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// overlay is what pending operations will do to paths. It lets a second edit of
// a file start from the first, and tells which observations have gone stale.
// A nil overlay has nothing pending.
type overlay struct {
	// texts holds the files whose coming content is known.
	texts map[string]*executorv1.FileContent
	// replaced holds the other paths that become something else, moved those of
	// them that no longer lead to the same entries, and holding the directories
	// above any path that changes. Each maps to the resource responsible.
	replaced, moved, holding map[string]*resource
}

func newOverlay() *overlay {
	return &overlay{
		texts:    make(map[string]*executorv1.FileContent),
		replaced: make(map[string]*resource),
		moved:    make(map[string]*resource),
		holding:  make(map[string]*resource),
	}
}

func (o *overlay) add(res *resource, ops []*executorv1.Operation) {
	for _, op := range ops {
		change := op.GetChangePath()
		if change.GetBecomes() == nil {
			continue
		}
		p := change.GetPath()
		if file := change.GetFile(); file != nil && !file.GetStreamed() {
			o.texts[p] = file
		} else {
			delete(o.texts, p)
			o.replaced[p] = res
		}
		// A new directory is empty, so what was absent under it still is.
		if change.GetSymlink() != "" || change.GetExpect().GetType() != executorv1.PathType_PATH_TYPE_UNSPECIFIED {
			o.moved[p] = res
		}
		for dir := range kind.Parents(p) {
			o.holding[dir] = res
		}
	}
}

// view returns an observation as it will be, if that is known.
func (o *overlay) view(observation *executorv1.Observation) *executorv1.Observation {
	if o == nil || o.texts[observation.GetPath().GetPath()] == nil {
		return observation
	}
	state := proto.CloneOf(observation.GetPath())
	text := o.texts[state.GetPath()]
	state.Type, state.Links = executorv1.PathType_PATH_TYPE_FILE, 1
	state.Content, state.HasContent, state.Sha256 = text.GetData(), true, text.GetSha256()
	return &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}}
}

// foretells reports whether view alters any of the observations.
func (o *overlay) foretells(observations []*executorv1.Observation) bool {
	return slices.ContainsFunc(observations, func(seen *executorv1.Observation) bool { return o.view(seen) != seen })
}

// outdates returns the resource whose change makes one of the observations
// stale, if there is one.
func (o *overlay) outdates(probes []probe, observations []*executorv1.Observation) *resource {
	for i, p := range probes {
		if p.GetPath() == nil {
			continue
		}
		// The path as asked and as resolved: a change to either matters.
		for _, path := range []string{p.GetPath().GetPath(), observations[i].GetPath().GetPath()} {
			if by := o.replaced[path]; by != nil {
				return by
			}
			if by := o.holding[path]; by != nil && p.GetPath().GetListing() != executorv1.Listing_LISTING_UNSPECIFIED {
				return by
			}
			for dir := range kind.Parents(path) {
				if by := o.moved[dir]; by != nil {
					return by
				}
			}
		}
	}
	return nil
}
