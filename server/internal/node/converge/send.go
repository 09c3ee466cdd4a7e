package converge

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
)

// send streams a stage's operations to the node, and decides its resources.
func (r *run) send(ctx context.Context, s *stage) error {
	r.enter(suilv1.Phase_PHASE_APPLYING)
	t := newTracker(r, s)
	err := r.link.Apply(ctx, t.operations, t)
	for _, p := range t.steps {
		if !p.ended {
			t.abandon(p, err != nil)
		}
	}
	if s.last != nil {
		r.observer.forget()
	}
	r.skipBlocked(s)
	if err != nil {
		return r.connectionLost(ctx, err)
	}
	return nil
}

// skipBlocked skips the resources of a stage that were not tried, or came
// after a failure in it.
func (r *run) skipBlocked(s *stage) {
	inStage, blocked := setOf(s.resources), make(blockers)
	for _, res := range r.resources[:r.next] {
		switch blocker := blocked.of(res); {
		case !inStage[res]:
		case blocker != nil && r.results.is(res.index, unchanged, undecided):
			r.results.skipAfter(res, blocker)
			r.announce(res)
		case r.results.is(res.index, undecided):
			r.results.skip(res, notTried)
			r.announce(res)
		}
		blocked.note(res, r.results)
	}
}

// skipRemaining skips the resources that no stage reached.
func (r *run) skipRemaining() {
	for _, res := range r.resources[r.next:] {
		r.results.skip(res, notTried)
	}
	r.next = len(r.resources)
}

// tracker follows the operations of a stage, as a execclient.Listener.
type tracker struct {
	*run
	operations []execclient.Operation
	steps      []*progress
	// stepOf has the step of each operation.
	stepOf []*progress
}

// progress is how far a step has got.
type progress struct {
	*step
	// first and last are the indexes of its operations in the stream.
	first, last int
	done        int
	ended       bool
	failure     *executorv1.Result
	notes       []string
	took        time.Duration
	transcript  *transcript
}

func (p *progress) succeeded() bool { return p.done == p.last-p.first+1 }

func newTracker(r *run, s *stage) *tracker {
	t := &tracker{run: r}
	for _, step := range s.steps {
		p := &progress{step: step, first: len(t.operations), transcript: r.newTranscript(step)}
		r.armed = r.armed || step.guarded
		var needs []uint32
		for _, i := range step.needs {
			needs = append(needs, uint32(t.steps[i].last))
		}
		for _, op := range step.wrapped() {
			op.Needs, op.Guarded = needs, step.guarded
			p.last = len(t.operations)
			needs = []uint32{uint32(p.last)}
			t.operations, t.stepOf = append(t.operations, op), append(t.stepOf, p)
			if !isCheck(op.Operation) && op.GetBeginSet() == nil && op.GetEndSet() == nil {
				r.operationsSent++
			}
		}
		t.steps = append(t.steps, p)
	}
	return t
}

// doomed reports whether a step needs one that is known not to have succeeded.
func (t *tracker) doomed(p *progress) bool {
	return slices.ContainsFunc(p.needs, func(i int) bool { return t.steps[i].ended && !t.steps[i].succeeded() })
}

func (t *tracker) Started(index int) {
	if p := t.stepOf[index]; index == p.first && !t.doomed(p) {
		for _, res := range p.members {
			t.emit(&suilv1.Event{Kind: &suilv1.Event_ResourceStarted{ResourceStarted: &suilv1.ResourceStarted{Id: res.ID}}})
		}
	}
}

func (t *tracker) Printed(index int, output []byte) { t.stepOf[index].transcript.write(output) }

func (t *tracker) Warned(warning string) { t.warnings = append(t.warnings, t.clean(warning)) }

func (t *tracker) Ended(index int, result *executorv1.Result) {
	p := t.stepOf[index]
	p.notes = append(p.notes, t.cleanAll(result.GetNotes())...)
	p.took += time.Duration(result.GetNanoseconds())
	switch result.GetStatus() {
	case executorv1.Status_STATUS_DONE:
		p.done++
	case executorv1.Status_STATUS_FAILED:
		p.failure = result
	}
	if index == p.last {
		t.conclude(p)
	}
}

// conclude decides a step's members, unless the step was not tried.
func (t *tracker) conclude(p *progress) {
	p.ended = true
	// A change to a path happens whole or not at all, and a set is restored.
	harmless := p.inSet() || (p.done == 0 && (p.failure == nil || p.operations[0].GetChangePath() != nil))
	touched := !isCheck(p.operations[0].Operation) && (p.succeeded() || !harmless)
	switch {
	case p.succeeded() && !touched:
		t.decide(p, unchanged, "", touched)
	case p.succeeded():
		t.decide(p, changed, "", touched)
	case p.failure != nil && t.splitTransaction(p):
	case p.failure != nil:
		t.decide(p, failed, t.clean(p.failure.GetError()), touched)
	case touched:
		t.decide(p, failed, "the run ended part of the way through", touched)
	default:
		for _, res := range p.members {
			res.touched = false
		}
	}
}

// abandon concludes a step that the stream ended before.
func (t *tracker) abandon(p *progress, broken bool) {
	if broken && !t.doomed(p) && !isCheck(p.operations[0].Operation) {
		t.decide(p, unknown, "the connection ended before the node answered", true)
	} else {
		t.conclude(p)
	}
}

func (t *tracker) decide(p *progress, outcome suilv1.Outcome, message string, touched bool) {
	output := p.transcript.close()
	for i, res := range p.members {
		t.results.set(res, outcome, message)
		result := t.results[res.index]
		result.Notes, result.Duration = append(result.Notes, p.notes...), durationpb.New(p.took)
		if i == 0 || outcome == failed {
			result.Output = output
		}
		if res.touched = touched; touched && p.guarded {
			t.unsettled = append(t.unsettled, res)
		}
	}
	t.announce(p.members...)
}

// splitTransaction has a failed transaction of several modules tried again
// module by module, since one module's failure must not stop the others. Only
// packages that matched can follow it in its stage.
func (t *tracker) splitTransaction(p *progress) bool {
	first := p.members[0]
	if p.transaction() == nil || !slices.ContainsFunc(p.members, func(res *resource) bool { return res.Module != first.Module }) {
		return false
	}
	p.transcript.close()
	for _, res := range t.resources[first.index:t.next] {
		res.apart = true
		t.results.reset(res)
	}
	t.next = first.index
	return true
}
