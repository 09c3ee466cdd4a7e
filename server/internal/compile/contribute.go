package compile

import (
	"context"
	"errors"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// contributesFunction is the function in which a module returns config for other modules.
const contributesFunction = "contributes"

// A merger merges a node's data, with what its modules contribute.
type merger func([]site.Contributed) (*yamltree.Value, error)

// contributor is a module that contributes, and its latest attempt at that.
type contributor struct {
	module *module.Module
	// attempt is a build of its own, since a config that is wrong now may be right once
	// another module has contributed to it. It is nil before the first.
	attempt *build
}

// mergeData sets the build's data. It fails only if the layers cannot be merged: what is wrong
// with a contribution is among the build's problems.
func (b *build) mergeData(ctx context.Context, merge merger) (err error) {
	if b.data, err = merge(nil); err != nil {
		return err
	}
	contributors := b.contributors(ctx)
	// A module that receives config may pass some on. A pass takes such a chain at least
	// one step further, so only a cycle needs more passes than there are modules.
	for pass := 0; ; pass++ {
		ran, err := b.contributeWhereStale(ctx, contributors, merge)
		if err != nil {
			return err
		}
		if len(ran) == 0 {
			break
		}
		if pass > len(contributors) {
			b.report(b.unsettled(ran))
			break
		}
	}
	for _, c := range contributors {
		b.adopt(c.attempt)
	}
	b.checkConflicts()
	return ctx.Err()
}

// contributors returns the node's modules that contribute, in order.
func (b *build) contributors(ctx context.Context) (found []*contributor) {
	for _, m := range b.modules {
		if m.Pseudo {
			continue
		}
		p := b.language.load(ctx, m)
		if p.unread { // Any other mistake in it is reported when resources is called.
			b.report(fault.Unavailable.Errorf("%w", p.err))
		}
		if p.shadowed {
			b.report(problem.Warnf(b.language.start(m, contributesFunction), "%s contributes nothing: it uses contributes itself, so Suil takes that for a helper", m.Name).
				Hint("if it is a helper, rename it; if not, move what resources needs to a function of another name"))
		}
		if b.printed.add(p.printed...); p.contributes {
			found = append(found, &contributor{module: m})
		}
	}
	return found
}

// contributeWhereStale runs each contributor that has not yet seen its present config, and returns those.
func (b *build) contributeWhereStale(ctx context.Context, all []*contributor, merge merger) (ran []*module.Module, err error) {
	for _, c := range all {
		if c.attempt != nil && (yamltree.Identical(c.attempt.data.Get(c.module.Name), b.data.Get(c.module.Name)) || OverLimit(c.attempt.problems.Err())) {
			continue
		}
		c.attempt, ran = b.fork(), append(ran, c.module)
		c.attempt.contribute(ctx, c.module)
		b.contributed = nil
		for _, other := range all {
			if other.attempt != nil {
				b.contributed = append(b.contributed, other.attempt.contributed...)
			}
		}
		if b.data, err = merge(b.contributed); err != nil {
			return nil, err
		}
	}
	return ran, nil
}

// fork returns a build of the same node and data, whose problems and output are its own.
func (b *build) fork() *build {
	return &build{
		language: b.language, vault: b.vault, node: b.node, data: b.data, facts: b.facts,
		offline: b.offline, isTest: b.isTest, plaintexts: b.plaintexts,
	}
}

// adopt takes over the problems and the output of a fork.
func (b *build) adopt(fork *build) {
	b.report(fork.problems.Err())
	b.report(fork.problems.Warnings())
	b.printed.add(fork.printed.all()...)
	b.unknown = append(b.unknown, fork.unknown...)
	b.lacksContributions = b.lacksContributions || len(fork.unknown) > 0
}

// unsettled is the error for contributors whose config still changed in the last pass.
func (b *build) unsettled(modules []*module.Module) error {
	var names []string
	for _, m := range modules {
		names = append(names, m.Name)
	}
	return problem.Errorf(b.language.start(modules[0], contributesFunction), "what %s contribute never settles, since it goes round in a cycle", strings.Join(names, " and ")).
		Hint("a module must not pass on what it receives to the module that gave it")
}

// contribute sets what a module contributes, given the build's data.
func (b *build) contribute(ctx context.Context, m *module.Module) {
	e := b.evaluation(m, b.vault.readable(b.offline))
	if e.config == nil {
		b.unknown = append(b.unknown, e)
		return
	}
	given, err := e.contribution(ctx)
	b.fail(e, err)
	for _, to := range given.Fields() {
		if err := b.checkReceiver(m, to); err != nil {
			b.report(err)
			continue
		}
		b.contributed = append(b.contributed, site.Contributed{From: m.Name, To: to.Key, Value: to.Value, Shared: e.secrets == nil && !e.readNode})
	}
}

// checkReceiver refuses what is not another module. One that the site lacks is only
// a warning, and only if it looks like a typo: a module may be written for many sites.
func (b *build) checkReceiver(from *module.Module, to yamltree.Entry) error {
	switch {
	case to.Key == from.Name:
		return problem.Errorf(to.Pos, "%s contributes to itself", from.Name).Hint("put that in its defaults.yaml")
	case site.Reserved(to.Key):
		return problem.Errorf(to.Pos, "%s contributes to %s, which is not a module", from.Name, to.Key)
	case b.language.library.Get(to.Key) == nil:
		others := slices.DeleteFunc(slices.Clone(b.node.Modules), func(name string) bool { return name == from.Name })
		if problem.Closest(to.Key, others) != "" {
			return problem.Warnf(to.Pos, "%s contributes to %q, and no module has that name", from.Name, to.Key).Suggest(to.Key, others)
		}
	}
	return nil
}

// checkConflicts reports each value that two modules set differently, unless a layer overrides both.
func (b *build) checkConflicts() {
	for i, later := range b.contributed {
		for _, earlier := range b.contributed[:i] {
			if earlier.To == later.To {
				b.report(conflicts(later.To, earlier.Value, later.Value, b.data.Get(later.To)))
			}
		}
	}
}

func conflicts(path string, earlier, later, final *yamltree.Value) error {
	switch {
	case earlier == nil || !final.Is(later.Kind) || later.Kind == yamltree.List:
		return nil
	case earlier.Kind == yamltree.Map && later.Kind == yamltree.Map:
		var found []error
		for _, e := range later.Entries {
			found = append(found, conflicts(path+"."+e.Key, earlier.Get(e.Key), e.Value, final.Get(e.Key)))
		}
		return errors.Join(found...)
	case final.Pos != later.Pos || earlier.Kind == later.Kind && earlier.Text == later.Text:
		return nil
	}
	return problem.Errorf(later.Pos, "%s is also contributed at %s, with another value", path, earlier.Pos).
		Hint("set it in the site's data, which overrides both")
}
