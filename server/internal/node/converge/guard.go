package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

const (
	// loginWindow is how long to try logging in. The node waits 20 s for a verdict.
	loginWindow = 15 * time.Second
	// loginAttempts is low, because sshd and fail2ban block a client that tries often.
	loginAttempts = 4
	// recoveryWindow is how long a node that cut the connection has to come back.
	recoveryWindow = time.Minute
	recoveryPause  = 2 * time.Second
)

// guard prevents lock-outs. The executor undoes guarded changes unless it is
// told to keep them, and the guard says so only after a new login has worked.
// Until then their resources are unsettled.
type guard struct {
	node      *observer
	login     Login
	resources resources
	reporter  *reporter
	// recheck reports, over a new connection, whether changes have been undone.
	recheck func(context.Context, resources) (undone bool, err error)

	// armed says that guarded operations were sent, and the executor awaits a verdict.
	armed bool
	// lockout is the first reason that the node could not be logged in to, if any.
	lockout error
}

func isUnsettled(res *resource) bool { return res.unsettled }

func (res *resource) refreshedByUnsettled() bool {
	return slices.ContainsFunc(res.refreshers, isUnsettled)
}

// settle keeps or undoes the unsettled changes, or waits if some have yet to
// take effect. It returns an error only if the connection broke.
func (g *guard) settle(ctx context.Context) error {
	if !g.armed {
		return nil
	}
	verdict, whyUndo := g.verdict(ctx)
	g.armed = verdict == executorv1.Verdict_VERDICT_WAIT
	resp, err := g.node.client.Settle(ctx, verdict)
	switch {
	case err != nil:
		return g.connectionLost(ctx, err)
	case whyUndo != nil:
		g.reverted(whyUndo, resp.GetErrors())
	case resp.GetUndone():
		g.reverted(g.lockedOut(errors.New("the node heard nothing from the server for 20 s")), resp.GetErrors())
	case verdict == executorv1.Verdict_VERDICT_KEEP:
		g.takeUnsettled()
	}
	return nil
}

// verdict returns what to tell the node and, if that is to undo, why.
func (g *guard) verdict(ctx context.Context) (executorv1.Verdict, error) {
	if !slices.ContainsFunc(g.resources, isUnsettled) {
		return executorv1.Verdict_VERDICT_KEEP, nil
	}
	refreshes := g.resources.where((*resource).refreshedByUnsettled)
	if missed := refreshes.with(failed, skipped, reverted, unknown); len(missed) > 0 {
		// Left in place, the changes would take effect at some later reload, unguarded.
		return executorv1.Verdict_VERDICT_UNDO, fmt.Errorf("%s did not refresh, so the login could not be tested", missed[0].id)
	}
	if refreshes.some(undecided) || g.login.Bootstrap && g.resources.some(undecided) {
		return executorv1.Verdict_VERDICT_WAIT, nil
	}
	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	if err := g.confirmLogin(ctx); err != nil {
		return executorv1.Verdict_VERDICT_UNDO, g.lockedOut(fmt.Errorf("a new login failed: %w", err))
	}
	return executorv1.Verdict_VERDICT_KEEP, nil
}

// confirmLogin tries more than once, since sshd may be restarting. It returns
// the last login's error, even if the time ran out afterwards.
func (g *guard) confirmLogin(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, loginWindow)
	defer cancel()
	pauses := &backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, MaxInterval: loginWindow}
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		err = g.login.Confirm(ctx)
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(loginAttempts))
	return err
}

// connectionLost finds out what became of the unsettled changes, and returns
// cause. An executor undoes them when its connection ends, but not if it was
// killed, so only a new observation can tell.
func (g *guard) connectionLost(ctx context.Context, cause error) error {
	g.armed = false
	if changes := g.resources.where(isUnsettled); len(changes) > 0 && g.awaitUndo(context.WithoutCancel(ctx), changes) {
		g.reverted(g.lockedOut(fmt.Errorf("the connection ended: %w", cause)), nil)
	}
	for _, res := range g.takeUnsettled() {
		res.set(unknown, "the connection ended before the login was tested; if the executor lives, it undoes the change")
		g.reporter.finished(res)
	}
	return cause
}

// awaitUndo reports whether the node came back in time, with the changes undone.
func (g *guard) awaitUndo(ctx context.Context, changes resources) bool {
	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	ctx, cancel := context.WithTimeout(ctx, recoveryWindow)
	defer cancel()
	time.Sleep(recoveryPause)
	logins := 0
	undone, _ := backoff.Retry(ctx, func() (bool, error) {
		undone, err := g.recheck(ctx, changes)
		if err != nil {
			return false, err
		}
		// A node that can be reached finishes undoing soon, or never will.
		if logins++; undone || logins == loginAttempts {
			return undone, nil
		}
		return false, errors.New("the changes are still in place")
	}, backoff.WithBackOff(backoff.NewConstantBackOff(recoveryPause)))
	return undone
}

func (g *guard) lockedOut(why error) error {
	g.lockout = cmp.Or(g.lockout, why)
	return why
}

// reverted records that the node undid the unsettled changes, except for its failures.
func (g *guard) reverted(why error, failures []string) {
	for _, failure := range firstNotes(failures) {
		g.reporter.warn("the node could not undo all of a guarded change: " + failure)
	}
	for _, res := range g.takeUnsettled() {
		res.touched = len(failures) > 0
		if !res.is(failed) {
			res.set(reverted, "undone: "+fault.Text(why))
		}
		g.reporter.finished(res)
	}
	g.node.forget()
}

// takeUnsettled returns the unsettled resources, which then count as settled.
func (g *guard) takeUnsettled() resources {
	taken := g.resources.where(isUnsettled)
	for _, res := range taken {
		res.unsettled = false
	}
	return taken
}
