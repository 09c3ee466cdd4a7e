package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"pgregory.net/rapid"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// contributing returns the files of a module that takes any config, and whose contributes has these lines.
func contributing(name string, lines ...string) files {
	return files{
		"modules/" + name + "/module.yaml": "config: {additionalProperties: true}",
		"modules/" + name + "/main.star":   "def contributes(config, node):\n    " + strings.Join(lines, "\n    ") + "\n",
	}
}

// walled returns a site whose node runs a, the firewall fw, and b. The firewall writes its config to a file.
func walled(a, b string) files {
	return oneModule().with(contributing("a", a)).with(contributing("b", b)).with(files{
		"data/roles/r.yaml":          "modules: [a, fw, b]",
		"modules/m/main.star":        program("pass"),
		"modules/fw/module.yaml":     "config: {properties: {rules: {type: array}, policy: {type: string}}}\ntasks: {show: {}}",
		"modules/fw/defaults.yaml":   "{rules: [ssh], policy: accept}",
		"modules/fw/main.star":       program(`file("/fw", content = "%s %s" % (config.policy, config.rules), mode = 600)`),
		"modules/fw/tasks/show.star": "def resources(config, node, params):\n    file('/shown', content = str(config.rules))",
	})
}

func content(c *catalog.Catalog) string { return *c.Resources[0].Desired.(*kind.File).Content }

const (
	opens80  = `return {"fw": {"rules": [{"name": "http", "port": 80, "from": None}], "policy": "drop"}, "absent": {"x": 1}, "m": {"x": 1}}`
	opens443 = `return {"fw": {"rules": 443}}`
)

func TestContributionsMergeBetweenDefaultsAndTheSitesData(t *testing.T) {
	for data, want := range map[string]string{
		``:                                   `drop ["ssh", {"name": "http", "port": 80}, 443]`,
		`fw: {rules: [own], policy: reject}`: `reject ["ssh", {"name": "http", "port": 80}, 443, "own"]`,
		`fw: {rules: !delete [http]}`:        `drop ["ssh", 443]`,
		`fw: {rules: !merge [{name: http, port: 8}]}`:            `drop ["ssh", {"name": "http", "port": 8}, 443]`,
		`fw: {rules: !replace [!delete http, !delete 443, own]}`: `drop ["own"]`,
		`fw: {rules: !replace [{name: http}, 443]}`:              `drop [{"name": "http"}, 443]`,
	} {
		c := must(walled(opens80, opens443).with(files{"data/os/debian.yaml": data}).compile(t))
		equal(t, content(c), want)
		equal(t, len(c.Warnings), 0)
	}
}

func TestAReplaceThatDropsAContributionWarns(t *testing.T) {
	for data, want := range map[string]string{
		`fw: {rules: !replace [own, 443]}`:                   `data/modules/fw.yaml:1:13: warning: !replace drops "http", which a contributes`,
		`fw: !replace {policy: drop, rules: [!delete http]}`: `warning: !replace drops "443", which b contributes`,
		`fw: !replace {rules: [http, 443]}`:                  `warning: !replace drops "policy", which a contributes`,
	} {
		site := walled(opens80, opens443).with(files{"data/modules/fw.yaml": data})
		for _, found := range [][]*suilv1.Problem{must(site.compile(t)).Warnings, must(site.compiler(nil).Validate(t.Context(), []compile.Target{node}))} {
			if len(found) != 1 || !strings.Contains(text(found), want) {
				t.Errorf("%s: got %q, want %q", data, text(found), want)
			}
		}
	}
}

