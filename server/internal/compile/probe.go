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
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// probeRequest is a probe, with the key that the module's collect function gave it.
type probeRequest struct {
	key string
	catalog.Probe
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

func newProbe(name string, kind catalog.ProbeKind, sensitive starlark.Value) (*probeValue, error) {
	if _, ok := sensitive.(starlark.Bool); !ok && sensitive != starlark.None {
		return nil, fmt.Errorf("%s: sensitive must be True or False", name)
	}
	return &probeValue{"probe", catalog.Probe{Kind: kind, Sensitive: sensitive == starlark.True, Public: sensitive == starlark.False}}, nil
}

func textProbe(name, parameter string, kind catalog.ProbeKind) starlark.Value {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		var arg string
		var sensitive starlark.Value = starlark.None
		if err := starlark.UnpackArgs(name, args, kwargs, parameter, &arg, "sensitive?", &sensitive); err != nil {
			return nil, err
		}
		p, err := newProbe(name, kind, sensitive)
		if err != nil {
			return nil, err
		}
		p.Arg = arg
		if kind != catalog.ProbePackage && !path.IsAbs(p.Arg) {
			return nil, fmt.Errorf("%s: the %s must start with /", name, parameter)
		}
		return p, nil
	})
}

func commandProbe(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var argv starlark.Value
	var sensitive starlark.Value = starlark.None
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "argv", &argv, "sensitive?", &sensitive); err != nil {
		return nil, err
	}
	p, err := newProbe(b.Name(), catalog.ProbeCommand, sensitive)
	if err != nil {
		return nil, err
	}
	if script, ok := argv.(starlark.String); ok && script != "" {
		argv = starlark.Tuple{starlark.String("/bin/sh"), starlark.String("-c"), script}
	}
	if list, ok := argv.(starlark.Sequence); ok {
		for item := range starlark.Elements(list) {
			if word, ok := starlark.AsString(item); ok {
				p.Argv = append(p.Argv, word)
			}
		}
	}
	if len(p.Argv) != starlark.Len(argv) || len(p.Argv) == 0 {
		return nil, fmt.Errorf("%s: argv must be a list of strings that starts with a program, or a string for sh", b.Name())
	}
	return p, nil
}

// collect runs the module's collect function.
func (e *evaluation) collect(ctx context.Context) (requests []probeRequest, err error) {
	if e.config == nil {
		return nil, nil
	}
	result, err := e.call(ctx, "collect")
	if err != nil {
		return nil, err
	}
	notProbes := &failure{cause: problem.Errorf(e.start("collect"), "collect must return a dict of probes, by name"), certain: true}
	probes, ok := result.(*starlark.Dict)
	if !ok {
		return nil, notProbes
	}
	for key, value := range probes.Entries() {
		name, named := starlark.AsString(key)
		p, isProbe := value.(*probeValue)
		if !named || !isProbe {
			return nil, notProbes
		}
		requests = append(requests, probeRequest{key: name, Probe: p.Probe})
	}
	return requests, nil
}

// requests returns the probes that a module's collect function asks for.
func (b *build) requests(ctx context.Context, m *module.Module) []probeRequest {
	if collects, err := b.language.collects(ctx, m); !collects {
		b.report(err)
		return nil
	}
	first := b.evaluation(m, b.vault.readable(b.offline))
	requests, err := first.collect(ctx)
	for i, q := range requests {
		requests[i].Module, requests[i].Name = m.Name, q.key
	}
	if first.secrets == nil {
		b.keepPrinted(first, first, nil)
	} else {
		second := b.evaluation(m, b.vault.hidden)
		counterparts, other := second.collect(ctx)
		b.keepPrinted(first, second, other)
		err = first.redact(err, other)
		for i, q := range requests {
			differs := i >= len(counterparts) || q.Arg != counterparts[i].Arg || !slices.Equal(q.Argv, counterparts[i].Argv)
			requests[i].Sensitive = q.Sensitive || differs
			if i >= len(counterparts) || q.key != counterparts[i].key {
				requests[i].Name = ""
			}
			if differs && q.Kind == catalog.ProbeCommand && err == nil && i < len(counterparts) {
				if exposed := kind.Argv(q.Argv).Exposes("argv"); exposed != nil {
					err = &failure{cause: problem.Errorf(first.start("collect"), "probe.command: %w", withHint(exposed)), certain: true}
				}
			}
		}
	}
	b.fail(first, err)
	return requests
}

// takeAnswers returns the answers to the next module's probes. Offline, every answer is "absent".
func (b *build) takeAnswers(requests []probeRequest) ([]catalog.Answer, error) {
	if b.offline {
		return slices.Repeat([]catalog.Answer{{Absent: true}}, len(requests)), nil
	}
	if len(b.answers) < len(requests) {
		return nil, errAnswers
	}
	answers := b.answers[:len(requests)]
	b.answers = b.answers[len(requests):]
	return answers, nil
}

// redactAnswers returns the answers for the evaluation without secrets, and whether any
// differs. It scrubs secrets, and digests a sensitive answer.
func (b *build) redactAnswers(requests []probeRequest, answers []catalog.Answer) (redacted []catalog.Answer, changed bool) {
	if len(answers) == 0 {
		return nil, false
	}
	scrubber := b.scrubber()
	for i, a := range answers {
		sensitive := requests[i].Sensitive || a.Sensitive && a.Text != ""
		if a.Text = scrubber.Scrub(a.Text); sensitive {
			a.Text, a.Paths = secret.Digester{}.Digest(a.Text), nil
		}
		if a.Stderr = scrubber.Scrub(a.Stderr); sensitive || a.Stderr != "" && (a.Sensitive || a.SensitiveStderr) {
			a.Stderr = secret.Digester{}.Digest(a.Stderr)
		}
		redacted, changed = append(redacted, a), changed || sensitive || a.Text != answers[i].Text || a.Stderr != answers[i].Stderr
	}
	return redacted, changed
}

// setCollected sets node.collected.
func (e *evaluation) setCollected(requests []probeRequest, answers []catalog.Answer) {
	d := new(starlark.Dict)
	for i, q := range requests {
		sandbox.Put(d, q.key, answerValue(q.Kind, answers[i]))
	}
	if given, ok := e.build.collected[e.module.Name].(*starlark.Dict); ok {
		d = d.Union(given)
	} else {
		e.unanswered = e.build.offline && len(requests) > 0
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
		sandbox.Put(result, "stderr", starlark.String(a.Stderr))
		return result
	}
	return starlark.String(a.Text)
}
