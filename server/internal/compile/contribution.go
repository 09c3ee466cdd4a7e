package compile

import (
	"context"
	"slices"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// contribution returns the module's config for other modules, by their names. If the module could
// have read a secret, it runs again with digests. Each value that then differs becomes a secret.
func (e *evaluation) contribution(ctx context.Context) (*yamltree.Value, error) {
	b := e.build
	given, err := e.callContributes(ctx)
	if e.secrets == nil {
		b.keepPrinted(e, e, nil)
		return given, err
	}
	if OverLimit(err) {
		return nil, err
	}
	second := b.evaluation(e.module, b.vault.hidden)
	counterpart, other := second.callContributes(ctx)
	b.keepPrinted(e, second, other)
	if err != nil {
		return nil, e.redact(err, other)
	}
	if other != nil || !sameShape(given, counterpart) {
		err := problem.Errorf(e.start(contributesFunction), "a secret may go into the values that %s contributes, but not decide which there are", e.module.Name).
			Hint("pass the secret on whole or inside a text, and do not parse it or make a key of it")
		return nil, &failure{cause: err, certain: !e.locked}
	}
	return e.conceal(given, counterpart, e.keyring(false)), nil
}

// callContributes runs the module's contributes function.
func (e *evaluation) callContributes(ctx context.Context) (*yamltree.Value, error) {
	e.collected = nil
	result, err := e.call(ctx, contributesFunction)
	if err != nil || result == starlark.None {
		return nil, err
	}
	pos := e.start(contributesFunction)
	if _, ok := result.(*starlark.Dict); !ok {
		return nil, &failure{certain: true, cause: problem.Errorf(pos, "contributes must return a dict of config, by the name of the module that it is for").
			Hint(`such as {"packages": {"install": ["curl"]}}`)}
	}
	var data *suilv1.Value
	if err = sandbox.CheckSize(result); err == nil {
		data, err = sandbox.ToProto(result)
	}
	if err != nil {
		return nil, &failure{cause: problem.Errorf(pos, "contributes: %w", err), certain: true}
	}
	return yamltree.FromProto(data, pos), nil
}

// sameShape reports whether two values differ in nothing but their scalars.
func sameShape(a, b *yamltree.Value) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && slices.EqualFunc(a.Items, b.Items, sameShape) &&
		slices.EqualFunc(a.Entries, b.Entries, func(x, y yamltree.Entry) bool { return x.Key == y.Key && sameShape(x.Value, y.Value) })
}

// conceal returns v with a secret for each scalar that differs in standIn, which has the same shape.
func (e *evaluation) conceal(v, standIn *yamltree.Value, keys keyring) *yamltree.Value {
	switch {
	case v.Is(yamltree.List):
		items := make([]*yamltree.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = e.conceal(item, standIn.Items[i], keys)
		}
		return yamltree.NewList(v.Pos, items)
	case v.Is(yamltree.Map):
		entries := slices.Clone(v.Entries)
		for i, entry := range entries {
			entries[i].Value = e.conceal(entry.Value, standIn.Entries[i].Value, keys)
		}
		return yamltree.NewMap(v.Pos, entries)
	case yamltree.Identical(v, standIn):
		return v
	}
	made := &yamltree.Made{Plaintext: v.Text, Digester: keys.digesterOf(v.Guess(), standIn.Guess()), Locked: e.locked}
	if made.Digester == (secret.Digester{}) && !made.Locked { // No encrypted secret went into it.
		return &yamltree.Value{Kind: yamltree.Secret, Pos: v.Pos, Text: v.Text, Unencrypted: true}
	}
	return &yamltree.Value{Kind: yamltree.Secret, Pos: v.Pos, Text: made.Digester.Digest(v.Text), Made: made}
}
