package converge

import (
	"context"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// packagesTimeout bounds the wait for a node that the run may have left in any state.
const packagesTimeout = 15 * time.Second

// ask sends questions in one round trip. The question about the installed packages rides
// along when it is due, so that it needs no round trip of its own.
func (o *observer) ask(ctx context.Context, questions []*executorv1.Probe) ([]*executorv1.Observation, error) {
	due := o.packages.Due()
	if due == nil {
		return o.client.Observe(ctx, questions)
	}
	answers, err := o.client.Observe(ctx, append(questions, &executorv1.Probe{Kind: &executorv1.Probe_PackageList{PackageList: due}}))
	if err != nil {
		return nil, err
	}
	o.packages.Answer(answers[len(questions)].GetPackageList())
	return answers[:len(questions)], nil
}

// lookAtPackages asks for the packages of a node that was changed and not observed again,
// as after a failure or a stop. Without an answer they count as unknown.
func (r *run) lookAtPackages(ctx context.Context) {
	if r.conn == nil || r.guard.lockout != nil || !r.job.Packages.Outdated() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), packagesTimeout)
	defer cancel()
	_, _ = r.observer.ask(ctx, nil)
}
