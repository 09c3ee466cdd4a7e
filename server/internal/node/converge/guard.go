package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	// loginWindow is how long to try logging in. The node waits for 20 s.
	loginWindow = 15 * time.Second
	// loginAttempts are few, since sshd and fail2ban punish many.
	loginAttempts = 4
	// recoveryWindow is how long a node that cut the connection has to come back.
	recoveryWindow = time.Minute
	recoveryPause  = 2 * time.Second
)

// guards reports whether a change is guarded. A refresh is if its cause is,
// because a file locks nobody out until something reads it. So is a file that
// refreshes something guarded, since undoing a restart alone would mend nothing.
func (r *run) guards(res *resource, diff kind.Diff) bool {
	if r.Login.Confirm == nil || !diff.Changed() {
		return false
	}
	return res.Guard || (!res.Unguarded && (diff.Guard || r.feedsGuarded(res))) || r.awaitedByGuard(res)
}

// feedsGuarded reports whether a resource is a path that refreshes a guarded resource.
func (r *run) feedsGuarded(res *resource) bool {
	if len(kind.Paths(res.Desired)) == 0 {
		return false
	}
	return slices.ContainsFunc(res.OmittedRefreshes, func(omitted catalog.OmittedRefresh) bool { return omitted.Guard }) ||
		slices.ContainsFunc(r.resources[res.index:], func(later *resource) bool {
			return later.Guard && slices.Contains(later.refreshers(), res.index)
		})
}

// testable refuses a guarded change whose refresh a partial run leaves out. It
// would take effect in a later run, which has no undo for it.
func (r *run) testable(res *resource, diff kind.Diff) error {
	if len(res.OmittedRefreshes) == 0 || !r.guards(res, diff) {
		return nil
	}
	omitted := res.OmittedRefreshes[0]
	return fmt.Errorf("the login cannot be tested without the refresh of %s: add %s to --module", omitted.ID, omitted.Module)
}

// awaitedByGuard reports whether an unsettled change refreshes a resource.
func (r *run) awaitedByGuard(res *resource) bool {
	return slices.ContainsFunc(res.refreshers(), func(i int) bool { return slices.Contains(r.unsettled, r.resources[i]) })
}

// settleGuard keeps or undoes the guarded changes so far, or puts that off
// until they have all taken effect.
func (r *run) settleGuard(ctx context.Context) error {
	if !r.armed {
		return nil
	}
	verdict, why := r.verdict(ctx)
	r.armed = verdict == executorv1.Verdict_VERDICT_WAIT
	resp, err := r.link.Settle(ctx, verdict)
	if err != nil {
		return r.connectionLost(ctx, err)
	}
	if resp.GetUndone() && why == nil {
		why = r.lockedOut(errors.New("the node heard nothing from the server for 20 s"))
	}
	if why != nil {
		r.revert(why, resp)
	} else if verdict == executorv1.Verdict_VERDICT_KEEP {
		r.unsettled = nil
	}
	return nil
}

// verdict returns what to tell the node and, if that is to undo, why.
func (r *run) verdict(ctx context.Context) (executorv1.Verdict, error) {
	if len(r.unsettled) == 0 {
		return executorv1.Verdict_VERDICT_KEEP, nil
	}
	wait := r.Login.Bootstrap && r.next < len(r.resources)
	for _, res := range r.resources {
		switch {
		case !r.awaitedByGuard(res) || r.results.converged(res.index):
		case r.results.is(res.index, undecided):
			wait = true
		default:
			// Left in place, they would take effect at some later reload, unguarded.
			return executorv1.Verdict_VERDICT_UNDO, fmt.Errorf("%s did not refresh, so the login could not be tested", res.id)
		}
	}
	if wait {
		return executorv1.Verdict_VERDICT_WAIT, nil
	}
	r.enter(suilv1.Phase_PHASE_CONFIRMING)
	if err := r.confirmLogin(ctx); err != nil {
		return executorv1.Verdict_VERDICT_UNDO, r.lockedOut(fmt.Errorf("a new login failed: %w", err))
	}
	return executorv1.Verdict_VERDICT_KEEP, nil
}

// confirmLogin tries more than once, since sshd may be restarting.
func (r *run) confirmLogin(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loginWindow)
	defer cancel()
	err := r.Login.Confirm(ctx)
	for attempt := 1; err != nil && attempt < loginAttempts && pause(ctx, 250*time.Millisecond<<attempt); attempt++ {
		err = r.Login.Confirm(ctx)
	}
	return err
}

func (r *run) lockedOut(why error) error {
	r.lockout = firstError(r.lockout, why)
	return why
}

// revert records that the node undid the unsettled changes.
func (r *run) revert(why error, resp *executorv1.SettleResponse) {
	troubles := r.cleanAll(resp.GetErrors())
	for _, trouble := range troubles {
		r.warnings = append(r.warnings, "the node could not undo all of a guarded change: "+trouble)
	}
	for _, res := range r.unsettled {
		res.touched = len(troubles) > 0
		if !r.results.is(res.index, failed) {
			r.results.set(res, reverted, r.clean("undone: "+why.Error()))
		}
	}
	r.announce(r.unsettled...)
	r.unsettled = nil
	r.observer.forget()
}

// connectionLost finds out what became of the unsettled changes, and returns
// the error that ends the run. An executor undoes them when its connection
// ends, but not if it was killed, so only a new look can tell.
func (r *run) connectionLost(ctx context.Context, cause error) error {
	r.armed = false
	if len(r.unsettled) == 0 {
		return cause
	}
	if r.awaitUndo(context.WithoutCancel(ctx)) {
		r.revert(r.lockedOut(fmt.Errorf("the connection ended: %w", cause)), nil)
		return cause
	}
	for _, res := range r.unsettled {
		r.results.set(res, unknown, "the connection ended before the login was tested; if the executor lives, it undoes the change")
	}
	r.announce(r.unsettled...)
	r.unsettled = nil
	return cause
}

// awaitUndo waits for the node to be reachable, and to need the unsettled
// changes again.
func (r *run) awaitUndo(ctx context.Context) bool {
	r.enter(suilv1.Phase_PHASE_CONFIRMING)
	ctx, cancel := context.WithTimeout(ctx, recoveryWindow)
	defer cancel()
	// A node that can be reached has only to finish undoing, or never will.
	for looks := 0; looks < loginAttempts && pause(ctx, recoveryPause); {
		session, err := r.Dial(ctx, true)
		if err != nil {
			continue
		}
		r.observer = newObserver(execclient.New(session.Conn))
		err = r.observe(ctx, r.unsettled)
		session.Conn.Close()
		if looks++; err == nil && !slices.ContainsFunc(r.unsettled, r.stands) {
			return true
		}
	}
	return false
}

// stands reports whether a change is still in place. A refresh leaves no trace.
func (r *run) stands(res *resource) bool {
	return r.results[res.index].GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE && !r.differsUnrefreshed(res, nil)
}

// pause waits, and reports whether ctx outlasted that.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
