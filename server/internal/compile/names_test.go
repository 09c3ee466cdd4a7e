package compile_test

import (
	"io/fs"
	"strings"
	"testing"

	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/site/snapshot"
)

// ownNames returns names that a site may use, though Suil gives them a meaning too.
func ownNames() []string {
	return []string{"derive", "contributes", "groups", "setting", "tree", "certificate", "debconf", "alternative"}
}

func wantOwnMeaning(t *testing.T, site files, o compile.Options) {
	t.Helper()
	compiler := compile.New(must(snapshot.FromMap(site)), o)
	c, err := compiler.Compile(t.Context(), node)
	if err != nil {
		t.Fatalf("%v in %v", err, site)
	}
	equal(t, summary(c.Redacted), []string{"/a content=own"})
	equal(t, len(must(compiler.Validate(t.Context(), []compile.Target{node}))), 0)
}

func TestAProgramsOwnNamesComeFirst(t *testing.T) {
	for _, name := range ownNames() {
		for _, main := range []string{
			"NAME = 'own'\n" + program(`file("/a", content = NAME)`),
			program(`NAME = "own"`, `file("/a", content = NAME)`),
			"def NAME(word):\n    return word\n" + program(`file("/a", content = NAME("own"))`),
			"def NAME(config, node):\n    file('/a', content = 'own')\n" + program(`NAME(config, node)`),
			"load('lib.star', 'NAME')\n" + program(`file("/a", content = NAME(config, node))`),
			program(`file("/a", content = template("given.j2", NAME = "own"))`),
			program(`file("/a", content = template("set.j2"))`),
			program(`file("/a", content = template("optional.j2"))`),
			program(`file("/a", content = template("macro.j2"))`),
		} {
			site := oneModule().with(files{
				"modules/m/main.star":             main,
				"modules/m/lib.star":              "def NAME(config, node):\n    return 'own'",
				"modules/m/templates/given.j2":    "{{ NAME }}",
				"modules/m/templates/optional.j2": "{% if NAME is defined or NAME | default(false) %}set{% endif %}{{ NAME | default('own') }}",
				"modules/m/templates/set.j2":      "{% set NAME = 'own' %}{{ NAME }}",
				"modules/m/templates/macro.j2":    "{% macro NAME() %}own{% endmacro %}{{ NAME() }}",
			})
			for file, text := range site {
				site[file] = strings.ReplaceAll(text, "NAME", name)
			}
			wantOwnMeaning(t, site, compile.Options{})
		}
	}
}

func TestASitesModuleMayHaveTheNameOfAKindOrABuiltin(t *testing.T) {
	names := ownNames()
	for _, entry := range must(fs.ReadDir(builtin.Modules(), ".")) {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		wantOwnMeaning(t, files{
			"data/common.yaml":                 "",
			"data/nodes/n.yaml":                "modules: [" + name + "]\n" + name + ": {word: own}",
			"modules/" + name + "/module.yaml": "config: {properties: {word: {type: string}}}",
			"modules/" + name + "/main.star":   program(`file("/a", content = config.word)`),
		}, compile.Options{Builtin: builtin.Modules()})
	}
}
