package moduletest_test

import (
	"strings"
	"testing"

	"suil.dev/suil/server/internal/authoring/moduletest"
	"suil.dev/suil/server/internal/site/snapshot"
)

const program = `
def collect(config, node):
    return {"id": probe.command(["id"])}

def contributes(config, node):
    return {"fw": {"rules": [{"tcp": 80, "name": "web"}]}, "other": None}

def resources(config, node):
    facts = node.facts
    text = [config.word, node.name, node.labels, node.vars, facts.os.family, facts.cpus, len(facts.network.interfaces), node.collected.id]
    f = file("/a", content = str(text), mode = 644, require = "file[/base]")
    command("c", run = ["a", "b"], env = {"K": "v"}, on_refresh = True, subscribe = f, tags = ["t", "u"], keep = True)
`

func failures(t *testing.T, cases string) string {
	t.Helper()
	snap, err := snapshot.FromMap(map[string]string{
		"modules/m/module.yaml":    "{requires: base, config: {properties: {word: {type: string}}}}",
		"modules/m/defaults.yaml":  "word: default",
		"modules/m/os/redhat.yaml": "word: red",
		"modules/m/main.star":      program,
		"modules/m/tests/t.yml":    cases,
		"modules/base/module.yaml": "config: {properties: {owner: {}}}",
		"modules/base/main.star":   "def resources(config, node): file('/base', owner = config.owner)",
	})
	if err != nil {
		t.Fatal(err)
	}
	results, err := moduletest.Run(t.Context(), snap, nil, nil)
	if err != nil || len(results) != 1 {
		t.Fatalf("got %v, %v", results, err)
	}
	return strings.Join(results[0].Failures, "\n")
}

func TestACaseThatHolds(t *testing.T) {
	got := failures(t, `
node: {name: web, labels: {a: b}, vars: {v: 1}}
facts: {os: {family: redhat}, cpus: 4, network: {interfaces: [{name: eth0, up: yes}]}}
collected: {id: {status: 0}}
modules: {base: {owner: me}}
exactly: true
order: ["file[/base]", "file[/a]", "command[c]"]
absent: file[/b]
contributes: {base: , other: , fw: {rules: [{name: web, tcp: 80}]}}
resources:
  file[/base]: {owner: me}
  file[/a]:
    content: '["red", "web", {"a": "b"}, {"v": 1}, "redhat", 4, 1, {"status": 0}]'
    mode: 0o644
    owner:
    sensitive: []
    guard: no
    keep: no
    tags: []
  command[c]: {run: [a, b], env: {K: v}, on_refresh: yes, refresh_on: "file[/a]", tags: [u], keep: yes}
`)
	if got != "" {
		t.Error(got)
	}
}

func TestEachExpectationCanFail(t *testing.T) {
	for cases, want := range map[string]string{
		`resources: {"file[/b]": }`:                            "tests/t.yml:1:13: file[/b] is not declared",
		`resources: {"file[/a]": {mode: 600}}`:                 `file[/a]: mode is "0644", not "0600"`,
		`resources: {"file[/a]": {mode: }}`:                    `mode is "0644"`,
		`resources: {"command[c]": {tags: [v]}}`:               `tags is ["t" "u"], without v`,
		`resources: {"file[/a]": {owner: me}}`:                 "owner is not set",
		`resources: {"file[/a]": {mod: 600}}`:                  `did you mean "mode"?`,
		`resources: {"file[/a]": {content: {contains: x}}}`:    `content lacks "x"`,
		`resources: {"file[/a]": {content: {lacks: [node1]}}}`: `content contains "node1"`,
		`resources: {"file[/a]": {content: {has: x}}}`:         "only with `contains` or `lacks`",
		`resources: {"file[/a]": {requires: []}}`:              "not empty",
		`resources: {"file[/a]": {sensitive: content}}`:        "without content",
		`resources: {"file[/a]": {guard: true}}`:               `guard is "false"`,
		`resources: {"command[c]": {run: [a]}}`:                "run differs",
		`resources: {"command[c]": {env: {K: w}}}`:             "env differs",
		`{exactly: true, resources: {"file[/a]": }}`:           "command[c] is also declared",
		`absent: file[/a]`:                                     "file[/a] is declared",
		`order: ["command[c]", "file[/a]"]`:                    "file[/a] comes before command[c]",
		`error: x`:                                             "the module compiled",
		`{config: {wrod: a}, error: x}`:                        `but got: modules/m/tests/t.yml:1:11: m: unknown key "wrod"`,
		`contributes: {bsae: }`:                                `unknown module "bsae"`,
		`contributes: {fw: {rules: [{name: web, tcp: 81}]}}`:   "     - name: web\n  -    tcp: 81\n  +    tcp: 80",
		`# none yet`:                       "it holds no case",
		`config: {word: a}`:                "expects nothing",
		`{exactly: false}`:                 "expects nothing",
		`{resources: {}}`:                  "expects nothing",
		`{facts: {cpu: 1}, exactly: true}`: `did you mean "cpus"?`,
		`{secrets: [word], exactly: true}`: `no single value at "word"`,
		`{config: {word: a}, secrets: word, absent: "file[/a]"}`: "file[/a] is declared",
		`[`: "tests/t.yml:1",
	} {
		if got := failures(t, cases); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", cases, got, want)
		}
	}
}

func TestEveryPieceOfATextThatFailsIsReported(t *testing.T) {
	got := failures(t, `resources: {"file[/a]": {content: {contains: [xx, yy], lacks: node1}}}`)
	for _, want := range []string{`lacks "xx"`, `lacks "yy"`, `contains "node1"`} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
