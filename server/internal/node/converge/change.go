package converge

import (
	"context"
	"errors"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// change is a guarded step, with the state that undoing it must bring back.
type change struct {
	*step
	number uint32
	// before holds the paths that it changes, as they were.
	before []oldPath
	// tested says that a login has worked since it took effect.
	tested bool
	// remains is what it keeps for its undo, until a login has been tried to let go of that.
	remains remains
	// once holds the commands that it ran on a refresh, and that its undo does not repeat.
	once []*executorv1.Command
}

// oldPath is what was at a path. Of an entry that was only listed, just the type is known.
type oldPath struct {
	*executorv1.PathState
	listed bool
}

func newChange(number uint32, s *step, seen observations) *change {
	observed := make(map[string]*executorv1.PathState)
	answers := seen.of(s.members.probes())
	for _, observation := range answers {
		observed[observation.GetPath().GetPath()] = observation.GetPath()
	}
	c := &change{step: s, number: number, once: s.runOnce()}
	for _, op := range s.operations {
		change := op.GetChangePath()
		if change == nil {
			continue
		}
		old := oldPath{PathState: observed[change.GetPath()]}
		if old.PathState == nil {
			old = oldPath{&executorv1.PathState{Path: change.GetPath(), Type: change.GetExpect().GetType()}, true}
		}
		c.before, c.remains = append(c.before, old), max(c.remains, remainsOf(op.Operation, answers))
	}
	return c
}

func (old oldPath) isBack(now *executorv1.PathState) bool {
	if now == nil || now.GetType() != old.GetType() {
		return false
	}
	sameContent := old.GetType() != executorv1.PathType_PATH_TYPE_FILE || now.GetSize() == old.GetSize() && now.GetSha256() == old.GetSha256()
	return old.listed || sameContent && now.GetTarget() == old.GetTarget() &&
		now.GetMode() == old.GetMode() && now.GetUid() == old.GetUid() && now.GetGid() == old.GetGid()
}

func (old oldPath) probe() probe {
	return newProbe(kind.PathProbe(&executorv1.PathProbe{Path: old.GetPath(), Hash: old.GetSha256() != ""}))
}

func everyChange(*change) bool   { return true }
func (c *change) isUrgent() bool { return c.risk == urgent }
func (c *change) isDue() bool    { return c.isUrgent() && !c.tested }

// onlyRefreshes reports whether the change is a restart or the like, which leaves no state to observe.
func (c *change) onlyRefreshes() bool {
	cause := c.members[0].cause
	return cause == suilv1.ChangeCause_CHANGE_CAUSE_REFRESH || cause == suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH
}

// changesMore reports whether the change leaves state other than paths.
func (c *change) changesMore() bool { return len(c.before) < len(c.operations) && !c.onlyRefreshes() }

// changes is a list of changes, oldest first.
type changes []*change

func (cs changes) split(by func(*change) bool) (matching, others changes) {
	for _, c := range cs {
		if by(c) {
			matching = append(matching, c)
		} else {
			others = append(others, c)
		}
	}
	return matching, others
}

func (cs changes) members() (all resources) {
	for _, c := range cs {
		all = append(all, c.members...)
	}
	return all
}

func (cs changes) numbers() (numbers []uint32) {
	for _, c := range cs {
		numbers = append(numbers, c.number)
	}
	slices.Sort(numbers)
	return numbers
}

func (cs changes) paths() (paths []string) {
	for _, c := range cs {
		for _, old := range c.before {
			paths = append(paths, old.GetPath())
		}
	}
	return paths
}

// hiddenBy reports whether a stage mounts or unmounts a file system on which the executor keeps an old file.
func (cs changes) hiddenBy(s *stage) bool {
	for _, step := range s.steps {
		point := kind.MountPoint(step.members[0].desired)
		if point != "" && slices.ContainsFunc(cs, func(c *change) bool {
			return slices.ContainsFunc(c.before, func(old oldPath) bool {
				return old.GetType() != executorv1.PathType_PATH_TYPE_UNSPECIFIED && strings.HasPrefix(old.GetPath(), point+"/")
			})
		}) {
			return true
		}
	}
	return false
}

// stillApplied observes a node, and returns the changes that have an undo and are not back as they were.
func (cs changes) stillApplied(ctx context.Context, node *observer, p planner) (map[*change]bool, error) {
	cs, _ = cs.split(func(c *change) bool { return c.members[0].undoable })
	oldest := make(map[string]oldPath)
	var probes []probe
	for _, c := range cs {
		for _, old := range c.before {
			if _, known := oldest[old.GetPath()]; !known {
				oldest[old.GetPath()], probes = old, append(probes, old.probe())
			}
		}
		if c.changesMore() {
			probes = append(probes, c.members.probes()...)
		}
	}
	node.forget()
	if err := node.observe(ctx, probes); err != nil {
		return nil, err
	}

	p.seen = node.seen
	applied, sources := make(map[*change]bool), make(map[*resource]bool)
	for _, c := range cs {
		if slices.ContainsFunc(c.before, func(old oldPath) bool {
			old = oldest[old.GetPath()]
			return !old.isBack(node.seen[old.probe().key].GetPath())
		}) || c.changesMore() && !p.differsAgain(c.members[0]) ||
			c.onlyRefreshes() && slices.ContainsFunc(c.members[0].refreshers, func(source *resource) bool { return sources[source] }) {
			applied[c] = true
			for _, res := range c.members {
				sources[res] = true
			}
		}
	}
	return applied, nil
}

// differsAgain reports whether a resource differs in every way that its change had mended.
func (p *planner) differsAgain(res *resource) bool {
	diff, err := p.diff(res, kind.Input{}, new(pending))
	if err != nil {
		return errors.Is(err, kind.ErrMissing) // What it needs was undone too.
	}
	return !slices.ContainsFunc(res.changes, func(mended *suilv1.Change) bool {
		return mended.GetAttribute() != "refresh" &&
			!slices.ContainsFunc(diff.Changes, func(c *suilv1.Change) bool { return c.GetAttribute() == mended.GetAttribute() })
	})
}
