package converge

import (
	"context"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxDetours is how many new links in one path a forecast looks through.
const maxDetours = 8

// forecast gives each resource its outcome in a plan. A path behind a link that the run
// makes or repoints is judged where it will lead, which takes one more look at the node.
func (r *run) forecast(ctx context.Context) error {
	own := make(map[*resource][]probe)
	defer func() {
		for res, probes := range own {
			res.probes = probes
		}
	}()
	for followed := 0; ; followed++ {
		r.planner.forecast(r.resources)
		detours := detoursOf(r.resources, r.observer.seen)
		if len(detours) == 0 || followed == maxDetours {
			r.approval.sight(r.resources, r.observer.seen)
			return nil
		}
		for res, probes := range detours {
			if own[res] == nil {
				own[res] = res.probes
			}
			res.probes = probes
		}
		for _, res := range r.resources {
			res.progress = progress{applied: res.applied}
		}
		if err := r.observe(ctx, r.resources); err != nil {
			return err
		}
	}
}

// newLink is a symbolic link that a forecast makes.
type newLink struct {
	// target is absolute, and oldTarget is where the link leads in the end now, if it is one.
	target, oldTarget string
}

// newLinks holds links by each of their known names.
type newLinks map[string]newLink

// detoursOf returns other probes for the resources whose paths pass through a link that an earlier one makes.
func detoursOf(all resources, seen observations) map[*resource][]probe {
	detours, links := make(map[*resource][]probe), make(newLinks)
	for _, res := range all {
		if probes := links.detour(res.probes, seen); probes != nil {
			detours[res] = probes // Its own links are not known until it is seen there.
		} else if res.is(wouldChange) {
			links.add(res, seen)
		}
	}
	return detours
}

func (links newLinks) add(res *resource, seen observations) {
	for _, p := range res.probes {
		found := seen[p.key].GetPath()
		target, made := res.links[found.GetPath()]
		if !made {
			continue
		}
		if !path.IsAbs(target) {
			parent, _ := path.Split(found.GetPath())
			target = parent + target // Only the node can resolve "..".
		}
		link := newLink{target: target, oldTarget: found.GetFinalTarget()}
		links[found.GetPath()], links[p.GetPath().GetPath()] = link, link
	}
}

// detour returns the probes with their paths led through the first new link in each, or nil if there is none.
func (links newLinks) detour(probes []probe, seen observations) (led []probe) {
	if len(links) == 0 {
		return nil
	}
	for i, p := range probes {
		if p.GetPath() == nil || p.GetPath().GetHomeOf() != "" {
			continue
		}
		if to := links.lead(p.GetPath(), seen[p.key].GetPath()); to != "" {
			if led == nil {
				led = slices.Clone(probes)
			}
			question := proto.CloneOf(p.Probe)
			question.GetPath().Path = to
			led[i] = newProbe(question)
		}
	}
	return led
}

// lead returns the path that asked will mean, or "" if no new link is known to be on the way.
func (links newLinks) lead(asked *executorv1.PathProbe, found *executorv1.PathState) string {
	through := func(name string) string {
		for i := range len(name) + 1 {
			if i == len(name) && asked.GetFollow() || i < len(name) && name[i] == '/' {
				if link, ok := links[name[:i]]; ok {
					return link.target + name[i:]
				}
			}
		}
		return ""
	}
	if to := through(asked.GetPath()); to != "" {
		return to
	}
	// Another link may lead to the new one.
	for _, via := range found.GetVia() {
		if link, ok := links[via]; ok {
			if rest, under := strings.CutPrefix(found.GetPath()+"/", link.oldTarget+"/"); under && link.oldTarget != "" {
				return strings.TrimSuffix(link.target+"/"+rest, "/")
			}
			return ""
		}
	}
	return through(found.GetPath())
}
