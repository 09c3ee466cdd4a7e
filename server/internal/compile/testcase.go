package compile

import (
	"context"
	"slices"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Tester compiles modules outside any site, for their tests.
type Tester struct{ language *language }

// NewTester returns a Tester for the modules of a library.
func NewTester(library *module.Library) *Tester { return &Tester{newLanguage(library)} }

// TestCase is a made-up node that runs one module, after those it requires.
type TestCase struct {
	Module *module.Module
	Node   site.Node
	Facts  *suilv1.Facts
	// Data has the vars, and the config of each module to go over its defaults.
	// The text of a secret in it is the plaintext.
	Data *yamltree.Value
	// Collected is a map of answers to the module's probes.
	Collected *suilv1.ValueMap
	// Task, if set, is one of the module's, and is compiled in its place, with Params.
	Task   *module.Task
	Params *yamltree.Value
	// Subject, if set, is the task's node.subject, and SubjectVars are its vars.
	Subject     *site.Node
	SubjectVars *yamltree.Value
}

// TestOutcome is what a case compiles to. The secrets are made up, so only Printed hides them.
type TestOutcome struct {
	*catalog.Catalog
	// Contributed is what the case's module gives to others, by their names.
	Contributed map[string]*suilv1.Value
	Printed     []*suilv1.Printed
}

// Compile compiles the case's node. With an error, the outcome has only what was printed.
func (tester *Tester) Compile(ctx context.Context, t TestCase) (TestOutcome, error) {
	t.Node.Modules = tester.order(t.Module, nil, nil)
	madeUp := newVault(
		func(v *yamltree.Value) (string, error) { return v.Text, nil },
		func(string) (secret.Digester, error) { return secret.Digester{}, nil },
		func() (secret.Digester, error) { return secret.Digester{}, nil },
	)
	b := newBuild(tester.language, madeUp, &t.Node, t.Facts)
	b.offline, b.isTest = true, true
	b.collected = map[string]starlark.Value{t.Module.Name: sandbox.FromProto(&suilv1.Value{Kind: &suilv1.Value_MapValue{MapValue: t.Collected}})}

	compiled, err := t.compile(ctx, b)
	outcome := TestOutcome{Catalog: compiled, Contributed: map[string]*suilv1.Value{}, Printed: b.printed.all()}
	for _, c := range b.contributed {
		if c.From == t.Module.Name && err == nil {
			outcome.Contributed[c.To] = c.Value.Proto(func(v *yamltree.Value) string { return v.Text })
		}
	}
	return outcome, err
}

func (t TestCase) compile(ctx context.Context, b *build) (*catalog.Catalog, error) {
	err := b.mergeData(ctx, func(contributed []site.Contributed) (*yamltree.Value, error) {
		data := []yamltree.Entry{{Key: "vars", Value: t.Data.Get("vars")}}
		for _, m := range b.modules {
			config, err := m.Configure(t.Data.Get(m.Name), b.facts.all.GetOs(), contributed...)
			if err != nil {
				return nil, err
			}
			data = append(data, yamltree.Entry{Key: m.Name, Value: config})
		}
		return yamltree.NewMap(t.Node.Pos, data), nil
	})
	if err != nil {
		return nil, err
	}
	if t.Task != nil {
		b.collected[t.Task.Name] = b.collected[t.Module.Name]
		if t.Subject != nil {
			b.subject = &subject{node: t.Subject, vars: t.SubjectVars}
		}
		if err := b.setTask(t.Task, t.Params); err != nil {
			return nil, err
		}
	}
	return b.catalog(ctx, nil)
}

// order appends m to names, after the modules it requires. path is the chain of modules that led to m.
func (tester *Tester) order(m *module.Module, names, path []string) []string {
	if m == nil || slices.Contains(names, m.Name) || slices.Contains(path, m.Name) {
		return names
	}
	for _, required := range m.Requires {
		names = tester.order(tester.language.library.Get(required.Text), names, append(path, m.Name))
	}
	return append(names, m.Name)
}
