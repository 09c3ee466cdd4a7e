package compile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/snapshot"
)

// files is a site.
type files map[string]string

// node is the one node of most sites here.
var node = compile.Target{Node: "n"}

// program returns a main.star whose resources function has these lines, from line 2.
func program(lines ...string) string {
	return "def resources(config, node):\n    " + strings.Join(lines, "\n    ") + "\n"
}

// oneModule returns a site whose node runs the module m, which takes any config.
func oneModule(lines ...string) files {
	return files{
		"data/common.yaml":      "",
		"data/nodes/n.yaml":     "role: r",
		"data/roles/r.yaml":     "modules: [m]",
		"modules/m/module.yaml": "config: {additionalProperties: true}",
		"modules/m/main.star":   program(lines...),
	}
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) compiler(keys *secret.Keys) *compile.Compiler {
	return compile.New(must(snapshot.FromMap(f)), compile.Options{Keys: keys})
}

func (f files) compile(t *testing.T) (*catalog.Catalog, error) {
	t.Helper()
	return f.compiler(nil).Compile(t.Context(), node)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if err == nil || !strings.Contains(fault.Text(err), piece) {
			t.Errorf("got %v\nwant an error with %q", err, piece)
		}
	}
}

// summary has a line for each resource: its name and its attributes.
func summary(c *suilv1.Catalog) (lines []string) {
	for _, r := range c.GetResources() {
		line := r.GetId().GetName()
		for _, a := range r.GetAttributes() {
			line += " " + a.GetKey() + "=" + catalog.Format(a.GetValue())
		}
		lines = append(lines, line)
	}
	return lines
}

func text(problems []*suilv1.Problem) string { return fault.Text(&problem.Error{Problems: problems}) }

func TestAModuleSeesItsLayersItsNodeAndItsTemplates(t *testing.T) {
	site := oneModule(
		`file("/a", content = template("a.j2", extra = config["port"] + 1), mode = config.mode, owner = config.owner)`,
	).with(files{
		"data/nodes/n.yaml":           "{role: r, labels: {zone: a}, vars: {v: 1.10}, m: {mode: 0o640}}",
		"modules/m/module.yaml":       "config: {properties: {port: {type: integer}, mode: {format: mode}, owner: {}, keys: {default: k}}}",
		"modules/m/defaults.yaml":     "port: 1",
		"modules/m/os/redhat.yaml":    "port: 2",
		"modules/m/os/redhat/9.yaml":  "port: 3",
		"modules/m/templates/a.j2":    "{{ [extra, config.keys, node.name, node.role, node.labels.zone, node.vars.v, node.facts.os.release] | join(' ') }}",
		"modules/m/templates/unused":  "{% broken",
		"modules/m/.hidden/main.star": "broken",
	})
	facts := &suilv1.Facts{Os: &suilv1.OperatingSystem{Family: "redhat", Release: "9"}}
	c := must(site.compiler(nil).Compile(t.Context(), compile.Target{Node: "n", Facts: facts}))
	equal(t, summary(c.Redacted), []string{"/a content=4 k n r a 1.10 9 mode=0640"})
	equal(t, c.Resources[0].Position.GetLine(), 2)
	equal(t, reflect.DeepEqual(c.Resources[0].Desired.(*kind.File).Mode, kind.Exactly(0o640)), true)
}

func TestEverySpellingOfAModeAgrees(t *testing.T) {
	for _, mode := range []string{`644`, `0o644`, `"644"`, `"0644"`, `"0o644"`, `config.a`, `config.b`, `config.c`, `[m for m in [0o644]][0]`, `template("t")`} {
		site := oneModule(`file("/a", mode = ` + mode + `)`).with(files{"data/modules/m.yaml": "m: {a: 644, b: 0644, c: 0o644}", "modules/m/templates/t": "{{ config.b }}"})
		equal(t, summary(must(site.compile(t)).Redacted), []string{"/a mode=0644"})
	}
	_, err := oneModule(`file("/a", mode = 493)`).compile(t)
	wantError(t, err, `modules/m/main.star:2:9: file[/a]: mode: "493" is not an octal mode`)
}

