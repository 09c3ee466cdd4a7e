package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func names(resources []*catalog.Resource) string {
	var names []string
	for _, r := range resources {
		names = append(names, r.ID.GetName())
	}
	return strings.Join(names, " ")
}

// twoModules returns a site whose node runs m, then o.
func twoModules(m, o []string) files {
	return oneModule(m...).with(files{"data/roles/r.yaml": "modules: [m, o]", "modules/o/main.star": program(o...)})
}

func TestOrderIsAsDeclaredMovedByEdges(t *testing.T) {
	for want, site := range map[string]files{
		"/b /a /c":    oneModule(`file("/a", require = "file[/b]")`, `file("/b")`, `file("/c")`),
		"/c /a /b":    oneModule(`a = file("/a")`, `file("/b")`, `file("/c", before = [a, None])`),
		"u /d /d/f":   oneModule(`file("/d/f")`, `directory("/d", owner = "u")`, `user("u")`),
		"/d/f /d":     oneModule(`directory("/d")`, `file("/d/f", before = "directory[/d]")`),
		"/f s c":      oneModule(`s = service("s")`, `check("c", run = "true")`, `file("/f", notify = s)`),
		"p /f s c /g": twoModules([]string{`service("s")`, `check("c", run = "true")`}, []string{`package("p")`, `file("/f", notify = "service[s]")`, `file("/g")`}),
		"/f s /g":     twoModules([]string{`service("s")`}, []string{`file("/g", require = "service[s]")`, `file("/f", notify = "service[s]")`}),
	} {
		equal(t, names(must(site.compile(t)).Resources), want)
	}
}

func TestAnEdgeMovesNothingThatRunsUnlessTheSiteSays(t *testing.T) {
	const deploy, stated, folder = `file("/d/f")`, `file("/d/f", require = "directory[/d]")`, `directory("/d")`
	const check, command = `check("ok", run = "true")`, `command("c", run = "true", creates = "/x")`
	for want, site := range map[string]files{
		"p /d /d/f ok s": twoModules([]string{deploy}, []string{`package("p")`, check, `service("s")`, folder}),
		"c s /d /d/f ok": twoModules([]string{stated}, []string{command, check, `service("s")`, folder}),
		"c p /d /d/f":    twoModules([]string{deploy}, []string{command, `package("p", require = "command[c]")`, folder}),
		"/d /d/f c":      twoModules([]string{deploy}, []string{`command("c", run = "true", creates = "/x", subscribe = "file[/d/f]")`, folder}),
	} {
		equal(t, names(must(site.compile(t)).Resources), want)
	}
	_, err := twoModules([]string{deploy}, []string{command, folder}).compile(t)
	wantError(t, err, "modules/o/main.star:2:12: command[c] could run before or after file[/d/f]", "list o ahead of m")
}

func TestEdgesSayWhatRefreshes(t *testing.T) {
	c := must(oneModule(
		`a, b, c = file("/a"), file("/b"), file("/c", notify = "service[s]")`,
		`service("s", require = file("/d"), subscribe = [a, a], reload_on = b)`,
	).compile(t))
	s := c.Resources[4]
	equal(t, [][]int{s.Requires, s.RefreshOn, s.ReloadOn}, [][]int{{0, 1, 2, 3}, {0, 2}, {1}})
	equal(t, c.Redacted.GetResources()[4].GetReloadOn()[0].GetName(), "/b")
}

func TestTheGuardFollowsTheKindUnlessTheModuleSays(t *testing.T) {
	var got []string
	for _, r := range must(oneModule(`file("/etc/ssh/a")`, `file("/etc/ssh/b", guard = False)`, `file("/c")`, `file("/d", guard = True)`).compile(t)).Resources {
		got = append(got, fmt.Sprint(r.Guard, r.Unguarded))
	}
	equal(t, got, []string{"true false", "false true", "false false", "true false"})
}

func TestAResourceDeclaredTwiceIsOne(t *testing.T) {
	c := must(twoModules([]string{`file("/a", mode = 644, owner = "x")`}, []string{`file("/a", mode = "0644", content = "y", require = file("/b"))`}).compile(t))
	equal(t, summary(c.Redacted), []string{"/b", "/a content=y owner=x mode=0644"})
	equal(t, c.Resources[1].Module, "m")
}

func TestConflictsAndCyclesNameBothPlaces(t *testing.T) {
	const m, o = "modules/m/main.star:2:", "modules/o/main.star:2:"
	for _, c := range []struct{ m, o, want string }{
		{`file("/a", mode = 644)`, `file("/a", mode = 600)`, "with another mode"},
		{`package("p")`, `package("p", state = "absent")`, "with another state"},
		{`file("/a", guard = True)`, `file("/a", guard = False)`, "with another guard"},
		{`file("/a")`, `directory("/a")`, "directory[/a] conflicts with file[/a]"},
		{`file("/a", require = "file[/b]")`, `file("/b", require = "file[/a]")`, "cycle: file[/a] comes after file[/b] (require at"},
	} {
		_, err := twoModules([]string{c.m}, []string{c.o}).compile(t)
		wantError(t, err, m, o, c.want)
	}
}

