package compile_test

import (
	"strings"
	"testing"

	"suil.dev/suil/server/internal/compile"
)

func TestOnlyWhatAProbesAnswerCouldMendIsAWarning(t *testing.T) {
	const read = "conf = node.collected.conf; "
	for line, mendable := range map[string]bool{
		`fail("always")`:                                        false,
		`file("/a", content = config.nope)`:                     false,
		read + `file("/a", content = template("broken.j2"))`:    false,
		read + `file("/a", content = template("includes.j2"))`:  false,
		read + `file("/a", content = template("missing.j2"))`:   false,
		read + `file("/a", source = 'missing')`:                 false,
		read + `file("/a", content = conf.strip())`:             true,
		read + `file("/a", content = template("%s.j2" % conf))`: true,
		`file("/a", content = template("reads.j2"))`:            true,
	} {
		site := oneModule().with(files{
			"modules/m/main.star":             program(line) + "def collect(config, node):\n    return {'conf': probe.file('/c')}\n",
			"modules/m/templates/broken.j2":   "{% if %}",
			"modules/m/templates/includes.j2": "{% include 'broken.j2' %}",
			"modules/m/templates/reads.j2":    "{{ node.collected.conf.strip() }}",
		})
		got := text(must(site.compiler(nil).Validate(t.Context(), []compile.Target{node})))
		if got == "" || strings.Contains(got, "warning: m cannot be evaluated") != mendable {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
