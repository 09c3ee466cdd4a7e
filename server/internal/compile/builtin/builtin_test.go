package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/authoring/moduletest"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/builtin"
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
