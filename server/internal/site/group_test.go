package site

import (
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

func grouped() files {
	return files{
		"roles/web":  "groups: eu\nmodules: [ssh]\nvars: {from: [role], last: role}",
		"groups/eu":  "vars: {from: [eu], last: eu}\nlabels: {zone: eu}\ndeployment: {ssh_user: eu}",
		"groups/pci": "vars: {from: [pci], last: pci}\nmodules: [nginx]\nnginx: {port: 443}",
		"nodes/a":    "role: web\ngroups: [pci, eu]\nvars: {from: [a]}",
		"nodes/b":    "role: web\ngroups: !replace [pci, eu]",
		"nodes/c":    "role: web\ngroups: !delete [eu]",
		"nodes/d":    "groups: [pci]",
	}
}

func TestGroupsMergeBetweenRoleAndNodeInTheOrderListed(t *testing.T) {
	s := load(t, grouped())
	r := s.Resolver(nil)
	for node, want := range map[string]string{
		"a": "[eu, pci] {from: [role, eu, pci, a], last: pci} [ssh, packages, nginx]",
		"b": "[pci, eu] {from: [role, pci, eu], last: eu} [ssh, packages, nginx]",
		"c": "~ {from: [role], last: role} [ssh]",
		"d": "[pci] {from: [pci], last: pci} [packages, nginx]",
	} {
		data := config(t, r, node, nil)
		equal(t, flow(data.Get("groups"))+" "+flow(data.Get("vars"))+" "+flow(data.Get("modules")), want)
	}
	a := must(s.Node("a"))
	equal(t, a.Labels, map[string]string{"zone": "eu"})
	equal(t, flow(config(t, r, "a", nil).At("deployment.ssh_user")), "eu")
	equal(t, len(must(r.Explain(a, nil, "groups"))), 2)
	equal(t, must(r.Explain(a, nil, "nginx.port"))[1].Pos.File, "data/groups/pci.yaml")
	reports(t, grouped())
}

func TestAHierarchyOfTheSitesOwnReadsGroups(t *testing.T) {
	for hierarchy, want := range map[string]string{
		"[roles/{role}, all, nodes/{node}]":                 "[role, all, eu, pci, a]",
		"[roles/{role}]":                                    "[role, eu, pci]",
		"[groups/{group}, roles/{role}, nodes/{node}]":      "[eu, pci, role, a]",
		"[roles/{role}, private/{group}, nodes/{node}]":     "[role, eu, pci, private, a]",
		"[roles/{role}, by/{group}/{family}, nodes/{node}]": "[role, eu, pci, debian, a]",
	} {
		quoted := strings.NewReplacer("[", `["`, "]", `"]`, ", ", `", "`).Replace(hierarchy)
		s := load(t, grouped().with(files{
			"common": "hierarchy: " + quoted, "all": "vars: {from: [all]}", "private/pci": "vars: {from: [private]}", "by/eu/debian": "vars: {from: [debian]}",
		}))
		equal(t, flow(config(t, s.Resolver(nil), "a", debian12()).At("vars.from")), want)
	}
}

func TestGroupsSelectNodes(t *testing.T) {
	s := load(t, grouped().with(files{
		"common": "rollout:\n  order: [{group: eu}]\n  limits: [{group: [pci], max: 1}]\n  stages: [{group: pci}]\n" +
			"  hooks: [{for: {group: eu}, run_on: {nodes: d, group: pci}, before: m.t}]",
		"nodes/e": "vars: {eu: !LOOKUP {field: name, group: eu}, pci: !LOOKUP {field: name, group: pci}, of: !LOOKUP {field: groups, nodes: b}}",
	}))
	equal(t, flow(config(t, s.Resolver(nil), "e", nil).Get("vars")), "{eu: [a, b], pci: [a, b, d], of: [pci, eu]}")
	for want, selector := range map[string]*suilv1.Selector{
		"a b":   s.Rollout.GetOrder()[0],
		"a b d": s.Rollout.GetLimits()[0].GetSelector(),
		"d":     {Groups: []string{"eu", "pci"}, Nodes: []string{"[c-e]"}},
	} {
		var names []string
		for _, n := range must(s.Select(selector)) {
			names = append(names, n.Name)
		}
		equal(t, strings.Join(names, " "), want)
	}
	equal(t, DescribeSelector(s.Rollout.GetStages()[0].GetSelector()), "group pci")
	equal(t, len(s.HooksFor(must(s.Node("a")))), 1)
	equal(t, len(s.HooksFor(must(s.Node("c")))), 0)
	_, err := s.Select(&suilv1.Selector{Groups: []string{"eu", "pcii"}})
	equal(t, fault.Text(err), "no node matches group \"pcii\"\n  hint: did you mean \"pci\"?")
}

func TestMistakesInGroupsAreReported(t *testing.T) {
	reports(t, files{
		"common": "rollout: {limits: [{group: us, max: 1}]}", "groups/eu": "groups: [pci]\nrole: web", "groups/pci": "modules: [nope]", "os/debian": "groups: [eu]",
		"nodes/a": "groups: [pcii]", "nodes/b": "groups: eu, pci", "nodes/c": "groups: {eu: true}", "nodes/d": "groups: !LOOKUP {field: name}",
	},
		"data/common.yaml:1:28: rollout.limits.group: unknown group \"us\"",
		"data/groups/eu.yaml:1:1: only the file of a node or of a role may set groups\n  hint: groups do not nest",
		"data/groups/eu.yaml:2:1: only a node's file may set role",
		`data/groups/pci.yaml:1:11: unknown module "nope"`,
		"data/nodes/a.yaml:1:10: unknown group \"pcii\"\n  hint: did you mean \"pci\"?",
		`data/nodes/b.yaml:1:9: "eu, pci" cannot name a group`,
		"data/nodes/c.yaml:1:9: expected the name of a group, found a map",
		"data/nodes/d.yaml:1:9: groups cannot be looked up",
		"data/os/debian.yaml:1:1: only the file of a node or of a role may set groups",
	)
	reports(t, files{"groups/eu": "", "groups/pci": "ssh: {}", "nodes/a": "groups: [pci]"},
		"data/groups/eu.yaml: warning: no layer reads this file\n  hint: no node is in this group",
		"data/groups/pci.yaml:1:1: warning: no node takes its ssh config from this file",
	)
}

func TestAFolderNamedGroupsMayBeChosenByLabelOrSystem(t *testing.T) {
	f := files{
		"common":    `hierarchy: ["groups/{family}", "groups/{labels.group}", "nodes/{node}"]`,
		"groups/eu": "vars: {from: [eu]}\nssh: {}", "groups/debian": "vars: {from: [debian]}", "nodes/a": "labels: {group: eu}",
	}
	equal(t, flow(config(t, load(t, f).Resolver(nil), "a", debian12()).At("vars.from")), "[debian, eu]")
	reports(t, f)
}

func TestAModuleNamedGroupsKeepsItsKey(t *testing.T) {
	f := files{
		"modules/groups": "groups: [wheel]",
		"nodes/a":        "modules: [groups]\ngroups: [!LOOKUP {field: name}]\nvars: {all: !LOOKUP {field: groups}}",
	}
	s := must(Load(f.snapshot(), []Module{{Name: "groups"}}))
	equal(t, s.Warnings(), nil)
	equal(t, must(s.Node("a")).Groups, nil)
	equal(t, flow(config(t, s.Resolver(nil), "a", nil)), "{modules: [groups], vars: {all: [wheel]}, groups: [wheel, a]}")
	equal(t, must(s.ReservedSchema()).At("properties.groups") == nil, true)
	_, err := s.Select(&suilv1.Selector{Groups: []string{"wheel"}})
	equal(t, fault.HintOf(err), "no node is in a group, since the site has a module named groups")
}
