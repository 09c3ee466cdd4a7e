package compile

import (
	"context"
	"fmt"
	"path"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/secret"
)

// question is a probe, under the key that collect gave it.
type question struct {
	key string
	catalog.Probe
	// sensitive says that a secret went into it, and so into its answer.
	sensitive bool
}

// probeValue is what the functions of `probe` return.
type probeValue struct {
	sandbox.Opaque
	catalog.Probe
}

func probeModule() starlark.Value {
	return &starlarkstruct.Module{Name: "probe", Members: starlark.StringDict{
		"file":    textProbe("probe.file", "path", catalog.ProbeFile),
		"glob":    textProbe("probe.glob", "pattern", catalog.ProbeGlob),
		"package": textProbe("probe.package", "name", catalog.ProbePackage),
		"command": starlark.NewBuiltin("probe.command", commandProbe),
	}}
}

func textProbe(name, parameter string, kind catalog.ProbeKind) starlark.Value {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		p := &probeValue{"probe", catalog.Probe{Kind: kind}}
		if err := starlark.UnpackArgs(name, args, kwargs, parameter, &p.Arg); err != nil {
			return nil, err
		}
		if kind != catalog.ProbePackage && !path.IsAbs(p.Arg) {
			return nil, fmt.Errorf("%s: the %s must start with /", name, parameter)
		}
		return p, nil
	})
}

func commandProbe(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var argv starlark.Sequence
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "argv", &argv); err != nil {
		return nil, err
	}
	p := &probeValue{"probe", catalog.Probe{Kind: catalog.ProbeCommand}}
	for item := range starlark.Elements(argv) {
		if word, ok := starlark.AsString(item); ok {
			p.Argv = append(p.Argv, word)
		}
	}
	if len(p.Argv) != argv.Len() || argv.Len() == 0 {
		return nil, fmt.Errorf("%s: argv must be a list of strings that starts with a program", b.Name())
	}
	return p, nil
}

// collect runs the module's collect function.
func (e *evaluation) collect(ctx context.Context) (questions []question, err error) {
	if e.config == nil {
		return nil, nil
	}
	result, err := e.call(ctx, "collect")
	if err != nil {
		return nil, err
	}
	misshapen := &failure{cause: problem.Errorf(e.start("collect"), "collect must return a dict of probes, by name"), certain: true}
	probes, ok := result.(*starlark.Dict)
	if !ok {
		return nil, misshapen
	}
	for key, value := range probes.Entries() {
		name, named := starlark.AsString(key)
		p, isProbe := value.(*probeValue)
		if !named || !isProbe {
			return nil, misshapen
		}
		questions = append(questions, question{key: name, Probe: p.Probe})
	}
	return questions, nil
}

// questions returns what a module's collect function asks.
func (b *build) questions(ctx context.Context, m *module.Module) []question {
	if !b.language.collects(ctx, m) {
		return nil
	}
	first := b.evaluation(m, b.vault.readable(b.offline))
	questions, err := first.collect(ctx)
	if first.secrets != nil {
		twins, other := b.evaluation(m, b.vault.hidden).collect(ctx)
		err = first.redact(err, other)
		for i, q := range questions {
			questions[i].sensitive = i >= len(twins) || q.Arg != twins[i].Arg || !slices.Equal(q.Argv, twins[i].Argv)
		}
	}
	b.fail(first, err)
	return questions
}

// takeAnswers returns the answers to the next module's questions. Offline, nothing is there.
func (b *build) takeAnswers(questions []question) ([]catalog.Answer, error) {
	if b.offline {
		return slices.Repeat([]catalog.Answer{{Absent: true}}, len(questions)), nil
	}
	if len(b.answers) < len(questions) {
		return nil, errAnswers
	}
	answers := b.answers[:len(questions)]
	b.answers = b.answers[len(questions):]
	return answers, nil
}

// veil returns the answers for a second evaluation, with no secret in them or
// behind them, and whether that changed any.
func (b *build) veil(questions []question, answers []catalog.Answer) (veiled []catalog.Answer, changed bool) {
	if len(answers) == 0 {
		return nil, false
	}
	scrubber := b.scrubber()
	for i, a := range answers {
		if a.Text = scrubber.Scrub(a.Text); questions[i].sensitive {
			a.Text, a.Paths = secret.Digester{}.Digest(a.Text), nil
		}
		veiled, changed = append(veiled, a), changed || questions[i].sensitive || a.Text != answers[i].Text
	}
	return veiled, changed
}

// hear sets node.collected.
func (e *evaluation) hear(questions []question, answers []catalog.Answer) {
	d := new(starlark.Dict)
	for i, q := range questions {
		sandbox.Put(d, q.key, answerValue(q.Kind, answers[i]))
	}
	if given, ok := e.build.collected[e.module.Name].(*starlark.Dict); ok {
		d = d.Union(given)
	} else {
		e.unanswered = e.build.offline && len(questions) > 0
	}
	d.Freeze()
	e.collected = d
}

func answerValue(kind catalog.ProbeKind, a catalog.Answer) starlark.Value {
	switch {
	case kind == catalog.ProbeGlob:
		var paths []starlark.Value
		for _, p := range slices.Sorted(slices.Values(a.Paths)) {
			paths = append(paths, starlark.String(p))
		}
		return starlark.NewList(paths)
	case a.Absent:
		return starlark.None
	case kind == catalog.ProbeCommand:
		result := new(starlark.Dict)
		sandbox.Put(result, "status", starlark.MakeInt(a.Status))
		sandbox.Put(result, "stdout", starlark.String(a.Text))
		return result
	}
	return starlark.String(a.Text)
}
