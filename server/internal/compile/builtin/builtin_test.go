package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/authoring/moduletest"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/site/snapshot"
)

func TestEveryModulePassesItsOwnCases(t *testing.T) {
	empty, err := snapshot.FromMap(nil)
	if err != nil {
		t.Fatal(err)
	}
	results, err := moduletest.Run(t.Context(), empty, builtin.Modules(), moduleNames(t))
	if err != nil {
		t.Fatal(err)
	}
	tested := map[string]bool{}
	for _, result := range results {
		tested[result.Module] = true
		for _, failure := range result.Failures {
			t.Errorf("%s: %s: %s", result.File, result.Name, failure)
		}
	}
	for _, name := range moduleNames(t) {
		if !tested[name] {
			t.Errorf("%s has no cases", name)
		}
	}
}

func TestEveryExampleInTheReferenceCompiles(t *testing.T) {
	for _, name := range moduleNames(t) {
		t.Run(name, func(t *testing.T) {
			_, example, _ := strings.Cut(read(t, name+"/README.md"), "```yaml\n")
			example, _, found := strings.Cut(example, "```")
			if !found {
				t.Fatal("README.md has no example")
			}
			site, err := snapshot.FromMap(map[string]string{
				"data/common.yaml":        "",
				"data/roles/example.yaml": fmt.Sprintf("modules: [%s]", name),
				"data/nodes/node.yaml":    "role: example\n" + example,
			})
			if err != nil {
				t.Fatal(err)
			}

			compiler := compile.New(site, compile.Options{Builtin: builtin.Modules()})
			problems, err := compiler.Validate(t.Context(), []compile.Target{{Node: "node"}})
			if err != nil || len(problems) > 0 {
				t.Errorf("Validate = %v, %v", problems, err)
			}
		})
	}
}

// firewall compiles a node whose role and own file give these input rules, and returns its table.
// The module web contributes a rule of that name.
func firewall(t *testing.T, modules, roleRules, nodeRules string) (string, error) {
	t.Helper()
	site, err := snapshot.FromMap(map[string]string{
		"data/common.yaml":      "",
		"data/roles/r.yaml":     fmt.Sprintf("modules: [%s]\nnftables:\n  input:\n    rules: %s", modules, roleRules),
		"data/nodes/n.yaml":     "role: r\nnftables:\n  input:\n    rules: " + nodeRules,
		"modules/web/main.star": "def contributes(config, node):\n    return {'nftables': {'input': {'rules': [{'name': 'web', 'tcp': 80}]}}}",
	})
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := compile.New(site, compile.Options{Builtin: builtin.Modules()}).Compile(t.Context(), compile.Target{Node: "n"})
	if err != nil {
		return "", err
	}
	var table string
	for _, r := range compiled.Redacted.GetResources() {
		for _, a := range r.GetAttributes() {
			if a.GetKey() == "content" {
				table += catalog.Format(a.GetValue())
			}
		}
	}
	return table, nil
}

const narrowsWeb = "!merge [{name: web, from: 10.0.0.0/8}]"

func TestAChangeToAMissingFirewallRuleIsAnError(t *testing.T) {
	for _, c := range []struct{ role, node, place string }{
		{narrowsWeb, "", "data/roles/r.yaml:4:20"},
		{narrowsWeb, "[{name: web, tcp: 80}]", "data/roles/r.yaml:4:20"},
		{narrowsWeb, "!merge [{name: web, log: true}]", "data/nodes/n.yaml:4:20"},
		{"[{name: ssh, tcp: 22}]", narrowsWeb, "data/nodes/n.yaml:4:20"},
		{"", "!merge {name: web, action: drop}", "data/nodes/n.yaml:4:12"},
	} {
		_, err := firewall(t, "nftables", c.role, c.node)
		want := c.place + ": nftables.input.rules[web]: !merge found no earlier item of this name, and a new one needs tcp or udp or protocol"
		if err == nil || !strings.Contains(fault.Text(err), want) || !strings.Contains(fault.Text(err), "tag the item !replace") {
			t.Errorf("%q, then %q: got %v, want %q with a hint", c.role, c.node, err, want)
		}
	}
}

func TestAChangeToAMissingItemCreatesNothing(t *testing.T) {
	for data, refused := range map[string]bool{
		"accounts: {users: !merge [{name: zed, groups: [sudo]}]}":                  true,
		"accounts: {users: !merge [{name: zed, groups: !delete [sudo]}]}":          true,
		"accounts: {groups: !merge [{name: ops, gid: 900}]}":                       true,
		"services: {units: !merge [{name: app, running: yes}]}":                    true,
		"sudo: {rules: !merge [{name: ann, users: [ann], commands: [ALL]}]}":       true,
		"accounts: {users: !merge [{name: zed}]}":                                  false,
		"accounts: {users: !merge [!replace {name: zed, groups: [sudo]}]}":         false,
		"cron: {jobs: !merge [{name: a, schedule: '@daily', command: /bin/true}]}": false,
	} {
		_, err := compilerFor(t, data).Config(t.Context(), compile.Target{Node: "node"})
		if refused && (err == nil || !strings.Contains(err.Error(), "!merge found no earlier item")) || !refused && err != nil {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestAWholeFirewallRuleIsKeptHoweverItWasMerged(t *testing.T) {
	const webOnly, everyPort = "ip saddr 10.0.0.0/8 tcp dport 80 accept", "ip saddr 10.0.0.0/8 accept"
	for _, c := range []struct{ modules, role, node, want string }{
		{"nftables, web", narrowsWeb, "", webOnly},
		{"nftables", "!merge [{name: web, tcp: 80, from: 10.0.0.0/8}]", "", webOnly},
		{"nftables", narrowsWeb, "!merge [{name: web, tcp: 80}]", webOnly},
		{"nftables", narrowsWeb, "[!delete web, {name: ssh, tcp: 22}]", "tcp dport 22 accept"},
		{"nftables", "[{name: office, from: 10.0.0.0/8}]", "", everyPort},
		{"nftables", "[{name: web}]", narrowsWeb, everyPort},
		{"nftables", "!merge [!replace {name: office, from: 10.0.0.0/8}]", "", everyPort},
	} {
		table, err := firewall(t, c.modules, c.role, c.node)
		if err != nil || !strings.Contains(table, c.want) || c.want != everyPort && strings.Contains(table, everyPort) {
			t.Errorf("%q, then %q: got %v and\n%s\nwant %q", c.role, c.node, err, table, c.want)
		}
	}
}
