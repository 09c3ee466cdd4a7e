package converge

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// pending is the changes that are planned and not made yet. It tells which
// observations they make stale, and lets a second edit of a file start from the first.
// The zero value holds no change, and is only for reading.
type pending struct {
	// changes holds them all, in order.
	changes []foreseen
	// last is the latest resource that changes, and unbounded the first that may change anything.
	last, unbounded *resource
	// linking is the latest resource that makes a link.
	linking *resource
	// wide says that some change has side effects.
	wide bool

	// texts holds the files whose new content is known.
	texts map[string]*executorv1.FileContent
	// metadata holds the owners and modes that paths are given.
	metadata map[string]*executorv1.Metadata
	// Each of these maps a path to the resource that is responsible.
	replaced map[string]*resource // the other paths that become something else
	moved    map[string]*resource // the paths that no longer lead to the same entries
	holding  map[string]*resource // the directories above any path that changes
}

func newPending() *pending {
	return &pending{
		texts: map[string]*executorv1.FileContent{}, metadata: map[string]*executorv1.Metadata{},
		replaced: map[string]*resource{}, moved: map[string]*resource{}, holding: map[string]*resource{},
	}
}

// add takes account of a diff that changes the node.
func (p *pending) add(res *resource, diff kind.Diff) {
	p.changes = append(p.changes, foresee(res, diff))
	p.last, p.wide = res, p.wide || diff.Effect != kind.Narrow
	if diff.Effect == kind.Unbounded {
		p.unbounded = cmp.Or(p.unbounded, res)
	}
	for _, op := range diff.Operations {
		change := op.GetChangePath()
		path := change.GetPath()
		if set := change.GetMetadata(); proto.Size(set) > 0 {
			p.metadata[path] = cmp.Or(p.metadata[path], new(executorv1.Metadata))
			proto.Merge(p.metadata[path], set)
		}
		if change.GetBecomes() == nil {
			continue
		}
		if file := change.GetFile(); file != nil && !file.GetStreamed() {
			p.texts[path] = file
		} else {
			delete(p.texts, path)
			p.replaced[path] = res
		}
		if change.GetSymlink() != "" {
			p.linking = res
		}
		// A new directory is empty, so what was absent under it still is.
		if change.GetSymlink() != "" || change.GetExpect().GetType() != executorv1.PathType_PATH_TYPE_UNSPECIFIED {
			p.moved[path] = res
		}
		for dir := range kind.Parents(path) {
			p.holding[dir] = res
		}
	}
}

// rewrites reports whether the observed file is about to get known content.
func (p *pending) rewrites(observation *executorv1.Observation) bool {
	return p.texts[observation.GetPath().GetPath()] != nil
}

// alters reports whether the observed path is about to get known content, or an owner or mode.
func (p *pending) alters(observation *executorv1.Observation) bool {
	return p.rewrites(observation) || p.metadata[observation.GetPath().GetPath()] != nil
}

// view returns an observation as it will be, if that is known, and else as it is.
func (p *pending) view(observation *executorv1.Observation) *executorv1.Observation {
	if !p.alters(observation) {
		return observation
	}
	state := new(executorv1.PathState) // A shallow copy, since the content may be large.
	for field, value := range observation.GetPath().ProtoReflect().Range {
		state.ProtoReflect().Set(field, value)
	}
	if text := p.texts[state.GetPath()]; text != nil {
		if state.GetType() != executorv1.PathType_PATH_TYPE_FILE {
			state.Mode = uint32(kind.NewFileMode)
		}
		state.Type, state.Links = executorv1.PathType_PATH_TYPE_FILE, 1
		state.Content, state.HasContent, state.Sha256 = text.GetData(), true, text.GetSha256()
	}
	if set := p.metadata[state.GetPath()]; set != nil {
		if set.Mode != nil {
			state.Mode = set.GetMode()
		}
		if set.Uid != nil && set.GetUid() != state.GetUid() {
			state.Uid, state.Owner = set.GetUid(), ""
		}
		if set.Gid != nil && set.GetGid() != state.GetGid() {
			state.Gid, state.Group = set.GetGid(), ""
		}
	}
	return &executorv1.Observation{Kind: &executorv1.Observation_Path{Path: state}}
}

// outdates returns a resource whose change to a path makes stale what was seen of res, or nil.
func (p *pending) outdates(res *resource, seen observations) (by *resource) {
	for _, probe := range res.probes {
		asked := probe.GetPath()
		if asked == nil {
			continue
		}
		// A change matters both to the path as asked and to where its links lead.
		found := seen[probe.key].GetPath()
		for _, path := range append([]string{asked.GetPath(), found.GetPath()}, found.GetVia()...) {
			by = cmp.Or(by, p.replaced[path])
			if asked.GetListing() != executorv1.Listing_LISTING_UNSPECIFIED {
				by = cmp.Or(by, p.holding[path])
			}
			for dir := range kind.Parents(path) {
				by = cmp.Or(by, p.moved[dir])
			}
		}
		// A link that replaces something must not close a loop with one that is about to be made.
		if asked.GetWantedTarget() != "" && found.GetType() == executorv1.PathType_PATH_TYPE_FILE {
			by = cmp.Or(by, p.linking)
		}
	}
	return by
}

// fills reports whether a later resource may make something in the directory that res covers.
func (p *pending) fills(res *resource) bool {
	later := func(other *resource) bool { return other != nil && other.index > res.index }
	return res.covers != "" && (later(p.holding[res.covers]) || p.wide && later(p.last))
}

// delays reports whether res must wait for the changes to be made, and be observed again.
func (p *pending) delays(res *resource, seen observations) bool {
	switch {
	case p.last == nil:
		return false
	case res.refreshers.some(undecided), p.outdates(res, seen) != nil:
		return true
	case kind.IsAction(res.desired) && slices.ContainsFunc(seen.of(res.probes), p.rewrites):
		return true // The write may yet fail, and an action is not verified afterwards.
	case kind.Adjusts(res.desired) && slices.ContainsFunc(seen.of(res.probes), p.alters):
		return true // Only the node knows who owns a new file.
	case together(p.last, res):
		return false
	}
	// Only paths and their owners are known to be safe from a change without side effects.
	return p.wide || slices.ContainsFunc(res.probes, func(p probe) bool { return p.GetPath() == nil && p.GetOwner() == nil })
}