func TestASiteModuleTakesTheBuiltinsPlace(t *testing.T) {
	builtin := fstest.MapFS{
		"m/main.star":     {Data: []byte(program(`file("/builtin")`))},
		"b/main.star":     {Data: []byte(program(`file("/b", source = "b")`))},
		"b/files/b":       {Data: []byte("b")},
		"all/module.yaml": {Data: []byte("requires: [b, m]")},
	}
	site := oneModule(`file("/site")`).with(files{"data/roles/r.yaml": "modules: [all]"})
	compiler := compile.New(must(snapshot.FromMap(site)), compile.Options{Builtin: builtin})
	c := must(compiler.Compile(t.Context(), node))
	equal(t, summary(c.Redacted), []string{"/b source=b (" + secret.Digester{}.Digest("b") + ")", "/site"})
	equal(t, c.Modules, []catalog.Module{{Name: "b"}, {Name: "m"}, {Name: "all", Requires: []string{"b", "m"}}})
	var described []string
	for _, m := range compiler.Modules() {
		described = append(described, fmt.Sprint(m.GetName(), " ", m.GetOrigin(), m.GetPseudo()))
	}
	equal(t, described, []string{"all MODULE_ORIGIN_BUILTIN true", "b MODULE_ORIGIN_BUILTIN false", "m MODULE_ORIGIN_SITE false"})
}

// reach is a site in which m requires lib, and not other.
func reach(lines ...string) files {
	site := oneModule(lines...)
	return site.with(files{
		"modules/m/module.yaml":        "requires: lib",
		"modules/m/main.star":          site["modules/m/main.star"] + `load("lib.star", "header")`,
		"modules/m/templates/own":      `own {% include "shared" %}`,
		"modules/m/templates/both":     "m",
		"modules/lib/module.yaml":      "",
		"modules/lib/lib.star":         "def header():\n    return template('both')\n",
		"modules/lib/templates/shared": "shared",
		"modules/lib/templates/both":   "lib",
		"modules/other/module.yaml":    "",
		"modules/other/templates/t":    "other",
		"templates/t":                  `site {% include "u" %}`,
		"templates/u":                  "{{ node.name }}",
	})
}

func TestAModuleReachesItsOwnFilesAndThoseItRequires(t *testing.T) {
	site := reach(`file("/a", content = "|".join([template(n) for n in ["own", "both", "lib:both", "site:t"]] + [header()]))`)
	equal(t, summary(must(site.compile(t)).Redacted), []string{"/a content=own shared|m|lib|site n|lib"})

	for name, want := range map[string]string{
		"t":                           "there is no file modules/m/templates/t",
		"other:t":                     "add other to `requires`",
		"../../other/templates/t":     "out of reach",
		"site:../data/common.yaml":    "out of reach",
		"/modules/m/templates/both":   "out of reach",
		"lib:../../m/templates/./own": "out of reach",
	} {
		_, err := reach(`template("` + name + `")`).compile(t)
		wantError(t, err, "modules/m/main.star:2:13: ", want)
	}
}

func TestALargeSourceIsNotReadUntilItIsSent(t *testing.T) {
	content := strings.Repeat("content", 1000)
	inMemory := must(snapshot.FromMap(oneModule(`file("/a", source = "site:big")`).with(files{"files/big": content})))
	opened := false
	snap := must(snapshot.New(inMemory.Files(), "", func(f snapshot.File) (snapshot.Content, error) {
		opened = opened || f.Path == "files/big"
		return inMemory.OpenContent(f)
	}))
	blob := must(compile.New(snap, compile.Options{}).Compile(t.Context(), node)).Resources[0].Desired.(*kind.File).Source
	equal(t, opened, false)
	equal(t, "sha256:"+blob.SHA256, secret.Digester{}.Digest(content))
	equal(t, string(must(io.ReadAll(must(blob.Open())))), content)
}

