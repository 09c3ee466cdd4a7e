package converge

import (
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// risk is how a change is guarded. A step has the highest risk of its members.
type risk int

const (
	// harmless cannot close the way in.
	harmless risk = iota
	// waived may close it, and the site has said guard = False.
	waived
	// guarded is confirmed by the login at the end of the run.
	guarded
	// urgent is confirmed as soon as it has taken effect.
	urgent
)

// riskOf returns how a change is guarded, unless the node shows that it is harmless.
// A file and the restart that reads it are guarded together: the file locks nobody
// out until it is read, and undoing the restart alone would repair nothing.
func (p *planner) riskOf(res *resource, diff kind.Diff) risk {
	switch {
	case !p.guarding || !diff.Changed():
		return harmless
	case res.Guard, slices.ContainsFunc(res.refreshers, func(source *resource) bool { return source.unsettled && source.risk == urgent }):
		return urgent
	case res.Unguarded:
		return waived
	case diff.Guard, res.feedsGuarded, diff.ControlsLogin():
		return urgent
	}
	sources := res.refreshers.with(changed)
	if len(sources) > 0 && !slices.ContainsFunc(sources, func(source *resource) bool { return source.risk != waived }) {
		return waived
	}
	return guarded
}

// takesEffectBy reports whether a change bears on the way in only once target is refreshed. What a site
// guards by hand may do so through any refresh. Otherwise an application's restart has no part in a login.
func (res *resource) takesEffectBy(target kind.ID, declared kind.Resource, guard bool) bool {
	return guard || res.Guard && !kind.Guarded(res.Desired) || kind.ReloadsWayIn(res.id, target, declared)
}

// reloads reports whether refreshing res is how a change to source reaches the way in.
func (res *resource) reloads(source *resource) bool {
	return source.takesEffectBy(res.standsFor, res.Desired, res.Guard)
}

// runOnce keeps an undo from repeating the step's commands, unless they reload the way in. It returns those that it held back.
func (s *step) runOnce() (commands []*executorv1.Command) {
	first := s.members[0]
	for _, op := range s.operations {
		if run := op.GetRun(); run.GetReload() && !slices.ContainsFunc(first.refreshers.where(isUndoable), first.reloads) {
			run.Reload, commands = false, append(commands, run.GetCommand())
		}
	}
	return commands
}

// setRisk settles how a step and its members are guarded.
func (s *step) setRisk(r risk) {
	s.risk = r
	for _, res := range s.members {
		res.risk = r
	}
}

// risk returns the highest risk of the stage's steps.
func (s *stage) risk() (highest risk) {
	for _, step := range s.steps {
		highest = max(highest, step.risk)
	}
	return highest
}

// mixesWith reports whether a step may follow the stage's others. What is waived
// goes apart from what is guarded, so that a failed login shows which is to blame.
// What a guarded removal would hinder goes apart from it, so that a login can come between.
func (s *stage) mixesWith(next *step) bool {
	if s.removesBefore(next) {
		return false
	}
	if next.risk == harmless {
		return true
	}
	for _, step := range slices.Backward(s.steps) {
		if step.risk != harmless {
			return (step.risk == waived) == (next.risk == waived)
		}
	}
	return true
}

// isPlain reports whether a step only writes plain files. It is harmless if the login has no use for them.
func (s *step) isPlain(seen observations) bool {
	for _, res := range s.members {
		if len(res.notifies) > 0 || len(res.OmittedRefreshes) > 0 {
			return false
		}
		// The file may have another name anywhere.
		if slices.ContainsFunc(seen.of(res.probes), func(o *executorv1.Observation) bool {
			return o.GetPath().GetType() == executorv1.PathType_PATH_TYPE_FILE && o.GetPath().GetLinks() > 1
		}) {
			return false
		}
	}
	for _, op := range s.operations {
		if !kind.IsHarmless(op.GetChangePath()) {
			return false
		}
	}
	return true
}

// hasUndo reports whether the executor can take back any of a step's operations.
func (s *step) hasUndo() bool {
	for _, op := range s.operations {
		switch op := op.GetKind().(type) {
		case *executorv1.Operation_ChangePackages, *executorv1.Operation_RemoveUser:
		case *executorv1.Operation_Run:
			if op.Run.GetReload() || len(op.Run.GetUndo()) > 0 {
				return true
			}
		default:
			return true
		}
	}
	return false
}
