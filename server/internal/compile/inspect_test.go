package compile_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
)

func (f files) side() compile.Side {
	side := compile.Side{Compiler: f.compiler(nil)}
	for _, n := range side.Compiler.Site().Nodes() {
		side.Targets = append(side.Targets, compile.Target{Node: n.Name})
	}
	return side
}

// diff has a line for each distinct difference.
func diff(t *testing.T, older, newer files) (lines []string) {
	t.Helper()
	for _, d := range must(compile.DiffSites(t.Context(), older.side(), newer.side())) {
		line := fmt.Sprintf("%s %s:", strings.Join(d.GetNodes(), ","), d.GetKind())
		for _, r := range d.GetResources() {
			line += fmt.Sprintf(" %s %s", r.GetId().GetName(), r.GetKind())
			for _, c := range r.GetChanges() {
				if line += " " + c.GetAttribute(); c.GetSensitive() {
					line += " (sensitive)"
				}
				line += c.GetBefore() + c.GetAfter()
			}
		}
		for _, module := range d.GetUnjudgedModules() {
			line += " " + module + "?"
		}
		lines = append(lines, strings.ReplaceAll(line, "DIFF_KIND_", ""))
	}
	return lines
}

func TestValidateListsEveryProblemOnce(t *testing.T) {
	side := twoModules([]string{"pass"}, []string{`file("a")`, `file("/b", mode = 9)`}).with(files{
		"modules/m/module.yaml":    "config: {properties: {port: {type: integer}}}",
		"modules/unused/main.star": "def",
		"data/modules/m.yaml":      "m: {prot: 1, port: x}",
		"data/nodes/n2.yaml":       "role: r",
		"data/nodes/n3.yaml":       "role: nothing",
	}).side()
	var got []string
	for _, p := range must(side.Compiler.Validate(t.Context(), side.Targets)) {
		got = append(got, fmt.Sprintf("%s:%d:%d %d", p.GetPosition().GetFile(), p.GetPosition().GetLine(), p.GetPosition().GetColumn(), p.GetNodeCount()))
	}
	equal(t, got, []string{
		"data/modules/m.yaml:1:5 2", "data/modules/m.yaml:1:20 2", "data/nodes/n3.yaml:1:7 0",
		"modules/o/main.star:2:9 2", "modules/o/main.star:3:9 2", "modules/unused/main.star:1:4 0",
	})
}

var explained = oneModule("pass").with(files{
	"modules/m/module.yaml":   "config:\n  properties:\n    tls: {type: boolean}\n    unset: {}\n    user: {default: www}",
	"modules/m/defaults.yaml": "tls: no",
	"data/nodes/n.yaml":       "role: r\nm: {tls: ON}\ndeployment: {sudo: no, ssh_user: 1000, ssh_port: '22'}",
})

func TestConfigIsTypedAndFilled(t *testing.T) {
	config := must(explained.compiler(nil).Config(t.Context(), node))
	equal(t, catalog.Format(&suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: config.GetConfig()}}), `{"role": "r", "modules": ["m"], "deployment": {"sudo": false, "ssh_user": "1000", "ssh_port": 22}, "m": {"tls": true, "user": "www"}}`)
	equal(t, text(config.GetProblems()), "warning: n was never seen, so this assumes Debian 12\n  hint: name its system with --os")
}

func TestNodesShareTheConfigThatALookupGives(t *testing.T) {
	site := oneModule("pass").with(files{"data/roles/r.yaml": "modules: [m]\nm: {all: !LOOKUP {field: name}}\nvars: {all: !LOOKUP {field: name}}"})
	for i := range 20 {
		site[fmt.Sprintf("data/nodes/n%d.yaml", i)] = "role: r"
	}
	compiler := site.compiler(nil)
	one, other := must(compiler.Compile(t.Context(), node)).Config, must(compiler.Compile(t.Context(), compile.Target{Node: "n1"})).Config
	for i := 2; i < 4; i++ { // After role and modules.
		list := func(config *suilv1.ValueMap) *suilv1.ValueList {
			return config.GetEntries()[i].GetValue().GetMapValue().GetEntries()[0].GetValue().GetListValue()
		}
		if list(one) != list(other) || len(list(one).GetItems()) != 21 {
			t.Errorf("%s.all is copied for each node, or wrong: %v", one.GetEntries()[i].GetKey(), list(one))
		}
	}
}