func TestMistakesInAModuleAreNamedWithTheirPlace(t *testing.T) {
	const main = "modules/m/main.star"
	for want, site := range map[string]files{
		main + ":2:11: got newline, want primary expression":                           oneModule(`x = 1+`),
		main + ":2:5: undefined: fiel\n  hint: did you mean \"file\"?":                 oneModule(`fiel("/a")`),
		main + ":2:9: file has no attribute \"mod\"\n  hint: did you mean \"mode\"?":   oneModule(`file("/a", mod = None)`),
		main + ":2:11: dict has no .prot field or method\n  hint: did you mean .port?": oneModule(`config.prot`).with(files{"modules/m/defaults.yaml": "port: 1"}),
		main + ":2:11: cannot insert into frozen hash table":                           oneModule(`config["a"] = 1`),
		main + ":2:9: no port":                                                oneModule(`fail("no port")`),
		main + ":2:9: file: missing argument for path":                        oneModule(`file()`),
		main + ":2:9: file[a]: path":                                          oneModule(`file("a")`),
		main + ":2:9: file: source: there is no file modules/m/files/a":       oneModule(`file("/a", source = "a")`),
		main + ":2:9: file: content: a function is not data":                  oneModule(`file("/a", content = resources)`),
		main + ":2:9: file: require: expected references":                     oneModule(`file("/a", require = "nginx")`),
		main + ":3:29: the node's resources hold more than 128 MiB":           oneModule(`s = "x" * 15000000`, `for i in range(999):file("/%d" % i, content = s)`),
		main + ":2:32: the module declares more than 100000":                  oneModule(`for i in range(999999):file("/a")`),
		main + ":1:5: file can be called only while resources() runs":         oneModule().with(files{main: `file("/a")`}),
		main + ": there is no `def resources(config, node)`":                  oneModule().with(files{main: ""}),
		main + ":1:1: function resources accepts 1 positional argument":       oneModule().with(files{main: "def resources(config): pass"}),
		"the loads form a cycle: " + main + " -> modules/m/a.star -> " + main: oneModule().with(files{main: `load("a.star", "a")`, "modules/m/a.star": `load("main.star", "b")`}),
		"modules/m/a.star:1:7: floored division by zero":                      oneModule().with(files{main: `load("a.star", "a")`, "modules/m/a.star": `a = 1 // 0`}),
		"modules/m/templates/t:2:9: node.nmae is undefined":                   oneModule(`template("t")`).with(files{"modules/m/templates/t": "\n{{ node.nmae }}"}),
		"modules/m/module.yaml:1:1: unknown key \"require\"":                  oneModule("pass").with(files{"modules/m/module.yaml": "require: [a]"}),
		"a -> m -> a": oneModule("pass").with(files{"modules/m/module.yaml": "requires: [a]", "modules/a/module.yaml": "requires: [m]"}),
		"modules/m/module.yaml:1:20: m: \"port\" is required":                              oneModule("pass").with(files{"modules/m/module.yaml": "config: {required: [port]}"}),
		"data/modules/m.yaml:1:5: m: unknown key \"a\"\n  hint: the module's schema descr": oneModule("pass").with(files{"modules/m/module.yaml": "", "data/modules/m.yaml": "m: {a: 1}"}),
	} {
		_, err := site.compile(t)
		wantError(t, err, want)
	}
}

func TestAnInterruptStopsAModule(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	// Reading a template is how the module shows that it is running. It is interrupted
	// there, and is kept waiting until Compile has returned.
	returned := make(chan struct{})
	defer close(returned)
	site := must(snapshot.FromMap(oneModule(`template("t")`).with(files{"modules/m/templates/t": ""})))
	snap := must(snapshot.New(site.Files(), "", func(f snapshot.File) (snapshot.Content, error) {
		if f.Path == "modules/m/templates/t" {
			interrupt()
			<-returned
		}
		return site.OpenContent(f)
	}))
	_, err := compile.New(snap, compile.Options{}).Compile(ctx, node)
	equal(t, errors.Is(err, context.Canceled), true)
}

func TestProgramsAndTemplatesAreDecodedByTheirByteOrderMark(t *testing.T) {
	for _, name := range []string{"modules/m/main.star", "modules/m/templates/t"} {
		site := oneModule(`file("/a", content = template("t") + "é")`).with(files{"modules/m/templates/t": "{{ node.name }}é"})
		wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(site[name]))
		equal(t, summary(must(site.with(files{name: wide}).compile(t)).Redacted), []string{"/a content=néé"})
		_, err := site.with(files{name: wide[2:]}).compile(t)
		wantError(t, err, name+": the file has NUL bytes", "UTF-16 with no byte order mark\n  hint: save it as UTF-8")
	}
}

