package builtin_test

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/site/snapshot"
)

func compilerFor(t *testing.T, node string) *compile.Compiler {
	t.Helper()
	site, err := snapshot.FromMap(map[string]string{
		"data/common.yaml":     "",
		"data/roles/all.yaml":  "modules: [" + strings.Join(moduleNames(t), ", ") + "]\naccounts: {users: [{name: ann}]}",
		"data/nodes/node.yaml": "role: all\n" + node,
	})
	if err != nil {
		t.Fatal(err)
	}
	return compile.New(site, compile.Options{Builtin: builtin.Modules()})
}

func TestAnEditorAgreesWithValidate(t *testing.T) {
	text, err := compilerFor(t, "").Schema()
	if err != nil {
		t.Fatal(err)
	}
	validator := jsonschema.NewCompiler()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = validator.AddResource("suil.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	editor := validator.MustCompile("suil.json")

	cases := map[string]bool{
		"cron: {env: {MAILTO: root}}":                                   true,
		"packages: {install: jq}":                                       true,
		"packages:\nvars: {any: [thing]}":                               true,
		"deployment: {sudo: no, ssh_port: '22'}":                        true,
		"accounts: {users: !merge [!replace {name: ann, system: yes}]}": true,
		"packages: {install: !LOOKUP {field: role, role: all}}":         true,
		"accounts: {users: [{name: bob, shel: /bin/sh}]}":               false,
		"accounts: {users: [{name: bob, uid: many}]}":                   false,
		"accounts: {users: [{name: bob, system: perhaps}]}":             false,
		"nftables: {input: {policy: deny}}":                             false,
		"nftables: {input: {rules: {name: a, from: [web1.lan]}}}":       false,
		"deployment: {ssh_prot: 22}":                                    false,
		"pakcages: {}":                                                  false,
	}
	for _, name := range moduleNames(t) {
		_, example, _ := strings.Cut(read(t, name+"/README.md"), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		cases[example] = true
	}
	for layer, valid := range cases {
		var data map[string]any
		if err := yaml.Unmarshal([]byte(layer), &data); err != nil {
			t.Fatal(err)
		}
		if err := editor.Validate(data); (err == nil) != valid {
			t.Errorf("%s: an editor says %v", layer, err)
		}
		if _, err := compilerFor(t, layer).Config(t.Context(), compile.Target{Node: "node"}); (err == nil) != valid {
			t.Errorf("%s: Suil says %v", layer, err)
		}
	}
}
