package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/complaint"
	"suil.dev/suil/server/internal/resource/kind"
)

// trial is a validator or a check that a plan runs ahead of the changes before it.
type trial struct {
	kind.Trial
	// step has the resources that fail with it.
	step *step
	// refusal is what to say if it fails.
	refusal string
	// earlier holds the changes before its step, and own those of a set.
	earlier, own []foreseen
	// passed says that it succeeded, the last time that it ran.
	passed bool
}

// trialsOf returns the trials of a forecast, in order.
func (p *planner) trialsOf(all resources) (trials []*trial) {
	ahead := newPending()
	var set *trial // the set that the next change may join
	for _, res := range all {
		untried := res.is(unchanged) && kind.IsCheck(res.Desired) && res.took == nil
		if !untried && !res.is(wouldChange, knownAfterApply) {
			continue
		}
		diff, err := p.diff(res, kind.Input{}, ahead)
		if set != nil && !set.step.set.Equal(diff.Set) {
			set = nil
		}
		if err != nil || res.is(knownAfterApply) || ahead.redirects(res, p.seen) != nil {
			diff = kind.Diff{Set: diff.Set}
		}
		if kind.IsEdit(res.Desired) { // It may be written along with an earlier edit, whose validator then sees both.
			edited := append(kind.Paths(res.Desired), p.seen.of(res.probes)[0].GetPath().GetPath())
			trials = slices.DeleteFunc(trials, func(t *trial) bool { return t.Candidate != nil && slices.Contains(edited, t.Candidate.GetPath()) })
		}
		own, earlier := newStep(res, diff, 0, nil, harmless), slices.Clip(ahead.changes)
		for _, t := range diff.Trials() {
			refusal := "validate would refuse the new content"
			if untried {
				refusal = "it would not pass"
			}
			trials = append(trials, &trial{Trial: t, step: own, refusal: refusal, earlier: earlier})
		}
		if untried {
			continue
		}
		ahead.add(res, diff)
		if !own.inSet() {
			continue
		}
		if set == nil {
			set = &trial{Trial: diff.Set.Trial(), step: &step{set: diff.Set}, refusal: "validate_set would refuse the change", earlier: earlier}
			trials = append(trials, set)
		}
		set.step.members, set.own = append(set.step.members, res), append(set.own, ahead.changes[len(earlier)])
	}
	return trials
}

// split returns the earlier changes that the trial is to see, and the rest.
func (t *trial) split() (shown, hidden []foreseen) {
	for _, c := range t.earlier {
		if (t.Reads == nil || c.Touches(t.Reads)) && t.CanShow(c.Change) {
			shown = append(shown, c)
		} else {
			hidden = append(hidden, c)
		}
	}
	return shown, hidden
}

func (t *trial) probe(after ...[]foreseen) *executorv1.Probe {
	var changes []kind.Change
	for _, c := range slices.Concat(after...) {
		changes = append(changes, c.Change)
	}
	return t.Probe(changes)
}

// startsAlone reports whether the trial first runs with no earlier change in place. Most pass so,
// and showing each of many files all that comes before it would take far longer.
func (t *trial) startsAlone() bool { return t.Reads == nil || t.Candidate != nil }

// runTrials fails the resources whose validators or checks are sure to fail in an apply.
func (r *run) runTrials(ctx context.Context) error {
	trials := r.planner.trialsOf(r.resources)
	var first []*executorv1.Probe
	for _, t := range trials {
		if question := t.probe(t.own); question != nil && t.startsAlone() {
			first = append(first, question) // They share a round trip.
		}
	}
	if err := r.observer.observe(ctx, keyed(first)); err != nil {
		return err
	}
	for _, t := range trials {
		if err := r.runTrial(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// verdict runs a trial after some changes. It returns what that printed, and why it failed, if it did.
func (r *run) verdict(ctx context.Context, t *trial, after ...[]foreseen) (output string, refusal, err error) {
	question := t.probe(after...)
	if question == nil {
		return "", nil, nil
	}
	questions := []*executorv1.Probe{question}
	for _, path := range t.Reads {
		questions = append(questions, statProbe(path))
	}
	probes := keyed(questions)
	if err := r.observer.observe(ctx, probes); err != nil {
		return "", nil, err
	}
	answers := r.observer.seen.of(probes)
	lacking := slices.ContainsFunc(answers[1:], func(o *executorv1.Observation) bool {
		return o.GetPath().GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED
	})
	t.passed = t.Passed(question, answers[0])
	output, refusal = t.Verdict(question, answers[0], lacking)
	return output, refusal, nil
}

func (r *run) runTrial(ctx context.Context, t *trial) error {
	if t.step.members.some(failed) || t.step.isCheck() && r.resources.blocks(t.step.members[0]) {
		return nil
	}
	first := t.step.members[0]
	shown, hidden := t.split()
	// A program that is still to be installed is not worth a note.
	awaited := func(refusal error) bool {
		return errors.Is(refusal, kind.ErrMissing) && menderAmong(hidden, first, refusal) != nil
	}
	if t.startsAlone() {
		if _, refusal, err := r.verdict(ctx, t, t.own); refusal == nil || awaited(refusal) {
			return err
		}
	}
	output, refusal, err := r.verdict(ctx, t, shown, t.own)
	first.rehearsed = t.passed && !slices.ContainsFunc(hidden, func(c foreseen) bool { return c.Touches(t.Reads) })
	if refusal == nil || awaited(refusal) {
		return err
	}
	if t.own != nil && t.step.set.TolerateErrors {
		before, known, err := r.verdict(ctx, t, shown)
		if err != nil || known != nil && output != "" && complaint.Caused(before, output, pathsOf(t.own)) == "" {
			return err
		}
	}
	if menderAmong(hidden, first, refusal) != nil {
		if !kind.IsCheck(first.Desired) { // A check is expected to need what comes before it.
			first.notes = append(first.notes, "as the node is now, "+t.refusal+"; so it fails unless an earlier change fixes that")
		}
		return nil
	}

	if err := r.record.sensitive.learnNamed(ctx, r.observer, []*step{t.step}); err != nil {
		return err
	}
	printed := r.reporter.transcript(t.step, r.resources)
	printed.write([]byte(output))
	printed.close()
	for _, res := range t.step.members {
		res.fail(refused(fmt.Errorf("%s: %w", t.refusal, refusal)))
		res.output = printed
	}
	return nil
}

// blocks reports whether a failure would keep an apply from reaching a resource.
func (rs resources) blocks(later *resource) bool {
	for res, blocker := range rs.withBlockers() {
		if res == later {
			return blocker != nil
		}
	}
	return false
}

func pathsOf(changes []foreseen) (paths []string) {
	for _, c := range changes {
		for _, op := range c.Diff.Operations {
			paths = append(paths, op.GetChangePath().GetPath())
		}
	}
	return paths
}
