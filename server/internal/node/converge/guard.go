package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	// loginWindow is how long to try logging in after an urgent change. Otherwise a
	// login may take as long as that of the next run.
	loginWindow = 15 * time.Second
	// loginAttempts is low, because sshd and fail2ban block a client that tries often.
	loginAttempts = 4
)

// errUnheard says that the executor's timer ran out.
var errUnheard = errors.New("the node heard nothing from the server for 20 s")

// guard prevents lock-outs. The executor undoes guarded changes unless it is
// told to keep them, and the guard says so only after a new login has worked.
// Until then their resources are unsettled. Its methods return an error only if the run must end.
//
// risk.go says what is guarded, loginpaths.go what a login reads, wayin.go checks what a login cannot,
// wayin_next.go tries the next sshd, undo.go takes changes back, and remains.go lets go of old files early.
type guard struct {
	node      *observer
	dial      Dialer
	login     Login
	planner   *planner
	resources resources
	reporter  *reporter

	// way is the way in as it was last confirmed. It is nil until the first change that is not harmless.
	way *wayIn
	// paths are those that the login uses.
	paths loginPaths
	// held holds the changes that the executor can still undo, oldest first.
	held changes
	// void holds those that turned out to change nothing, until the executor is told.
	void     changes
	numbered uint32
	// timed says that the executor will undo everything unless it hears from the server soon.
	timed bool
	// doubted says that a waived change was made since the last login, and off that it closed the way in.
	doubted, off bool
	// lockout is the node's failure, if the way in was found closed.
	lockout *suilv1.Failure
}

// refuses returns an error for a change that has no undo, and plainly closes the way in.
func (g *guard) refuses(ctx context.Context, res *resource, diff kind.Diff) error {
	removed := diff.RemovedPackages()
	if len(removed) == 0 || res.Unguarded || g.login.Confirm == nil {
		return nil
	}
	question := keyed([]*executorv1.Probe{kind.CommandProbe(script(vitalScript, g.login.Users...))})
	if err := g.node.observe(ctx, question); err != nil {
		return err
	}
	vital := strings.Split(string(g.node.seen.of(question)[0].GetCommand().GetStdout()), "\n")
	if i := slices.IndexFunc(removed, func(name string) bool { return slices.Contains(vital, name) }); i >= 0 {
		return kind.ClosesWayIn(removed[i])
	}
	return nil
}

// admit settles how each step of a stage is guarded. It may first have to confirm
// the earlier changes. If any is undone then, the stage must be planned again.
func (g *guard) admit(ctx context.Context, s *stage) (stale bool, err error) {
	if err := g.makeRoom(ctx, s); err != nil || s.risk() == harmless {
		return false, err
	}
	if err := g.exemptHarmless(ctx, s); err != nil || s.risk() == harmless {
		return false, err
	}
	if g.way == nil {
		if g.way, err = g.inspect(ctx); err != nil {
			return false, err
		}
	}
	if s.risk() >= guarded {
		if err := g.resume(ctx); err != nil {
			return false, err
		}
	}
	if len(g.held) > 0 && !g.login.Bootstrap && (s.risk() == waived || g.held.hiddenBy(s)) {
		before := g.takenBack()
		if err := g.confirm(ctx, true, nil); err != nil || g.takenBack() > before {
			return true, err
		}
	}
	g.hold(s)
	return false, nil
}

// exemptHarmless takes the guard off the steps that cannot bear on the login. It learns
// the login's paths before the run's first change, and again before each that may be harmless.
func (g *guard) exemptHarmless(ctx context.Context, s *stage) error {
	plain := slices.DeleteFunc(slices.Clone(s.steps), func(step *step) bool { return step.risk == urgent || !step.isPlain(g.node.seen) })
	if len(plain) == 0 && g.paths.used != nil {
		return nil
	}
	question := keyed(g.login.pathsProbes())
	if err := g.node.observe(ctx, question); err != nil {
		return err
	}
	g.paths.learn(g.node.seen.of(question))
	for _, step := range plain {
		if !slices.ContainsFunc(step.operations, func(op execclient.Operation) bool { return g.paths.uses(op.GetChangePath().GetPath()) }) {
			step.setRisk(harmless)
		}
	}
	return nil
}

