// Package moduletest runs the YAML cases in a module's tests folder: config and
// facts in, resources or an error out. It needs no node and no key.
package moduletest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Result is how one case ended. Without failures, it passed.
type Result struct {
	Module, File, Name string
	Failures           []string
}

// Site runs the cases of the named modules; or, with no names, of the site's own.
func Site(ctx context.Context, snap *snapshot.Snapshot, builtin fs.FS, names []string) ([]Result, error) {
	library, err := module.Load(snap, builtin)
	if err != nil {
		return nil, err
	}
	modules := slices.DeleteFunc(library.All(), func(m *module.Module) bool {
		if len(names) == 0 {
			return m.Origin != suilv1.ModuleOrigin_MODULE_ORIGIN_SITE
		}
		return !slices.Contains(names, m.Name)
	})
	for _, name := range names {
		if library.Get(name) == nil {
			return nil, problem.Errorf(problem.Pos{}, "unknown module %q", name).Suggest(name, library.Names())
		}
	}
	return run(ctx, library, modules)
}

// Builtin runs the cases of every module in fsys, which has a folder for each.
func Builtin(ctx context.Context, fsys fs.FS) ([]Result, error) {
	empty, err := snapshot.FromMap(nil)
	if err != nil {
		return nil, err
	}
	library, err := module.Load(empty, fsys)
	if err != nil {
		return nil, err
	}
	return run(ctx, library, library.All())
}

func run(ctx context.Context, library *module.Library, modules []*module.Module) (results []Result, err error) {
	bench := compile.NewBench(library)
	for _, m := range modules {
		if err := library.CheckRequires(m); err != nil {
			return nil, err
		}
		entries, err := fs.ReadDir(m.FS(), "tests")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if ext := path.Ext(entry.Name()); ext == ".yaml" || ext == ".yml" {
				results = append(results, runFile(ctx, bench, m, m.File("tests/"+entry.Name()))...)
			}
		}
	}
	return results, ctx.Err()
}

func runFile(ctx context.Context, bench *compile.Bench, m *module.Module, file module.File) (results []Result) {
	source, err := file.Source()
	var doc *yamltree.Value
	if err == nil {
		doc, err = yamltree.Parse(file.Name, source)
	}
	if err != nil {
		return []Result{{Module: m.Name, File: file.Name, Name: "the file", Failures: lines(err)}}
	}
	for i, c := range doc.AsList() {
		name, named := c.Name()
		if !named {
			name = fmt.Sprintf("case %d", i+1)
		}
		results = append(results, Result{Module: m.Name, File: file.Name, Name: name, Failures: lines(runCase(ctx, bench, m, c))})
	}
	return results
}

func runCase(ctx context.Context, bench *compile.Bench, m *module.Module, c *yamltree.Value) error {
	err := c.CheckKeys("", "name", "config", "secrets", "modules", "node", "facts", "collected", "resources", "exactly", "absent", "order", "error")
	if err != nil {
		return err
	}
	exactly, _ := c.Get("exactly").AsBool() // check reports one that is no boolean
	listed := len(c.Get("resources").Fields()) + len(c.Get("absent").AsList()) + len(c.Get("order").AsList())
	if !exactly && listed == 0 && c.Get("error").IsNull() {
		return problem.Errorf(c.Pos, "the case expects nothing").Hint("give it resources, absent, order, error, or `exactly: true`")
	}
	trial, err := readTrial(m, c)
	if err != nil {
		return err
	}
	compiled, err := bench.Try(ctx, trial)
	if wanted := c.Get("error"); !wanted.IsNull() {
		return expectError(wanted, err)
	} else if err != nil {
		return err
	}
	return newOutcome(m, compiled).check(c)
}

// lines returns each problem of err as its own text.
func lines(err error) (lines []string) {
	var problems problem.List
	problems.Add(err)
	for _, p := range problems.Problems() {
		lines = append(lines, fault.Text(&problem.Error{Problems: []*suilv1.Problem{p}}))
	}
	return lines
}