func TestAnEdgeMustLeadSomewhere(t *testing.T) {
	_, err := oneModule(`service("nginx")`, `file("/a", notify = "service[ngnix]")`, `file("/b", notify = "file[/a]")`).compile(t)
	wantError(t, err, "3:9: file[/a]: notify: service[ngnix] is not declared\n  hint: did you mean \"service[nginx]\"?", "4:9: notify: file[/a] cannot be refreshed")

	_, err = twoModules([]string{`fail("broken")`}, []string{`file("/a", require = "file[/from-m]")`}).compile(t)
	equal(t, fmt.Sprint(err), "modules/m/main.star:2:9: broken")
}

func TestAPartialCatalogueKeepsWhatItLeftOut(t *testing.T) {
	compiler := twoModules([]string{`package("p")`, `service("s", reload_on = "file[/f]")`}, []string{`package("p")`, `file("/f")`}).
		with(files{"modules/just-o/module.yaml": "requires: o"}).compiler(nil)
	for _, name := range []string{"o", "just-o"} {
		c := must(compiler.Compile(t.Context(), compile.Target{Node: "n", Modules: []string{name}}))
		equal(t, []string{names(c.Resources), names(c.Omitted), c.Resources[0].Module, fmt.Sprint(c.Partial)}, []string{"p /f", "s", "o", "true"})
		equal(t, c.Resources[1].OmittedRefreshes, []catalog.OmittedRefresh{{ID: kind.ID{Kind: "service", Name: "s"}, Module: "m", Reload: true}})
	}
	_, err := compiler.Compile(t.Context(), compile.Target{Node: "n", Modules: []string{"just-0"}})
	wantError(t, err, `unknown module "just-0"`, `did you mean "just-o"?`)
}

func TestAnyAcyclicEdgesAreHonoured(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rank := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6, 7}).Draw(r, "rank")
		var lines []string
		wanted := map[string]int{}
		for _, n := range rank {
			needs := rapid.SliceOfNDistinct(rapid.IntRange(0, 7), 0, 3, rapid.ID).Draw(r, "needs")
			needs = slices.DeleteFunc(needs, func(other int) bool { return other >= n })
			lines = append(lines, fmt.Sprintf(`file("/%d", require = ["file[/%%d]" %% n for n in %s])`, n, strings.ReplaceAll(fmt.Sprint(needs), " ", ",")))
			wanted[fmt.Sprint("/", n)] = len(needs)
		}
		split := rapid.IntRange(1, 7).Draw(r, "split")
		c := must(twoModules(lines[:split], lines[split:]).compile(t))
		for i, resource := range c.Resources {
			if len(resource.Requires) != wanted[resource.ID.GetName()] || slices.ContainsFunc(resource.Requires, func(n int) bool { return n >= i }) {
				r.Fatalf("%s in %s requires %v", resource.ID.GetName(), names(c.Resources), resource.Requires)
			}
		}
		if len(c.Resources) != len(rank) {
			r.Fatalf("got %s", names(c.Resources))
		}
	})
}

func TestAModuleWaitsForAResourceThatAnotherDeclaredFirst(t *testing.T) {
	c := must(twoModules([]string{`package("p")`}, []string{`package("p")`, `file("/f")`}).compile(t))
	equal(t, c.Resources[1].Requires, []int{0})
}

func TestAModuleOfPackageSourcesGoesBeforeAnyPackage(t *testing.T) {
	for source, want := range map[string][]string{
		`file("/etc/apt/sources.list.d/a.list")`:                  {"/etc/apt/sources.list.d/a.list", "/first", "p"},
		`package("curl"); file("/etc/apt/sources.list.d/a.list")`: {"/first", "p", "curl", "/etc/apt/sources.list.d/a.list"},
	} {
		site := oneModule(`file("/first")`, `package("p")`).with(files{
			"data/roles/r.yaml":           "modules: [m, sources]",
			"modules/sources/module.yaml": "description: sources",
			"modules/sources/main.star":   program(source),
		})
		equal(t, summary(must(site.compile(t)).Redacted), want)
	}
}

func TestHabitsFromOtherToolsGetAHint(t *testing.T) {
	for line, want := range map[string]string{
		`file("/a", ensure = "present")`:                   "hint: it takes allow_loss, before, content,",
		`package("a"); file("/a", require = "Package[a]")`: `did you mean "package[a]"?`,
	} {
		_, err := oneModule(line).compile(t)
		wantError(t, err, want)
	}
}
