package compile

import (
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
)

// WithHooksChecked returns a compiler whose Err also reports the tasks of the
// site's hooks that do not exist, need params, or cannot run on their nodes.
func (c *Compiler) WithHooksChecked() *Compiler {
	if c.err != nil { // A module that did not load has no tasks.
		return c
	}
	var problems problem.List
	for _, hook := range c.site.Hooks() {
		for _, name := range hook.Tasks() {
			problems.Add(problem.Prefix("rollout.hooks", c.checkHookTask(hook, name)))
		}
	}
	checked := *c
	checked.err = problems.Err()
	return &checked
}

// HookTargets returns what the hooks around some nodes compile, for [Compiler.Validate].
// Describe gives a node with its facts.
func (c *Compiler) HookTargets(subjects []*site.Node, describe func(*site.Node) Target) (targets []Target) {
	if c.err != nil {
		return nil
	}
	for _, node := range subjects {
		subject := &Subject{Node: node.Name, Facts: describe(node).Facts}
		for _, hook := range c.site.HooksFor(node) {
			for _, host := range hook.Hosts(node) {
				for _, name := range hook.Tasks() {
					target := describe(host)
					target.Task = &Task{Name: name.Name, Subject: subject}
					targets = append(targets, target)
				}
			}
		}
	}
	return targets
}

func (c *Compiler) checkHookTask(hook *site.Hook, name site.TaskName) error {
	if err := c.CheckTask(&Task{Name: name.Name}, name.Pos); err != nil {
		return err
	}
	task, err := c.Task(name.Name, name.Pos)
	if err != nil {
		return err
	}
	for _, host := range c.site.HostsOf(hook) {
		if !task.RunsOn(host.Modules) {
			return problem.Errorf(name.Pos, "%s cannot run on %s, which does not have the module %s", name.Name, host.Name, task.Owner.Name).
				Hint("add it to that node's modules; only a built-in module's task runs on any node")
		}
	}
	return nil
}