// hold numbers a stage's guarded steps, and remembers what they are about to change.
func (g *guard) hold(s *stage) {
	fallback := &executorv1.Fallback{Revive: g.way.revival(), Files: g.way.files()}
	for _, step := range s.steps {
		if g.off {
			step.risk = harmless
		}
		step.setRisk(step.risk)
		g.doubted = g.doubted || step.risk == waived
		if step.risk < guarded {
			continue
		}
		g.numbered++
		c := newChange(g.numbered, step, g.node.seen)
		g.held = append(g.held, c)
		if step.risk == urgent || !c.onlyRefreshes() || slices.ContainsFunc(c.members[0].refreshers, isUndoable) {
			step.guarding = &executorv1.Guarding{Change: c.number, Urgent: step.risk == urgent, Fallback: fallback}
			g.timed, fallback = g.timed || step.risk == urgent, nil
		}
		for _, res := range step.members {
			res.undoable = step.guarding != nil && step.hasUndo()
		}
	}
}

func isUndoable(res *resource) bool { return res.unsettled && res.undoable }

// sent lets go of the changes that left the node as it was.
func (g *guard) sent() {
	var void changes
	void, g.held = g.held.split(func(c *change) bool { return !c.members[0].unsettled })
	g.void = append(g.void, void...)
}

// resume finds out what the waived changes did to the way in, so that no other is blamed for it.
func (g *guard) resume(ctx context.Context) (err error) {
	if !g.doubted {
		return nil
	}
	g.doubted = false
	if g.way, err = g.inspect(ctx); err != nil {
		return g.connectionLost(ctx, err)
	}
	if g.login.Bootstrap {
		return nil
	}
	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	if err := g.logIn(ctx); err != nil {
		g.reporter.warn("a new login failed after a change that has guard = False, so nothing later was guarded: " + err.Error())
		g.off = true
		return g.keep(ctx, len(g.held))
	}
	return nil
}

// settle keeps or undoes the urgent changes, unless some have yet to take effect.
func (g *guard) settle(ctx context.Context) error {
	if g.timed {
		if err := g.answer(ctx); err != nil {
			return err
		}
	}
	due, _ := g.held.split((*change).isDue)
	if len(due) == 0 {
		return nil
	}
	members := setOf(due.members())
	refreshedBy := func(is func(res, source *resource) bool) resources {
		return g.resources.where(func(res *resource) bool {
			return slices.ContainsFunc(res.refreshers, func(source *resource) bool { return members[source] && is(res, source) })
		})
	}
	awaited := refreshedBy(func(res, source *resource) bool { return isUndoable(source) && res.reloads(source) })
	if missed := awaited.with(failed, skipped, reverted, unknown); len(missed) > 0 {
		// Left in place, the changes would take effect at some later reload, unguarded.
		return g.retreat(ctx, fmt.Errorf("%s did not refresh, so the login could not be tested", missed[0].id), false, (*change).isDue)
	}
	if g.login.Bootstrap || refreshedBy(func(_, _ *resource) bool { return true }).some(undecided) {
		return nil
	}
	return g.confirm(ctx, false, nil)
}

// answer stops the executor's timer. If it comes too late, a change had cut the connection.
func (g *guard) answer(ctx context.Context) error {
	g.timed = false
	if flush := g.way.forgetNeighbour(); flush != nil {
		if _, err := g.node.run(ctx, flush); err != nil {
			return g.connectionLost(ctx, err)
		}
	}
	resp, err := g.node.client.Settle(ctx, nil, nil)
	if err != nil {
		return g.connectionLost(ctx, err)
	}
	if !resp.GetExpired() {
		return nil
	}
	u := &undoing{why: errUnheard, closed: true, failures: resp.GetFailures()}
	u.changes, g.held = g.held, nil
	if err := g.review(ctx, u); err != nil {
		return err
	}
	return g.conclude(u)
}

// finish confirms all the changes that are left with one login, and calls meanwhile while that runs.
func (g *guard) finish(ctx context.Context, meanwhile func()) error {
	if err := g.settle(ctx); err != nil {
		return err
	}
	if len(g.held) > 0 {
		if err := g.resume(ctx); err != nil {
			return err
		}
	}
	if len(g.held) == 0 {
		return g.keep(ctx, 0)
	}
	return g.confirm(ctx, true, meanwhile)
}

