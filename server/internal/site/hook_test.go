package site

import "testing"

func balanced(rollout string) files {
	return files{
		"common": "rollout:\n" + rollout, "roles/web": "", "roles/lb": "",
		"nodes/web1": "role: web", "nodes/web2": "role: web", "nodes/lb1": "role: lb",
	}
}

func TestMalformedHooksAndStages(t *testing.T) {
	reports(t, balanced(`  stages: [{role: web, waves: [0], limit: 1}]
  hooks:
  - {for: {role: web}, run_on: self}
  - {for: web, run_on: lb, before: drain}`),
		"data/common.yaml:2:32: rollout.stages.waves: a wave cannot be empty",
		`data/common.yaml:2:36: rollout.stages: unknown key "limit"`,
		`data/common.yaml:4:5: rollout.hooks: a hook needs "for", "run_on", and "before" or "after"`,
		"data/common.yaml:5:11: rollout.hooks.for",
		"data/common.yaml:5:24: rollout.hooks.run_on: expected self, or a selector",
		"data/common.yaml:5:36: rollout.hooks.before: expected a task such as haproxy.drain",
	)
}

func TestAHookMustSelectNodes(t *testing.T) {
	reports(t, balanced(`  stages: [{role: web}, {nodes: web1}]
  hooks: [{for: {nodes: wbe1}, run_on: {role: lb, nodes: web1}, after: a.b}]`),
		"data/common.yaml:2:25: warning: rollout.stages: no node is in this stage",
		`data/common.yaml:3:17: rollout.hooks.for: no node matches "wbe1"`,
		`data/common.yaml:3:40: rollout.hooks.run_on: no node matches all of`,
	)
}

func TestACycleOfHooksIsAnError(t *testing.T) {
	const webOnLB = "  hooks:\n  - {for: {role: web}, run_on: {role: lb}, before: a.b}\n"
	reports(t, balanced(webOnLB+"  - {for: {role: lb}, run_on: {nodes: web2}, before: a.b}"),
		"data/common.yaml:3:5: rollout.hooks: the hooks form a cycle: a hook for web2 runs on lb1, and a hook for lb1 runs on web2")
	reports(t, balanced(webOnLB+"  - {for: {role: lb}, run_on: {role: lb}, before: a.b}"),
		"data/common.yaml:4:5: rollout.hooks: the hooks form a cycle: a hook for lb1 runs on lb1")
	reports(t, balanced(webOnLB+"  - {for: {}, run_on: self, before: a.b}\n  - {for: {nodes: web1}, run_on: {nodes: web2}, before: a.b}"))
}
