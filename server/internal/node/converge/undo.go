package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/node/transport"
)

const (
	// recoveryWindow is how long a node that cut the connection has to come back.
	recoveryWindow = time.Minute
	recoveryPause  = 2 * time.Second
	// refusalPause is longer than sshd, by default, holds a refused login against its source.
	refusalPause = 6 * time.Second
	// maxListed is how many changes a node's failure names.
	maxListed = 5
)

// errLockedOut ends a run whose undo did not open the way in.
var errLockedOut = errors.New("the way in is closed")

// undoing is an attempt to take changes back, and what came of it.
type undoing struct {
	changes changes
	why     error
	// closed says that the reason is a closed way in, which fails the node by itself.
	closed bool

	failures []*executorv1.UndoFailure
	// rescued says that files were put back which a change without an undo had written.
	rescued bool
	// after is the test of the way in that followed.
	after tested
	// applied holds the changes that a working login did not find undone.
	applied map[*change]bool
}

func (u *undoing) stillClosed() error { return cmp.Or(u.after.now, u.after.later) }

// retreat undoes the suspects and then, unless that opens the way in, all the rest.
func (g *guard) retreat(ctx context.Context, why error, closed bool, suspects func(*change) bool) error {
	u := &undoing{why: why, closed: closed}
	for _, suspect := range []func(*change) bool{suspects, everyChange} {
		var group changes
		if group, g.held = g.held.split(suspect); len(group) == 0 {
			continue
		}
		u.changes = append(u.changes, group...)
		slices.SortFunc(u.changes, compareChanges)
		resp, err := g.node.client.Settle(ctx, nil, group.numbers())
		if err != nil {
			return g.reconnect(ctx, u, err)
		}
		u.failures = append(u.failures, resp.GetFailures()...)
		if err := g.review(ctx, u); err != nil {
			return err
		}
		if u.stillClosed() == nil {
			break
		}
	}
	if u.stillClosed() != nil {
		if err := g.rescue(ctx, u); err != nil {
			return err
		}
	}
	if u.after.now != nil {
		if err := g.repeat(ctx, u); err != nil {
			return err
		}
	}
	if err := g.conclude(u); err != nil {
		return err
	}
	return g.passed(ctx, u.after)
}

// rescue puts back the files of the way in that a command or a package changed. It comes
// after the undo, since that leaves the command's work half done.
func (g *guard) rescue(ctx context.Context, u *undoing) error {
	restored, err := g.node.client.Rescue(ctx, script(rereadScript+reviveScript, g.way.running...))
	if err != nil {
		return g.reconnect(ctx, u, err)
	}
	if len(restored) == 0 {
		return nil
	}
	u.rescued = true
	g.reporter.warn("to open the way in, the node put back " + strings.Join(firstNotes(restored), ", "))
	return g.review(ctx, u)
}

// repeat runs the commands again that read an undone change. It is the last resort, for
// a command that nothing showed to be a reload of the way in.
func (g *guard) repeat(ctx context.Context, u *undoing) error {
	readers, _ := u.changes.split(func(c *change) bool {
		return len(c.once) > 0 && slices.ContainsFunc(c.members[0].refreshers, isUndoable)
	})
	if len(readers) == 0 {
		return nil
	}
	g.reporter.warn("no login worked after the undo, so these ran again with the old files: " + readers.members().names())
	for _, c := range readers {
		for _, command := range c.once {
			if _, err := g.node.run(ctx, command); err != nil {
				return g.reconnect(ctx, u, err)
			}
		}
	}
	return g.review(ctx, u)
}

func compareChanges(a, b *change) int { return cmp.Compare(a.number, b.number) }

// review tests the way in after an undo, and looks for the old state.
func (g *guard) review(ctx context.Context, u *undoing) (err error) {
	if u.after, err = g.test(ctx, nil); err == nil {
		u.applied, err = u.changes.stillApplied(ctx, g.node, *g.planner)
	}
	if err != nil {
		return g.reconnect(ctx, u, err)
	}
	return nil
}

// connectionLost finds out what became of the unsettled changes, and returns cause.
func (g *guard) connectionLost(ctx context.Context, cause error) error {
	// A change with an undo may be what cut the connection. For any other, that is only likely if it is urgent.
	closed := slices.ContainsFunc(g.held, func(c *change) bool { return c.isUrgent() || c.members[0].undoable })
	return g.reconnect(ctx, &undoing{why: fmt.Errorf("the connection ended: %w", cause), closed: closed}, cause)
}

// reconnect ends an undoing whose connection broke, and returns cause. An executor undoes every
// change when its connection ends, but not if it was killed, so only a new login can tell.
func (g *guard) reconnect(ctx context.Context, u *undoing, cause error) error {
	u.changes = slices.SortedFunc(slices.Values(slices.Concat(u.changes, g.held)), compareChanges)
	g.held, g.void, g.timed = nil, nil, false
	u.after = tested{}
	if u.closed || slices.ContainsFunc(u.changes.members(), isUndoable) {
		u.after.now = g.awaitUndo(context.WithoutCancel(ctx), u)
	}
	_ = g.conclude(u) // The run ends in any case.
	return cause
}

