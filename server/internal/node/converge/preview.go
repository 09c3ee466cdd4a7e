package converge

import (
	"context"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// preview notes, on the first resource of each batch that would change, what else that batch
// would do. It asks the node nothing if there is no such batch.
func (r *run) preview(ctx context.Context) error {
	var firsts resources
	batches := make(map[*resource][]*executorv1.Operation)
	for _, res := range r.resources.with(wouldChange) {
		if !kind.Batches(res.desired) {
			continue
		}
		if diff, err := r.planner.diff(res, kind.Input{}, new(pending)); err == nil {
			if batches[res.series] == nil {
				firsts = append(firsts, res)
			}
			batches[res.series] = append(batches[res.series], diff.Operations...)
		}
	}

	var preview kind.Preview
	var asking resources
	var questions []*executorv1.Probe
	for _, res := range firsts {
		if question := preview.Probe(batches[res.series]); question != nil {
			asking, questions = append(asking, res), append(questions, question)
		}
	}
	answers, err := r.observer.client.Observe(ctx, questions)
	for i, answer := range answers {
		asking[i].notes = append(asking[i].notes, preview.Notes(answer)...)
	}
	return err
}