func TestTheDigestFollowsTheDesiredStateAlone(t *testing.T) {
	digest := func(site files) string { return must(site.compile(t)).Redacted.GetDigest() }
	base := digest(oneModule(`file("/a", mode = 644, owner = "x")`, `file("/b")`))
	equal(t, digest(oneModule("# moved", `file("/a", owner = "x", mode = "0644", group = None)`, `file(path = "/b")`)), base)

	seen := []string{base}
	for _, site := range []files{
		oneModule(`file("/b")`, `file("/a", mode = 644, owner = "x")`),
		oneModule(`file("/a", mode = 644, owner = "y")`, `file("/b")`),
		oneModule(`file("/a", mode = 644, owner = "x")`, `file("/b", require = "file[/a]")`),
		oneModule(`file("/a", mode = 644, owner = "x")`, `file("/b", guard = False)`),
		oneModule(`file("/b", source = "b")`).with(files{"modules/m/files/b": "1"}),
		oneModule(`file("/b", source = "b")`).with(files{"modules/m/files/b": "2"}),
	} {
		if d := digest(site); slices.Contains(seen, d) {
			t.Errorf("no new digest for\n%s", site["modules/m/main.star"])
		} else {
			seen = append(seen, d)
		}
	}
}

func TestACatalogueHoldsUntilAFactItReadChanges(t *testing.T) {
	facts := func(change func(*suilv1.Facts)) *suilv1.Facts {
		f := compile.AssumedFacts("n", nil)
		change(f)
		return f
	}
	target := compile.Target{Node: "n", Facts: facts(func(*suilv1.Facts) {})}
	c := must(oneModule(`file("/a", content = "%d %s" % (node.facts.cpus, node.facts["network"].ipv4))`).compiler(nil).Compile(t.Context(), target))
	equal(t, c.HoldsFor(facts(func(f *suilv1.Facts) { f.Kernel = "7" })), true)
	equal(t, c.HoldsFor(facts(func(f *suilv1.Facts) { f.Cpus = 2 })), false)
	equal(t, c.HoldsFor(facts(func(f *suilv1.Facts) { f.Network = nil })), false)
	equal(t, c.HoldsFor(facts(func(f *suilv1.Facts) { f.Os.Release = "13" })), false)

	c = must(oneModule(`file("/a", content = to_json(node.facts))`).compiler(nil).Compile(t.Context(), target))
	equal(t, c.HoldsFor(facts(func(f *suilv1.Facts) { f.Kernel = "7" })), false)
}

func TestProbesAreAnsweredInOrder(t *testing.T) {
	site := oneModule(`c = node.collected`, `file("/a", content = str([c.f, c.g, c["p"], c.c.status, c.c.stdout]))`)
	site["modules/m/main.star"] += `def collect(config, node):
    return {"f": probe.file("/" + node.name), "g": probe.glob("/*"), "p": probe.package("p"), "c": probe.command(["id"])}`
	compiler := site.compiler(nil)
	equal(t, must(compiler.Probes(t.Context(), node)), []catalog.Probe{
		{Kind: catalog.ProbeFile, Arg: "/n", Module: "m", Name: "f"}, {Kind: catalog.ProbeGlob, Arg: "/*", Module: "m", Name: "g"},
		{Kind: catalog.ProbePackage, Arg: "p", Module: "m", Name: "p"}, {Kind: catalog.ProbeCommand, Argv: []string{"id"}, Module: "m", Name: "c"},
	})
	answers := []catalog.Answer{{Text: "text"}, {Paths: []string{"/b", "/a"}}, {Absent: true}, {Status: 3, Text: "out"}}
	c := must(compiler.Compile(t.Context(), compile.Target{Node: "n", Answers: answers}))
	equal(t, summary(c.Redacted), []string{`/a content=["text", ["/a", "/b"], None, 3, "out"]`})

	_, err := compiler.Compile(t.Context(), node)
	wantError(t, err, "do not fit the probes")
	equal(t, text(must(compiler.Validate(t.Context(), []compile.Target{node}))),
		"modules/m/main.star:3:52: warning: m cannot be evaluated without the answers to its probes: NoneType has no .status field or method")
}

// BenchmarkCompileInAFleet is the cost of one node that looks up all the others.
func BenchmarkCompileInAFleet(b *testing.B) {
	for _, size := range []int{20, 2000} {
		site := oneModule(`file("/a", content = str(len(config.peers)))`).with(files{
			"data/modules/m.yaml": "m: {peers: !LOOKUP {field: {node: name, address: vars.address}}}",
		})
		for i := range size {
			site[fmt.Sprintf("data/nodes/n%d.yaml", i)] = fmt.Sprintf("{role: r, vars: {address: 10.0.%d.%d}}", i/256, i%256)
		}
		compiler := site.compiler(nil)
		must(compiler.Compile(b.Context(), node))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(compiler.Compile(b.Context(), compile.Target{Node: fmt.Sprint("n", i%size)}))
			}
		})
	}
}
