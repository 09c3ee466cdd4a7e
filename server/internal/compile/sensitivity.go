package compile

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"google.golang.org/protobuf/proto"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/yamltree"
)

// redact withholds the reason for a failure, unless the evaluation without secrets
// failed with the same message and the same hint.
func (e *evaluation) redact(err, withoutSecrets error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok || e.build.isTest || sameText(err, withoutSecrets) {
		return err
	}
	return &failure{cause: problem.Errorf(f.Pos(), "%s failed here; the reason is withheld, as it may hold a secret", e.module.Name).
		Hint("to see it, give `suilctl module test` a made-up value of the same form")}
}

func sameText(err, other error) bool { return other != nil && fault.Text(other) == fault.Text(err) }

// compare marks as sensitive what differs between a module's first evaluation, with its
// secrets, and the second, without. If the second did not finish, it marks everything.
func (b *build) compare(first, second *evaluation, finished bool, keys keyring) error {
	texts := sync.OnceValue(func() []string { return b.publicTexts(second) })
	public := sync.OnceValue(func() map[string]bool { return termsOf(texts()) })
	pieces := sync.OnceValue(func() map[string]bool { return piecesOf(slices.Concat(texts(), first.templates)) })
	counterparts := map[kind.ID][]*declaration{}
	publicTags := map[string]bool{}
	for _, d := range second.declared {
		for _, tag := range d.tags {
			publicTags[tag] = true
		}
		counterparts[d.id] = append(counterparts[d.id], d)
	}
	for _, d := range first.declared {
		counterpart := &declaration{}
		waiting, named := counterparts[d.id]
		if len(waiting) > 0 {
			counterparts[d.id] = waiting[1:]
			if finished {
				counterpart = waiting[0]
			}
		}
		if !named && b.madeOfSecret(d.id.Name, d.pos, finished, public) {
			err := problem.Errorf(d.pos, "a secret may not name a resource, and one may have named this %s", d.id.Kind).
				Hint("names are shown and stored; if a secret only decides whether it exists, write the name out in full; if a probe's answer is no secret, give the probe sensitive = False")
			return &failure{cause: err, certain: !first.locked}
		}
		compared := finished && len(waiting) > 0
		if slices.ContainsFunc(d.tags, func(tag string) bool { return !publicTags[tag] && b.madeOfSecret(tag, d.pos, compared, public) }) {
			err := problem.Errorf(d.pos, "a secret may not go into a tag, and one may have gone into a tag of %s", d.id).
				Hint("tags are shown and stored; write the tag out in full; if a probe's answer is no secret, give the probe sensitive = False")
			return &failure{cause: err, certain: !first.locked}
		}
		b.mark(d, counterpart, first.locked, keys, pieces)
	}
	return nil
}

// madeOfSecret reports whether a secret may have gone into a name or a tag that only the first
// evaluation gave. compared says that the second had its chance to give the same.
func (b *build) madeOfSecret(name string, pos problem.Pos, compared bool, public func() map[string]bool) bool {
	if module.Spells(b.language.ran(pos.File).source, name) {
		return false
	}
	if compared || b.scrubber().Scrub(name) != name {
		return true
	}
	// There is nothing to compare with, so accept the name only if all its terms are public.
	return slices.ContainsFunc(term.FindAllString(name, -1), func(t string) bool { return !public()[t] })
}

// term matches a run of letters, or a number too long to be a mere count.
var term = regexp.MustCompile(`\pL+|\pN{3,}`)

// publicTexts returns what an evaluation without secrets could read.
func (b *build) publicTexts(second *evaluation) []string {
	data := b.data.Proto(func(*yamltree.Value) string { return "" })
	texts := append(lines(data), b.node.Name, b.facts.all.String(), second.collected.String())
	for _, read := range []starlark.Value{second.config, second.params, second.vars, second.subjectVars} {
		if read != nil {
			texts = append(texts, read.String())
		}
	}
	if b.subject != nil {
		texts = append(texts, b.subject.node.Name)
	}
	for _, m := range append([]*module.Module{second.module}, second.module.Required...) {
		texts = append(texts, b.language.sources(m)...)
	}
	return texts
}

func termsOf(texts []string) map[string]bool {
	terms := map[string]bool{}
	for _, text := range texts {
		for _, t := range term.FindAllString(digestText.ReplaceAllString(text, ""), -1) {
			terms[t] = true
		}
	}
	return terms
}

func (b *build) mark(d, counterpart *declaration, locked bool, keys keyring, public func() map[string]bool) {
	for i := range d.attributes {
		a := &d.attributes[i]
		other := findAttribute(counterpart.attributes, a.name)
		if other != nil && proto.Equal(a.value, other.value) {
			continue
		}
		a.sensitive, a.locked, a.public = true, locked, public
		if other != nil {
			a.standIn = other.value
		}
		b.digesters[a.value] = keys.digesterOf(a.value, a.standIn)
	}
	for i, e := range d.edges {
		d.edges[i].sensitive = !slices.Contains(counterpart.edges, e)
	}
}

// holdsSecret reports whether a secret is known to be in an attribute. Where the second
// evaluation failed, every attribute is sensitive, but few hold one.
func (b *build) holdsSecret(a attribute) bool {
	if !a.sensitive || a.standIn != nil {
		return a.sensitive
	}
	text := catalog.Format(a.value)
	return b.scrubber().Scrub(text) != text
}

// checkExposure reports each attribute of a resource that would show a secret to every user of the node.
func (b *build) checkExposure(r *resource) {
	for _, a := range r.attributes {
		if !b.holdsSecret(a) {
			continue
		}
		inLine := func(line string) bool {
			if a.standIn == nil {
				return b.scrubber().Scrub(line) != line
			}
			return !strings.Contains("\n"+a.standIn.GetStringValue()+"\n", "\n"+line+"\n")
		}
		if err := kind.Exposes(r.id.Kind, r.desired, a.name, inLine); err != nil {
			b.report(problem.Errorf(a.pos, "%s: %w", r.id, withHint(err)))
		}
	}
}

// invalid returns a kind's error about a resource, with the reason withheld if it depends on a
// secret. It returns nil if the error may be due only to a missing key.
func (r *resource) invalid(err error) error {
	refusal, ok := errors.AsType[*kind.Error](err)
	if !ok {
		refusal = &kind.Error{Message: err.Error()}
	}
	pos, culprit := r.pos, findAttribute(r.attributes, refusal.Attribute)
	if culprit != nil {
		if pos = culprit.pos; culprit.locked {
			return nil
		}
	}
	if slices.ContainsFunc(r.attributes, func(a attribute) bool { return a.sensitive }) {
		if _, other := r.construct(true); !sameText(withHint(err), withHint(other)) {
			return problem.Errorf(pos, "%s: %s is not valid; the reason is withheld, as it may hold a secret", r.id, cmp.Or(refusal.Attribute, "it"))
		}
	}
	return problem.Errorf(pos, "%s: %w", r.id, withHint(err))
}

// withHint makes the hint of a kind's error visible to package fault.
func withHint(err error) error {
	if refusal, ok := errors.AsType[*kind.Error](err); ok {
		return fault.Errorf("%w", refusal).Hint("%s", refusal.Hint)
	}
	return err
}
