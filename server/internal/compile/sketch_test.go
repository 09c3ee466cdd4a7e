package compile_test

import "testing"

func TestAModuleIsUnchangedOnlyIfItsConfigKeepsItsTypes(t *testing.T) {
	site := oneModule(`file("/v%s" % config.version)`)
	earlier := site.with(files{"data/modules/m.yaml": "m: {version: 1.10}"}).compiler(nil)
	for data, want := range map[string][]string{
		"# moved\nm:\n  version: 1.10": {"m"},
		"m: {version: !!float 1.10}":   nil,
	} {
		now := site.with(files{"data/modules/m.yaml": data}).compiler(nil)
		equal(t, must(now.Unchanged(t.Context(), earlier, node)), want)
	}
}