// confirm tests the way in, and keeps or undoes changes. What would block only
// a later login is left for a later change to mend, unless the test is final.
func (g *guard) confirm(ctx context.Context, final bool, meanwhile func()) error {
	t, err := g.test(ctx, meanwhile)
	switch {
	case err != nil:
		return g.connectionLost(ctx, err)
	case t.now != nil:
		return g.retreat(ctx, t.now, true, (*change).isDue)
	case t.later != nil && final:
		return g.retreat(ctx, t.later, true, (*change).isUrgent)
	}
	return g.passed(ctx, t)
}

// passed keeps the changes that a working login has confirmed. One that has yet to
// take effect is still held, and so are those after it, since undos run last first.
func (g *guard) passed(ctx context.Context, t tested) error {
	waiting := make(map[*resource]bool)
	for _, res := range g.resources.with(undecided) {
		for _, source := range res.refreshers {
			waiting[source] = true
		}
	}
	kept := len(g.held)
	for i, c := range g.held {
		if c.tested = !slices.ContainsFunc(c.members, func(res *resource) bool { return waiting[res] }); !c.tested {
			kept = min(kept, i)
		}
	}
	if t.later == nil {
		g.way = t.way
		return g.keep(ctx, kept)
	}
	return nil
}

// keep makes the oldest n changes final.
func (g *guard) keep(ctx context.Context, n int) error {
	kept := slices.Concat(g.void, g.held[:n])
	if len(kept) == 0 {
		return nil
	}
	if _, err := g.node.client.Settle(ctx, kept.numbers(), nil); err != nil {
		return g.connectionLost(ctx, err)
	}
	for _, res := range g.held[:n].members() {
		res.unsettled = false
	}
	g.held, g.void = g.held[n:], nil
	return nil
}

// tested is how a test of the way in ended.
type tested struct {
	way *wayIn
	// now is why a login fails now, and later why one would after a restart of sshd or the node.
	now, later error
}

func (t tested) isOpen() bool { return t.now == nil && t.later == nil }

// test tries the way in. Its error says that the connection broke.
func (g *guard) test(ctx context.Context, meanwhile func()) (t tested, err error) {
	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	loggedIn := make(chan error, 1)
	go func() { loggedIn <- g.logIn(ctx) }()
	if t.way, err = g.inspect(ctx); err == nil && meanwhile != nil {
		meanwhile()
	}
	t.later = t.way.worseThan(g.way, g.held)
	if refusal := <-loggedIn; refusal != nil {
		// What the node says of itself explains more than a connection that was refused.
		t.now = fmt.Errorf("a new login failed: %w", refusal)
		if t.later != nil {
			t.now = fmt.Errorf("%w; %w", t.now, t.later)
		}
	}
	if err == nil && t.isOpen() && g.needsDeclaredLogin() {
		t.later = g.tryNextSSHD(ctx, t.way)
		if errors.Is(t.later, transport.ErrNoCarrier) {
			// The running sshd may have served only the one login.
			g.warnOnce(fault.Text(t.later))
			if t.later = nil; g.logIn(ctx) != nil {
				t.now = errors.New("sshd admitted one login, and no further one")
			}
		}
	}
	return t, err
}

func (g *guard) warnOnce(warning string) {
	if !slices.Contains(g.reporter.warnings, warning) {
		g.reporter.warn(warning)
	}
}

// needsDeclaredLogin reports whether only the declared login will do. While a
// node is being set up, it need not work until a change that bears on it is made.
func (g *guard) needsDeclaredLogin() bool {
	return !g.login.Bootstrap || slices.ContainsFunc(g.held, (*change).isUrgent)
}

// logIn tries more than once, since sshd may be restarting, but never repeats a
// login that was refused. It returns the last error, even if the time ran out afterwards.
func (g *guard) logIn(ctx context.Context) (err error) {
	if !g.needsDeclaredLogin() {
		if session, err := g.dial(ctx, true); err == nil {
			_ = session.Conn.Close() // It has shown all that it was for.
			return nil
		}
	}
	if slices.ContainsFunc(g.held, (*change).isDue) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, loginWindow)
		defer cancel()
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: 500 * time.Millisecond, Multiplier: 2, MaxInterval: loginWindow}
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		if err = g.login.Confirm(ctx); transport.IsRefusal(err) {
			return struct{}{}, backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(loginAttempts), backoff.WithMaxElapsedTime(loginWindow))
	return err
}
