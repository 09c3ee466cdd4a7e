package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/yamltree"
)

// candidate is an item of data, with the resource that its module would declare for it.
type candidate struct {
	kind.Declared
	section section
	value   *yamltree.Value
}

// propose offers an item to keepSettled, unless it could not stand in a data file.
func (r *reader) propose(id kind.ID, resource kind.Resource, in section, value *yamltree.Value) {
	lines, secret := isLine(id.Name), false
	value.Walk(func(v *yamltree.Value) {
		lines, secret = lines && isLine(v.Text), secret || holdsSecret(v.Text)
	})
	switch err := resource.Validate(); {
	case secret:
		r.state.leaveOut(id, whySecret)
	case !lines:
		r.state.leaveOut(id, whyUnprintable)
	case err != nil:
		r.state.leaveOut(id, err.Error())
	default:
		declared := kind.Declared{ID: id, Resource: resource}
		r.candidates, r.declared = append(r.candidates, candidate{declared, in, value}), append(r.declared, declared)
	}
}

// keepSettled compares each candidate with the node as a plan would, and keeps those that match.
func (r *reader) keepSettled(ctx context.Context) {
	var probes []*executorv1.Probe
	for _, c := range r.candidates {
		probes = append(probes, c.Resource.Probes()...)
	}
	answers, scope := r.ask(ctx, probes...), kind.NewScope(r.declared)
	if r.err != nil {
		return
	}
	for _, c := range r.candidates {
		n := len(c.Resource.Probes())
		if err := c.check(answers[:n], scope); err != nil {
			r.state.leaveOut(c.ID, err.Error())
		} else {
			r.state.add(c.section, c.ID.Name, c.value)
		}
		answers = answers[n:]
	}
}

func (c candidate) check(observed []*executorv1.Observation, scope *kind.Scope) error {
	if i := slices.IndexFunc(observed, func(o *executorv1.Observation) bool { return o.GetError() != "" }); i >= 0 {
		return errors.New(observed[i].GetError())
	}
	diff, err := c.Resource.Diff(kind.Input{Observed: observed, Scope: scope})
	switch {
	case err != nil:
		return fmt.Errorf("a plan would fail it: %w", err)
	case diff.Changed() && c.section != sysctlSettings: // A setting always gains a file of Suil's own.
		return fmt.Errorf("an apply would change its %q", diff.Changes[0].Attribute)
	}
	return nil
}
