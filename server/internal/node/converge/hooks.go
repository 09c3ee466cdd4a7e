package converge

import (
	"cmp"
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// callsForHooks reports whether the forecast has a change that [Job.BeforeChange] has yet to be told of.
func (r *run) callsForHooks() bool {
	return r.job.BeforeChange != nil && slices.ContainsFunc(r.resources, func(res *resource) bool {
		return res.is(wouldChange, knownAfterApply) && !kind.IsCheck(res.Desired)
	})
}

func (r *run) session() *Session {
	return &Session{Conn: r.conn, Login: r.login, HostKey: r.approval.hostKey}
}

// hookPlan shows a plan's hooks where an apply would run them.
func (r *run) hookPlan(ctx context.Context) (err error) {
	if r.callsForHooks() {
		_, err = r.job.BeforeChange(ctx, r.session())
	}
	return err
}

// hookApply runs the hooks that come before the first change. Draining
// can take minutes, so nothing that was observed before them is relied on.
func (r *run) hookApply(ctx context.Context) error {
	changedNode, err := r.job.BeforeChange(ctx, r.session())
	if r.job.BeforeChange = nil; err != nil {
		return refused(err)
	}
	r.observer.forget()
	if !changedNode {
		return nil
	}
	// What a hook has done here is the run's own doing, and the node's record may have changed with it.
	made := r.approval.made
	made.last, made.wide = cmp.Or(made.last, r.resources[0]), true
	r.approval.activity.loseSight()
	return r.take(ctx, r.catalog)
}

// hookEnd calls [Job.Converged], if an apply that has met no error has converged the node.
func (r *run) hookEnd(ctx context.Context) {
	if r.job.Converged != nil && ctx.Err() == nil && r.failure(ctx, nil) == nil {
		r.job.Converged(ctx, r.session())
	}
}