// awaitUndo logs in until it finds the changes undone. It returns an error if no login worked.
func (g *guard) awaitUndo(ctx context.Context, u *undoing) (err error) {
	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	ctx, cancel := context.WithTimeout(ctx, recoveryWindow)
	defer cancel()
	time.Sleep(recoveryPause)
	logins := 0
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		if err = g.lookAgain(ctx, u); transport.IsRefusal(err) {
			return struct{}{}, &backoff.RetryAfterError{Duration: refusalPause}
		} else if err != nil {
			return struct{}{}, err
		}
		// A node that can be reached finishes undoing soon, or never will.
		if logins++; len(u.applied) == 0 || logins == loginAttempts {
			return struct{}{}, nil
		}
		return struct{}{}, errors.New("the changes are still in place")
	}, backoff.WithBackOff(backoff.NewConstantBackOff(recoveryPause)))
	if err != nil {
		return fmt.Errorf("a new login failed: %w", err)
	}
	return nil
}

func (g *guard) lookAgain(ctx context.Context, u *undoing) error {
	session, err := g.dial(ctx, true)
	if err != nil {
		return err
	}
	defer session.Conn.Close()
	u.applied, err = u.changes.stillApplied(ctx, newObserver(session.Conn), *g.planner)
	return err
}

// conclude gives the resources of an undoing their outcomes, and the node its failure.
func (g *guard) conclude(u *undoing) error {
	broken := make(map[uint32]bool)
	for i, failure := range u.failures {
		if broken[failure.GetChange()] = true; i < maxNotes {
			g.reporter.warn("the node could not undo all of a guarded change: " + failure.GetError())
		}
	}
	undone, left := u.changes.split(func(c *change) bool {
		return c.members[0].undoable && u.after.now == nil && !u.applied[c] && (!c.onlyRefreshes() || !broken[c.number])
	})
	doubtful := slices.ContainsFunc(left.members(), func(res *resource) bool { return res.undoable || res.is(unknown) })
	for _, res := range undone.members() {
		// Unless all is back, a service may still run with what was undone, and is owed a restart.
		if res.touched = doubtful; !res.is(failed) {
			res.revert(u.why)
		}
		g.reporter.finished(res)
	}
	for _, c := range left {
		for _, res := range c.members {
			if res.undoable && !res.is(failed) {
				res.set(unknown, "it was not seen undone; from a console: "+c.undoByHand())
				g.reporter.finished(res)
			}
		}
	}
	for _, res := range u.changes.members() {
		res.unsettled = false
	}
	g.node.forget()

	switch still := u.stillClosed(); {
	case still != nil:
		g.lockout = unknownState(fmt.Sprintf("the way in may be closed: %v; after the undo, %v", u.why, still), left, g.unguarded())
		return errLockedOut
	case doubtful && (u.closed || len(u.failures)+len(u.applied) > 0):
		g.lockout = unknownState(fmt.Sprintf("Suil can log in, but did not see the old state again after %v", u.why), left, nil)
	case u.closed && g.lockout == nil:
		g.lockout = wayReopened(u, undone, left)
	}
	return nil
}

// takenBack counts the resources whose changes were undone, or may have been.
func (g *guard) takenBack() int { return len(g.resources.with(reverted, unknown)) }

// unguarded returns the resources that were changed with nothing kept to undo them.
func (g *guard) unguarded() resources {
	return g.resources.where(func(res *resource) bool { return res.touched && res.risk < guarded })
}

func unknownState(message string, left changes, unguarded resources) *suilv1.Failure {
	failure := &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_UNKNOWN, Message: message}
	if suspects := append(left.members(), unguarded...); len(suspects) > 0 {
		failure.Message += "; these may still be changed: " + suspects.names()
		failure.Hint = consoleHint(left, unguarded)
	}
	return failure
}

// wayReopened leaves out the login's own hint, which is meant for a login that never worked.
func wayReopened(u *undoing, undone, left changes) *suilv1.Failure {
	failure := &suilv1.Failure{
		Reason:  suilv1.FailureReason_FAILURE_REASON_REVERTED,
		Message: "the node undid its guarded changes, because " + u.why.Error(),
		Hint:    "the site must leave Suil's own login and its sudo rights working",
	}
	if errors.As(u.why, new(*transport.CopyError)) {
		failure.Hint += "; on the node, `journalctl -u 'suil-trial-*'` has the log of the copy of sshd that failed"
	}
	if transport.IsTimeout(u.why) || errors.Is(u.why, errUnheard) {
		failure.Hint += "; if it does, the link may have been too slow or too busy, so apply to fewer nodes at once"
	}
	if len(undone) == 0 {
		failure.Reason, failure.Message = suilv1.FailureReason_FAILURE_REASON_APPLY, "Suil can log in again, but "+u.why.Error()
	}
	switch {
	case len(left) == 0:
	case u.rescued:
		failure.Message += "; the files of the way in were put back, and only the rest stays of: " + left.members().names()
	default:
		failure.Message += "; these have no undo, and stay: " + left.members().names()
	}
	return failure
}

func (rs resources) names() string {
	var names []string
	for _, res := range rs[:min(len(rs), maxListed)] {
		names = append(names, res.id.String())
	}
	return phrase.Some(names, len(rs))
}
