package converge

import (
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/httpcheck"
	"suil.dev/suil/server/internal/resource/kind"
)

// tracker streams a stage's operations, and turns their results into outcomes.
// The members of a step that was not tried stay undecided.
type tracker struct {
	reporter   *reporter
	operations []execclient.Operation
	// attempts has an entry for each step, and attemptOf one for each operation.
	attempts, attemptOf []*attempt
	// split is the batch that failed and will be tried again module by module, if any.
	split *step
	// ran holds the operations that were tried, in order.
	ran []deed
}

// attempt is how far a step has got.
type attempt struct {
	*step
	first, last int // the indexes of its operations in the stream
	done        int // how many of them succeeded
	ended       bool
	failure     *executorv1.Result
	notes       []string
	took        time.Duration
	output      *transcript
	// ownWords says that its failure quotes neither the node nor an attribute.
	ownWords bool
}

func newTracker(s *stage, all resources, reporter *reporter) *tracker {
	t := &tracker{reporter: reporter}
	for _, step := range s.steps {
		a := &attempt{step: step, first: len(t.operations), output: reporter.transcript(step, all)}
		var needs []uint32
		for _, need := range step.needs {
			needs = append(needs, uint32(t.attempts[need.position].last))
		}
		guarding := step.guarding
		for _, op := range step.wrapped() {
			op.Needs, op.Guarding = needs, guarding
			if guarding.GetFallback() != nil { // It need only be said once.
				guarding = &executorv1.Guarding{Change: guarding.GetChange(), Urgent: guarding.GetUrgent()}
			}
			a.last = len(t.operations)
			needs = []uint32{uint32(a.last)}
			t.operations, t.attemptOf = append(t.operations, op), append(t.attemptOf, a)
		}
		t.attempts = append(t.attempts, a)
	}
	return t
}

// send returns an error if the connection broke.
func (t *tracker) send(ctx context.Context, client *execclient.Client) error {
	for i, a := range t.attemptOf {
		if check := kind.HTTPCheck(a.members[0].desired); check != nil {
			t.operations[i].Try = func(ctx context.Context) error { return a.request(ctx, check, client) }
		}
	}
	err := client.Apply(ctx, t.operations, t)
	for _, a := range t.attempts {
		switch {
		case a.ended:
		case err == nil, a.isCheck(), t.doomed(a):
			t.conclude(a)
		default:
			t.decide(a, unknown, "the connection ended before the node answered", true)
		}
	}
	return err
}

func (t *tracker) Started(index int) {
	if a := t.attemptOf[index]; index == a.first && !t.doomed(a) {
		t.reporter.started(a.members)
	}
}

func (t *tracker) Printed(index int, output []byte) { t.attemptOf[index].output.write(output) }

func (t *tracker) Warned(warning string) { t.reporter.warn(warning) }

func (t *tracker) Ended(index int, result *executorv1.Result) {
	a := t.attemptOf[index]
	a.notes = append(a.notes, firstNotes(result.GetNotes())...)
	a.took += time.Duration(result.GetNanoseconds())
	if result.GetStatus() != executorv1.Status_STATUS_SKIPPED {
		t.ran = append(t.ran, deed{a.members[0].desired, t.operations[index].Operation, result})
	}
	switch result.GetStatus() {
	case executorv1.Status_STATUS_DONE:
		a.done++
	case executorv1.Status_STATUS_FAILED:
		a.failure = result
	}
	if index == a.last {
		t.conclude(a)
	}
}

// doomed reports whether a step needs one that is known not to have succeeded.
func (t *tracker) doomed(a *attempt) bool {
	return slices.ContainsFunc(a.needs, func(s *step) bool {
		need := t.attempts[s.position]
		return need.ended && !need.succeeded()
	})
}

func (t *tracker) conclude(a *attempt) {
	a.ended = true
	switch {
	case a.succeeded() && a.isCheck():
		t.decide(a, unchanged, "", false)
	case a.succeeded():
		t.decide(a, changed, "", true)
	case a.failure != nil && a.isBatch() && a.spansModules():
		a.output.close()
		t.split = a.step // One module's failure must not stop the others.
	case a.failure != nil:
		t.decide(a, failed, a.failure.GetError(), a.leftChanges())
	case a.leftChanges():
		t.decide(a, failed, "the run ended part of the way through", true)
	default: // It was not tried.
		for _, res := range a.members {
			res.touched = false
		}
	}
}

func (t *tracker) decide(a *attempt, outcome suilv1.Outcome, message string, touched bool) {
	a.output.close()
	for i, res := range a.members {
		res.set(outcome, message)
		res.ownWords = a.ownWords
		res.notes, res.took = slices.Concat(res.notes, a.notes), durationpb.New(a.took)
		res.touched, res.unsettled = touched, touched && a.risk >= guarded
		if i == 0 || outcome == failed {
			res.output = a.output
		}
	}
	t.reporter.finished(a.members...)
}

// retried returns the resources to plan again: a batch that was split, and
// what follows it in the stage and has not run.
func (t *tracker) retried(s *stage) resources {
	return s.resources.where(func(res *resource) bool {
		return t.split != nil && res.index >= t.split.members[0].index && res.took == nil
	})
}

// request makes an HTTP check, over connections that the node relays.
func (a *attempt) request(ctx context.Context, check *httpcheck.Check, node httpcheck.Node) error {
	body, err := check.Run(ctx, node)
	a.output.write(body)
	a.ownWords = httpcheck.QuotesNothing(err)
	return err
}

func (a *attempt) succeeded() bool { return a.done == a.last-a.first+1 }

func (a *attempt) spansModules() bool {
	return slices.ContainsFunc(a.members, func(res *resource) bool { return res.Module != a.members[0].Module })
}

// leftChanges reports whether a step that did not succeed may have changed the node.
func (a *attempt) leftChanges() bool {
	switch {
	case a.isCheck(), a.inSet(): // The node restores a set.
		return false
	case a.done > 0:
		return true
	}
	// The node says whether a path was changed. Any other operation may have failed halfway.
	return a.failure != nil && (a.failure.GetPathChanged() || a.operations[0].GetChangePath() == nil)
}
