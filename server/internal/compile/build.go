package compile

import (
	"context"
	"errors"
	"slices"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// build is the state of compiling one node.
type build struct {
	language *language
	vault    *vault
	node     *site.Node
	modules  []*module.Module
	data     *yamltree.Value
	facts    *facts
	// contributed is what the modules gave to each other, and is merged into data.
	contributed []site.Contributed
	// lacksContributions says that a module's contributes could not be evaluated.
	lacksContributions bool
	// task is set if that is compiled, with its params and any subject. It is then the only module.
	task    *module.Task
	params  *yamltree.Value
	subject *subject
	// size is that of the earlier modules' resources, in bytes.
	size int

	// offline says that no node will be changed, so keys and probe answers may be missing.
	offline bool
	// answers are the probe answers that no module has taken yet.
	answers []catalog.Answer
	// answersKey keys the digests of what is made from a sensitive answer.
	answersKey secret.Digester
	// plainDigests says that the catalogue is only compared, so its digests need no key.
	plainDigests bool
	// isTest says that this is a module's test case, whose secrets are made up.
	isTest bool
	// collected has a test case's probe answers, by module.
	collected map[string]starlark.Value

	problems problem.List
	// printed holds no secret. Only an offline build listens to its evaluations.
	printed printout
	// plaintexts are the secrets that the modules have read or made.
	plaintexts map[string]bool
	// verbatim are more of them, which are too many to look for in every encoding.
	verbatim []string
	// scrubs is the scrubber of the first scrubbed of both.
	scrubs   *secret.Scrubber
	scrubbed int
	// digesters has the key for the value of each attribute that a secret went into.
	digesters map[*suilv1.Value]secret.Digester
	// programKeys caches [build.programDigester].
	programKeys map[string]secret.Digester
	// evaluated are the modules that were evaluated to their end, and unknown those that could not be.
	evaluated, unknown []*evaluation
}

func newBuild(l *language, v *vault, n *site.Node, known *suilv1.Facts) *build {
	b := &build{language: l, vault: v, node: n, facts: newFacts(n.Name, known), plaintexts: map[string]bool{}}
	b.digesters, b.programKeys = map[*suilv1.Value]secret.Digester{}, map[string]secret.Digester{}
	for _, name := range n.Modules {
		b.modules = append(b.modules, l.library.Get(name))
	}
	return b
}

func (b *build) report(err error) { b.problems.AddFor(b.node.Name, err) }

func (b *build) outcome(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return b.problems.Err()
}

// resources evaluates every module, and returns their resources in order.
func (b *build) resources(ctx context.Context) ([]*resource, error) {
	var declared []*declaration
	for _, m := range b.modules {
		own := b.declarations(ctx, m)
		declared = slices.Insert(declared, placeOf(m, own, declared), own...)
	}
	g := b.link(b.merge(declared))
	ordered, err := g.order()
	b.report(err)
	for _, r := range ordered {
		if b.subject != nil && kind.Reboots(r.desired) {
			b.report(problem.Errorf(r.pos, "%s: a hook cannot reboot a node", r.id).Hint("put the reboot in the task or the module that the hook is around"))
		}
	}
	b.learnDerived(declared)
	return ordered, b.outcome(ctx)
}

// placeOf returns where a module's declarations go among the earlier ones. That is last,
// unless the module only sets up package sources: then it goes before the first module that
// declares a package, wherever the node lists it.
func placeOf(m *module.Module, own, earlier []*declaration) int {
	if len(m.Required) > 0 || slices.ContainsFunc(own, func(d *declaration) bool { return !kind.ConfiguresPackages(d.id) }) {
		return len(earlier)
	}
	first := slices.IndexFunc(earlier, func(d *declaration) bool { return d.id.Kind == "package" })
	if first < 0 {
		return len(earlier)
	}
	return slices.IndexFunc(earlier, func(d *declaration) bool { return d.module == earlier[first].module })
}

// declarations evaluates a module.
func (b *build) declarations(ctx context.Context, m *module.Module) []*declaration {
	e := b.evaluation(m, b.vault.readable(b.offline))
	if e.config == nil {
		b.unknown = append(b.unknown, e)
	}
	if e.config == nil || m.Pseudo {
		return nil
	}
	requests := b.requests(ctx, m)
	if b.hasFailed(m) {
		return nil
	}
	if err := b.evaluate(ctx, e, requests); err != nil {
		b.fail(e, err)
		return nil
	}
	b.evaluated, b.size = append(b.evaluated, e), b.size+e.size
	return e.declared
}

// evaluate runs a module. If it could have read a secret, it runs again with digests in place
// of the secrets. What differs between the two is sensitive.
func (b *build) evaluate(ctx context.Context, first *evaluation, requests []probeRequest) error {
	answers, err := b.takeAnswers(requests)
	if err != nil {
		return err
	}
	first.setCollected(requests, answers)
	err = first.declare(ctx)
	redacted, changed := b.redactAnswers(requests, answers)
	if first.secrets == nil && !changed {
		b.keepPrinted(first, first, nil)
		return err
	}
	if OverLimit(err) {
		return err
	}
	second := b.evaluation(first.module, b.vault.hidden)
	second.setCollected(requests, redacted)
	other := second.declare(ctx)
	b.keepPrinted(first, second, other)
	if err != nil {
		return first.redact(err, other)
	}
	return b.compare(first, second, other == nil, first.keyring(changed))
}

func (b *build) hasFailed(m *module.Module) bool {
	return slices.ContainsFunc(b.unknown, func(e *evaluation) bool { return e.module == m })
}

// fail reports the failure of an evaluation, if any: as a warning, if it may be
// due only to what an offline build cannot know.
func (b *build) fail(e *evaluation, err error) {
	if err == nil {
		return
	}
	b.unknown = append(b.unknown, e)
	failure, placed := errors.AsType[*failure](err)
	switch {
	case placed && (failure.certain || OverLimit(failure)):
	case placed && e.guessed:
		err = failure.warning(e.module.Name + " cannot be evaluated without the answers to its probes")
	case placed && e.locked && !failure.misspelled():
		err = failure.warning(e.module.Name + " cannot be evaluated without a key for its secrets")
	}
	b.report(err)
}