func TestExplainNamesEveryLayer(t *testing.T) {
	for key, want := range map[string]string{
		"m.tls":   "true; modules/m/defaults.yaml:1 no false; data/nodes/n.yaml:2 ON true",
		"m.user":  "www; modules/m/module.yaml:5 www true",
		"m.unset": "",
		"role":    "r; data/nodes/n.yaml:1 r true",
	} {
		e := must(explained.compiler(nil).Explain(t.Context(), node, key))
		got := catalog.Format(e.GetValue())
		for _, c := range e.GetContributions() {
			got += fmt.Sprintf("; %s:%d %s %t", c.GetPosition().GetFile(), c.GetPosition().GetLine(), catalog.Format(c.GetValue()), c.GetEffective())
		}
		equal(t, got, want)
	}
}

func TestANullUnderVarsIsNoneUnlessALowerLayerSetsIt(t *testing.T) {
	site := oneModule(`file("/a", content = str(node.vars.app))`).with(files{
		"data/roles/r.yaml": "{modules: [m], vars: {app: {port: 1}}}",
		"data/nodes/n.yaml": "{role: r, vars: {app: {proxy: null, port: null}}}",
	})
	var shown []string
	for _, e := range must(site.compiler(nil).Config(t.Context(), node)).GetConfig().GetEntries() {
		if e.GetKey() == "vars" {
			for _, setting := range e.GetValue().GetMapValue().GetEntries()[0].GetValue().GetMapValue().GetEntries() {
				shown = append(shown, fmt.Sprint(setting.GetKey(), " ", setting.GetValue().GetKind() != nil))
			}
		}
	}
	equal(t, shown, []string{"port true", "proxy false"})
}

func TestNodesWithTheSameDifferenceAreGrouped(t *testing.T) {
	older := oneModule(`file("/a", mode = config.mode)`).with(files{
		"modules/m/defaults.yaml": "mode: 600",
		"data/nodes/n2.yaml":      "role: r",
		"data/nodes/own.yaml":     "{role: r, m: {mode: 400}}",
		"data/nodes/old.yaml":     "role: r",
	})
	newer := older.with(files{"modules/m/defaults.yaml": "mode: 640", "data/nodes/new.yaml": "role: r"})
	delete(newer, "data/nodes/old.yaml")
	equal(t, diff(t, older, newer), []string{"n,n2 MODIFIED: /a MODIFIED mode06000640", "new ADDED: /a ADDED mode0640", "old REMOVED: /a REMOVED"})

	_, err := compile.DiffSites(t.Context(), oneModule(`fail("broken")`).side(), newer.side())
	wantError(t, err, "in the older revision: broken")
}

// probing is a site whose module declares nothing unless its probe finds something.
func probing(mode string) files {
	return oneModule("pass").with(files{"modules/m/main.star": `
def collect(config, node):
    return {"found": probe.glob("/srv/*")}

def resources(config, node):
    for path in node.collected.found:
        file(path, mode = "` + mode + `")
`})
}

func TestADiffNamesTheChangedModulesThatItCannotJudge(t *testing.T) {
	older := probing("0600")
	equal(t, diff(t, older, probing("0666")), []string{"n MODIFIED: m?"})
	equal(t, diff(t, older, older.with(files{"data/nodes/n.yaml": "{role: r, vars: {a: 1}}"})), []string{"n MODIFIED: m?"})
	equal(t, diff(t, older, older.with(files{"modules/other/module.yaml": "description: Unused."})), nil)
}

func TestIntentFollowsTheSiteAndNotTheAnswers(t *testing.T) {
	intent := func(site files, found ...string) string {
		compiler := site.compiler(nil)
		return must(compiler.Intent(must(compiler.Compile(t.Context(), compile.Target{Node: "n", Answers: []catalog.Answer{{Paths: found}}}))))
	}
	site := probing("0600")
	if intent(site) != intent(site.with(files{"data/nodes/other.yaml": "role: r"}), "/srv/a") {
		t.Error("an answer or another node changes the intent")
	}
	for name, changed := range map[string]files{
		"program":  probing("0666"),
		"data":     site.with(files{"data/nodes/n.yaml": "{role: r, vars: {a: 1}}"}),
		"template": site.with(files{"templates/a.j2": "a"}),
	} {
		if intent(site) == intent(changed) {
			t.Errorf("another %s leaves the intent the same", name)
		}
	}
}

func TestNodesShareACompilerAtOnce(t *testing.T) {
	site := reach(`file("/a", content = header() + template("own") + str(len(node.vars.all)))`).with(files{"data/roles/r.yaml": "{modules: [m], vars: {all: !LOOKUP {field: role}}}"})
	for i := range 30 {
		site[fmt.Sprintf("data/nodes/n%d.yaml", i)] = "role: r"
	}
	side := site.side()
	var group sync.WaitGroup
	for _, target := range side.Targets {
		group.Go(func() {
			equal(t, summary(must(side.Compiler.Compile(t.Context(), target)).Redacted), []string{"/a content=libown shared31"})
		})
	}
	group.Wait()
}
