package site

import (
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Hook is a pair of tasks that run around each of some nodes, when it is about to change.
type Hook struct {
	// Before and After name tasks. One of them may be empty.
	Before, After TaskName

	subjects *suilv1.Selector
	runOn    *suilv1.Selector // nil for self
	hosts    []*Node          // what runOn selects
	source   *yamltree.Value
}

// TaskName is a task as a hook names it.
type TaskName struct {
	Name string // "module.task"
	Pos  problem.Pos
}

// Tasks returns the hook's one or two tasks.
func (h *Hook) Tasks() []TaskName {
	return slices.DeleteFunc([]TaskName{h.Before, h.After}, func(t TaskName) bool { return t.Name == "" })
}

// Hosts returns the nodes that the hook's tasks run on for a subject.
func (h *Hook) Hosts(subject *Node) []*Node {
	if h.runOn == nil {
		return []*Node{subject}
	}
	return slices.Clip(h.hosts)
}

// RunsOn is Hosts, by name.
func (h *Hook) RunsOn(subject string) []string {
	if h.runOn == nil {
		return []string{subject}
	}
	names := make([]string, len(h.hosts))
	for i, n := range h.hosts {
		names[i] = n.Name
	}
	return names
}

// Names reports whether the hook gives the very name of a node that it runs on.
func (h *Hook) Names(node string) bool { return slices.Contains(h.runOn.GetNodes(), node) }

// Hooks returns all the site's hooks. The caller must not change them.
func (s *Site) Hooks() []*Hook { return slices.Clip(s.hooks) }

// HostsOf returns all the nodes that a hook may run on.
func (s *Site) HostsOf(h *Hook) []*Node {
	if h.runOn == nil {
		return s.matching(h.subjects)
	}
	return slices.Clip(h.hosts)
}

// HooksFor returns the hooks around a node, outermost first.
func (s *Site) HooksFor(n *Node) []*Hook {
	return slices.DeleteFunc(slices.Clone(s.hooks), func(h *Hook) bool { return !n.Matches(h.subjects) })
}

func (l *loader) readHook(item *yamltree.Value) {
	f := readFields(item, "rollout.hooks", &l.problems, "for", "run_on", "before", "after")
	if !f.has("for") || !f.has("run_on") || !f.has("before") && !f.has("after") {
		l.problems.Add(problem.Errorf(item.Pos, `rollout.hooks: a hook needs "for", "run_on", and "before" or "after"`).
			Hint("such as {for: {role: web}, run_on: self, before: app.stop, after: app.start}"))
		return
	}
	selector := func(key string) *suilv1.Selector {
		return l.readSelector(readFields(f.Get(key), "rollout.hooks."+key, &l.problems, selectorKeys()...))
	}
	h := &Hook{Before: readTaskName(f, "before"), After: readTaskName(f, "after"), subjects: selector("for"), source: item}
	if !f.Get("run_on").Is(yamltree.Scalar) {
		h.runOn = selector("run_on")
	} else if word := f.line("run_on"); word != "self" {
		f.failf("run_on", "expected self, or a selector such as {role: balancer}, found %.60q", word)
	}
	l.hooks = append(l.hooks, h)
}

func readTaskName(f fields, key string) TaskName {
	if !f.has(key) {
		return TaskName{}
	}
	name := f.line(key)
	if module, task, _ := strings.Cut(name, "."); module == "" || task == "" {
		f.failf(key, "expected a task such as haproxy.drain, found %.60q", name)
		return TaskName{}
	}
	return TaskName{Name: name, Pos: f.Get(key).Pos}
}

// resolveHooks finds the nodes that each hook runs on. One that selects nothing is an
// error, since nodes would otherwise change while they are in service.
func (l *loader) resolveHooks() {
	if l.problems.Err() != nil { // A selector that could not be read selects too much.
		return
	}
	for _, h := range l.hooks {
		l.selectForHook(h, "for", h.subjects)
		if h.runOn != nil {
			h.hosts = l.selectForHook(h, "run_on", h.runOn)
		}
	}
	done := map[*Hook]bool{}
	for _, h := range l.hooks {
		if cycle := l.findCycle(h, nil, done); cycle != nil {
			l.problems.Add(cycleError(cycle))
			return
		}
	}
}

func (l *loader) selectForHook(h *Hook, key string, selector *suilv1.Selector) []*Node {
	nodes, err := l.Select(selector)
	if err != nil {
		l.problems.Add(problem.Errorf(h.source.Get(key).Pos, "rollout.hooks.%s: %w", key, err))
	}
	return nodes
}

// hop is a hook, and one of the nodes that it runs on.
type hop struct {
	hook *Hook
	to   *Node
}

// findCycle returns hops of which each leads to a subject of the next, and the last to one of
// the first. Path is how it came to h, and done has the hooks that lead to no cycle.
func (l *loader) findCycle(h *Hook, path []hop, done map[*Hook]bool) []hop {
	if i := slices.IndexFunc(path, func(earlier hop) bool { return earlier.hook == h }); i >= 0 {
		return path[i:]
	}
	if done[h] {
		return nil
	}
	for _, next := range l.hooks {
		if i := slices.IndexFunc(h.hosts, func(n *Node) bool { return n.Matches(next.subjects) }); i >= 0 {
			if cycle := l.findCycle(next, append(path, hop{h, h.hosts[i]}), done); cycle != nil {
				return cycle
			}
		}
	}
	done[h] = true
	return nil
}

func cycleError(cycle []hop) error {
	var steps []string
	subject := cycle[len(cycle)-1].to
	for _, step := range cycle {
		steps, subject = append(steps, fmt.Sprintf("a hook for %s runs on %s", subject.Name, step.to.Name)), step.to
	}
	return problem.Errorf(cycle[0].hook.source.Pos, "rollout.hooks: the hooks form a cycle: %s", strings.Join(steps, ", and ")).
		Hint("narrow `for` or `run_on`; to run a task on the node that changes, say `run_on: self`")
}