func TestAModuleThatUsesItsContributesIsNeverSilentlyIgnored(t *testing.T) {
	using := func(line string) *catalog.Catalog {
		site := walled(opens443, "pass")
		site["modules/a/main.star"] += program(line)
		return must(site.compile(t))
	}
	printing := using(`print("gives %s" % contributes(config, node))`)
	equal(t, content(printing), `accept ["ssh", 443]`)
	equal(t, len(printing.Warnings), 0)

	helped := using(`given = contributes(config, node)`)
	equal(t, content(helped), `accept ["ssh"]`)
	if got := text(helped.Warnings); !strings.Contains(got, "modules/a/main.star:1:1: warning: a contributes nothing") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestContributionsReachEveryViewOfANode(t *testing.T) {
	compiler := walled(opens80, `return {"fw": {"rules": []}}`).with(files{"data/modules/fw.yaml": "fw: {policy: reject}"}).compiler(nil)
	var trail []string
	for _, said := range must(compiler.Explain(t.Context(), node, "fw.policy")).GetContributions() {
		trail = append(trail, fmt.Sprint(said.GetPosition().GetFile(), " ", said.GetEffective()))
	}
	equal(t, trail, []string{"modules/fw/defaults.yaml false", "modules/a/main.star false", "data/modules/fw.yaml true"})
	if config := prototext.Format(must(compiler.Config(t.Context(), node))); !strings.Contains(config, "http") || strings.Contains(config, "absent") {
		t.Errorf("the config is %s", config)
	}
	const rules = `["ssh", {"name": "http", "port": 80}]`
	equal(t, content(must(compiler.Compile(t.Context(), compile.Target{Node: "n", Modules: []string{"fw"}}))), "reject "+rules)
	equal(t, content(must(compiler.Compile(t.Context(), compile.Target{Node: "n", Task: &compile.Task{Name: "fw.show"}}))), rules)
}

func TestEachNodeGetsItsOwnContribution(t *testing.T) {
	compiler := walled(`return {"fw": {"rules": config.port}}`, `return {"fw": {"rules": node.name}}`).with(files{
		"data/nodes/n.yaml": "{role: r, a: {port: 1}}", "data/nodes/o.yaml": "{role: r, a: {port: '1'}}", "data/nodes/p.yaml": "modules: [fw]",
	}).compiler(nil)
	for name, want := range map[string]string{"n": `accept ["ssh", 1, "n"]`, "o": `accept ["ssh", "1", "o"]`, "p": `accept ["ssh"]`} {
		equal(t, content(must(compiler.Compile(t.Context(), compile.Target{Node: name}))), want)
	}
}

func TestAChainOfContributionsEndsTheSameInAnyOrder(t *testing.T) {
	site := walled(`return {"b": {"port": 80}}`, `return {"c": {"port": config.port + 1}}`).
		with(contributing("c", `return {"fw": {"rules": [config.port + 1]}}`)).
		with(files{"modules/c/module.yaml": "config: {required: [port], properties: {port: {type: integer}}}"})
	rapid.Check(t, func(r *rapid.T) {
		order := rapid.Permutation([]string{"a", "b", "c", "fw"}).Draw(r, "order")
		c, err := site.with(files{"data/roles/r.yaml": "modules: [" + strings.Join(order, ", ") + "]"}).compile(t)
		if err != nil || content(c) != `accept ["ssh", 82]` {
			r.Fatalf("got %v, %v", c, err)
		}
	})
}

func TestModulesMayContributeToEachOtherIfThatSettles(t *testing.T) {
	c := must(walled(`return {"b": {"x": 1}, "fw": {"rules": config.get("y")}}`, `return {"a": {"y": 2}}`).compile(t))
	equal(t, content(c), `accept ["ssh", 2]`)
	_, err := walled(`return {"b": {"x": config.get("x", 0) + 1}}`, `return {"a": {"x": config.x}}`).compile(t)
	wantError(t, err, "modules/a/main.star:1:1: what a and b contribute never settles")
}

func TestTwoContributionsOfOneValueMustAgreeOrBeOverridden(t *testing.T) {
	must(walled(opens80, opens80).compile(t))
	site := walled(opens80, `return {"fw": {"policy": "reject"}}`)
	_, err := site.compile(t)
	wantError(t, err, "modules/b/main.star:1:1: fw.policy is also contributed at modules/a/main.star:1:1, with another value")
	equal(t, len(must(site.compiler(nil).Explain(t.Context(), node, "fw.policy")).GetContributions()), 3)
	must(site.with(files{"data/modules/fw.yaml": "fw: {policy: drop}"}).compile(t))
}

func TestAMistakeInContributesHasItsPlace(t *testing.T) {
	for line, want := range map[string]string{
		`return ["fw"]`:                         "modules/a/main.star:1:1: contributes must return a dict",
		`return {"fw": {"rule": 1}}`:            "modules/a/main.star:1:1: fw: unknown key \"rule\"\n  hint: did you mean \"rules\"?",
		`return {"fw": 1}`:                      "modules/a/main.star:1:1: fw: expected a map",
		`return {"fw": {"rules": [len]}}`:       "modules/a/main.star:1:1: contributes: a builtin_function_or_method is not data",
		`x = []; x.append(x); return {"fw": x}`: "nested more than 100 levels",
		`return {"a": {}}`:                      "a contributes to itself",
		`return {"deployment": {}}`:             "a contributes to deployment, which is not a module",
		`fail("no")`:                            "modules/a/main.star:2:9: no",
		`file("/a")`:                            "file can be called only while resources() runs",
		`return node.collected`:                 "cannot read node.collected",
	} {
		compiler := walled(line, "pass").compiler(nil)
		_, err := compiler.Compile(t.Context(), node)
		wantError(t, err, want)
		_, err = compiler.Config(t.Context(), node)
		wantError(t, err, want)
		if got := text(must(compiler.Validate(t.Context(), []compile.Target{node}))); !strings.Contains(got, want) {
			t.Errorf("validate says %q, want %q", got, want)
		}
	}
	_, err := walled(`fail("no")`, "pass").compiler(nil).Explain(t.Context(), node, "fw.rules")
	wantError(t, err, "modules/a/main.star:2:9: no")
	_, err = walled(opens80, "pass").with(files{"data/modules/fw.yaml": "fw: {rules: []}", "modules/fw/defaults.yaml": ""}).compile(t)
	wantError(t, err, "[] would keep the items of earlier layers, such as the one at modules/a/main.star:1:1")

	site := walled(`return {"fww": {}}`, "pass").with(files{"modules/b/main.star": program("pass") + "def contributes(config):\n    pass"})
	equal(t, text(must(site.compiler(nil).Validate(t.Context(), []compile.Target{node}))), strings.Join([]string{
		`modules/a/main.star:1:1: warning: a contributes to "fww", and no module has that name`, `  hint: did you mean "fw"?`,
		"modules/b/main.star:3:1: warning: nothing calls contributes", "  hint: Suil calls `def contributes(config, node)`",
	}, "\n"))
}

func TestASecretStaysOneThroughAContribution(t *testing.T) {
	keys := newKeys()
	data := files{"data/modules/a.yaml": "a:\n  pw: " + encrypt(keys, plaintext)}
	for expression, want := range map[string]string{"config.pw": plaintext, "config.pw.upper()": strings.ToUpper(plaintext), "'u:' + config.pw": "u:" + plaintext} {
		site := walled(`return {"b": {"pw": `+expression+`}}`, `return {"fw": {"policy": config.pw, "rules": ["open"]}}`).with(data)
		compiler := site.compiler(keys)
		c := must(compiler.Compile(t.Context(), node))
		equal(t, content(c), want+` ["ssh", "open"]`)
		equal(t, c.Resources[0].Secret, []string{"content"})
		shown := fmt.Sprint(c.Redacted, c.Config, must(compiler.Explain(t.Context(), node, "fw")), c.Scrubber.Scrub(want))
		wantNoSecret(t, shown)
		if !strings.Contains(shown, "open") || strings.Contains(shown, secret.Digester{}.Digest(want)) || strings.Contains(shown, secret.Digester{}.Digest(content(c))) {
			t.Errorf("too much is hidden, or a digest confirms a guess: %s", shown)
		}

		locked := site.compiler(nil)
		equal(t, summary(must(locked.Preview(t.Context(), node)).GetCatalog()), []string{"/fw content=(encrypted) mode=0600"})
		equal(t, must(locked.Explain(t.Context(), node, "fw.policy")).GetValue().GetSecretDigest(), "(encrypted)")
		_, err := locked.Compile(t.Context(), node)
		wantError(t, err, "data/modules/a.yaml:2:7")

		changed := site.with(files{"data/modules/a.yaml": "a:\n  pw: " + encrypt(keys, "other")}).compiler(nil)
		diffs := must(compile.DiffSites(t.Context(), compile.Side{Compiler: locked, Targets: []compile.Target{node}}, compile.Side{Compiler: changed, Targets: []compile.Target{node}}))
		equal(t, len(diffs), 1)
	}
	for line, want := range map[string]string{
		`return {"fw": {config.pw: 1}}`:                      "but not decide which there are",
		`return {config.pw: {}}`:                             "but not decide which there are",
		`return {"fw": {"policy": config.pw.split("-")[1]}}`: "but not decide which there are",
		`fail(config.pw)`:                                    "the reason is withheld",
		`return {"fw": config.pw}`:                           "expected a map, found a secret",
	} {
		_, err := walled(line, "pass").with(data).compiler(keys).Compile(t.Context(), node)
		wantError(t, err, want)
		wantNoSecret(t, fmt.Sprint(err))
	}
}
