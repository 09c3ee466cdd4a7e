// Package moduletest runs the YAML cases in a module's tests folder. A case gives config and
// facts, and expects resources or an error. It needs no node and no key.
package moduletest

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Result is how one case ended.
type Result struct {
	// File is the path of the case's file within the site, and Name is the case's name.
	Module, File, Name string
	// Failures is empty if the case passed.
	Failures []string
	// Printed is what the modules printed, with the secrets of the case hidden.
	Printed []*suilv1.Printed
}

// Run runs the cases of the named modules. With no names, it runs those of the site's own modules.
// A module that is named and has no case counts as one that failed.
func Run(ctx context.Context, snap *snapshot.Snapshot, builtin fs.FS, names []string) (results []Result, err error) {
	library, err := module.Load(snap, builtin)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if library.Get(name) == nil {
			return nil, problem.Errorf(problem.Pos{}, "unknown module %q", name).Suggest(name, library.Names())
		}
	}
	tester := compile.NewTester(library)
	for _, m := range library.All() {
		wanted := slices.Contains(names, m.Name) || len(names) == 0 && m.Origin == suilv1.ModuleOrigin_MODULE_ORIGIN_SITE
		if !wanted {
			continue
		}
		if err := library.CheckRequires(m); err != nil {
			return nil, err
		}
		files, err := fs.Glob(m.FS(), "tests/*")
		if err != nil {
			return nil, err
		}
		before := len(results)
		for _, name := range files {
			if _, isYAML := yamltree.Stem(name); isYAML {
				results = append(results, runFile(ctx, tester, library, m, m.File(name))...)
			}
		}
		if len(results) == before && len(names) > 0 {
			results = append(results, untested(m))
		}
	}
	return results, ctx.Err()
}

func untested(m *module.Module) Result {
	folder := m.File("tests").Name
	err := problem.Errorf(problem.Pos{}, "%s has no tests", m.Name).Hint("write cases in a .yaml file in %s/", folder)
	return Result{Module: m.Name, File: folder, Name: "the module", Failures: lines(err)}
}

func runFile(ctx context.Context, tester *compile.Tester, library *module.Library, m *module.Module, file module.File) (results []Result) {
	source, err := file.Source()
	var doc *yamltree.Value
	if err == nil {
		doc, err = yamltree.Parse(file.Name, source)
	}
	if err == nil && len(doc.AsList()) == 0 {
		err = problem.Errorf(problem.Pos{File: file.Name}, "it holds no case").Hint("write a list of cases, or delete the file")
	}
	if err != nil {
		return []Result{{Module: m.Name, File: file.Name, Name: "the file", Failures: lines(err)}}
	}
	for i, c := range doc.AsList() {
		name, named := c.Name()
		if !named {
			name = fmt.Sprintf("case %d", i+1)
		}
		printed, err := runCase(ctx, tester, library, m, c)
		results = append(results, Result{Module: m.Name, File: file.Name, Name: name, Failures: lines(err), Printed: printed})
	}
	return results
}

func runCase(ctx context.Context, tester *compile.Tester, library *module.Library, m *module.Module, c *yamltree.Value) ([]*suilv1.Printed, error) {
	if err := checkCase(c); err != nil {
		return nil, err
	}
	testCase, err := readCase(m, c)
	if err != nil {
		return nil, err
	}
	compiled, err := tester.Compile(ctx, testCase)
	if testCase.Task != nil {
		m = testCase.Task.AsModule()
	}
	if wanted := c.Get("error"); !wanted.IsNull() {
		err = expectError(wanted, err)
	} else if err == nil {
		err = newOutcome(library, m, compiled).check(c)
	}
	return compiled.Printed, err
}

// checkCase refuses a case with an unknown key, and one that could not fail.
func checkCase(c *yamltree.Value) error {
	err := c.CheckKeys("", "name", "task", "params", "subject", "config", "secrets", "modules", "node", "facts", "collected",
		"resources", "exactly", "absent", "order", "contributes", "error")
	if err != nil {
		return err
	}
	exactly, _ := c.Get("exactly").AsBool() // outcome.check reports a value that is not a boolean
	listed := len(c.Get("resources").Fields()) + len(c.Get("contributes").Fields()) + len(c.Get("absent").AsList()) + len(c.Get("order").AsList())
	if !exactly && listed == 0 && c.Get("error").IsNull() {
		return problem.Errorf(c.Pos, "the case expects nothing").Hint("give it resources, absent, order, contributes, error, or `exactly: true`")
	}
	return nil
}

// lines returns each problem of err as its own text.
func lines(err error) (lines []string) {
	for _, p := range problem.All(err) {
		lines = append(lines, fault.Text(&problem.Error{Problems: []*suilv1.Problem{p}}))
	}
	return lines
}
