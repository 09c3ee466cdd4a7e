package compile

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// The methods in this file need neither a key nor a node.

// Validate compiles the targets, and returns every problem of the site once.
// It fails only if ctx ends.
func (c *Compiler) Validate(ctx context.Context, targets []Target) ([]*suilv1.Problem, error) {
	var problems problem.List
	problems.Add(c.err)
	problems.Add(c.site.Warnings())
	for _, m := range c.language.library.All() {
		if m.Origin != suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN {
			problems.Add(c.language.check(ctx, m))
		}
	}
	var overLimit atomic.Bool
	err := inParallel(ctx, len(targets), func(i int) {
		if overLimit.Load() {
			return
		}
		b, err := c.resolve(ctx, targets[i], true)
		if problems.Add(err); err != nil {
			return
		}
		_, _ = b.resources(ctx) // its errors are in b.problems, with the warnings
		found := &problem.Error{Problems: b.problems.Problems()}
		if problems.Add(found); OverLimit(found) {
			overLimit.Store(true)
		}
	})
	return problems.Problems(), err
}

// check finds the mistakes in a module that do not depend on a node.
func (l *language) check(ctx context.Context, m *module.Module) error {
	_, err := m.ConfigSchema()
	for _, t := range m.Tasks {
		_, schemaErr := t.ParamsSchema()
		_, programErr := l.main(ctx, t.AsModule())
		err = errors.Join(err, schemaErr, programErr)
	}
	if m.Pseudo {
		return err
	}
	_, programErr := l.main(ctx, m)
	if p := l.load(ctx, m); !p.contributes && isEntryPoint(p, contributesFunction) {
		err = errors.Join(err, problem.Warnf(l.start(m, contributesFunction), "nothing calls contributes").Hint("Suil calls `def contributes(config, node)`"))
	}
	return errors.Join(err, programErr)
}

// inParallel calls f for each number below n, until ctx ends.
func inParallel(ctx context.Context, n int, f func(int)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { f(i); return nil })
	}
	return errors.Join(group.Wait(), ctx.Err())
}

// Modules describes the modules that the site can use, by name.
func (c *Compiler) Modules() []*suilv1.Module {
	var described []*suilv1.Module
	for _, m := range c.language.library.All() {
		described = append(described, m.Proto())
	}
	return described
}

// Schema returns a JSON Schema of the site's data files, for editors.
func (c *Compiler) Schema() (string, error) {
	var problems problem.List
	schemas := map[string]*schema.Schema{}
	for _, m := range c.language.library.All() {
		s, err := m.ConfigSchema()
		schemas[m.Name] = s
		problems.Add(err)
	}
	document, err := c.site.ReservedSchema()
	if err := cmp.Or(problems.Err(), err); err != nil {
		return "", err
	}
	reserved, err := schema.Compile(document)
	if err != nil {
		return "", err
	}
	whole, err := schema.ForEditors(reserved, schemas)
	return string(whole), err
}

// warnings returns the build's warnings, with one about whatever it had to assume.
func (b *build) warnings() []*suilv1.Problem {
	switch {
	case b.facts.assumedOS:
		b.report(problem.Warnf(problem.Pos{}, "%s was never seen, so this assumes Debian 12", b.node.Name).Hint("name its system with --os"))
	case b.facts.assumed && len(b.facts.used().Names) > 1:
		b.report(problem.Warnf(problem.Pos{}, "%s was never seen, so its facts are made up", b.node.Name).Hint("run `suilctl facts %s`", b.node.Name))
	}
	return b.problems.Problems()
}

// Config returns a node's data as its modules would see it, with digests for its secrets.
func (c *Compiler) Config(ctx context.Context, t Target) (*suilv1.GetConfigResponse, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	config, err := b.shownConfig()
	if err != nil {
		return nil, err
	}
	return &suilv1.GetConfigResponse{Config: config, Problems: b.warnings()}, nil
}

func (b *build) shownConfig() (*suilv1.ValueMap, error) {
	config := &suilv1.ValueMap{}
	for _, e := range b.data.Fields() {
		value, err := b.shown(e.Key)
		b.report(err)
		config.Entries = append(config.Entries, &suilv1.Entry{Key: e.Key, Value: value})
	}
	return config, b.problems.Err()
}

// shown returns the value of a top-level key, with digests for its secrets.
func (b *build) shown(key string) (*suilv1.Value, error) {
	var typed schema.Typed
	var err error
	nones := sandbox.DropNones // A schema gives None for each key that is not set.
	switch m := b.language.library.Get(key); {
	case m != nil:
		typed, err = b.config(m, b.vault.shown)
	case key == "vars":
		typed, err = b.vault.shown.Data(key, b.data.Get(key))
		nones = sandbox.KeepNones
	default:
		return b.reserved(key), nil
	}
	if err != nil {
		return nil, err
	}
	return b.vault.lists.toProto(typed.Value, nones)
}

// reserved returns the value of a key that is not a module's. The scalars of a deployment get
// the types that package site reads them as.
func (b *build) reserved(key string) *suilv1.Value {
	written := b.data.Get(key)
	value := written.Proto(b.vault.digest)
	if key != "deployment" {
		return value
	}
	for _, e := range value.GetMapValue().GetEntries() {
		switch name, setting := e.GetKey(), written.Get(e.GetKey()); {
		case !setting.Is(yamltree.Scalar):
		case name == "ssh_port":
			e.Value = &suilv1.Value{Kind: &suilv1.Value_IntValue{IntValue: int64(b.node.Deployment.SSHPort)}}
		case name == "sudo", name == "ssh_accept_unknown_hosts":
			on, _ := setting.AsBool() // The site has refused anything else.
			e.Value = &suilv1.Value{Kind: &suilv1.Value_BoolValue{BoolValue: on}}
		default:
			e.Value = sandbox.Text(setting.Text)
		}
	}
	return value
}

// Preview returns a node's redacted catalogue. With an error, the response has only what was printed.
func (c *Compiler) Preview(ctx context.Context, t Target) (*suilv1.GetCatalogResponse, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	compiled, err := b.catalog(ctx, nil)
	if err != nil {
		return &suilv1.GetCatalogResponse{Printed: b.printed.all()}, err
	}
	for _, r := range compiled.Redacted.GetResources() {
		for _, a := range r.GetAttributes() {
			if strings.HasPrefix(a.GetValue().GetSecretDigest(), secret.Undisclosed) {
				a.Value = &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: secret.Undisclosed}}
			}
		}
	}
	return &suilv1.GetCatalogResponse{Catalog: compiled.Redacted, Problems: b.warnings(), Printed: b.printed.all()}, nil
}

func (c *Compiler) preview(ctx context.Context, t Target) (*build, *suilv1.Catalog, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, nil, err
	}
	compiled, err := b.catalog(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	return b, compiled.Redacted, nil
}
