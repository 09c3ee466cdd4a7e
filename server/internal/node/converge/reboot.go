package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/kind"
)

// bootPause is the time between two looks at a node that is rebooting.
const bootPause = time.Second

// bootStateScript prints systemd's state, and then the units that it is busy with.
const bootStateScript = `
[ -d /run/systemd/system ] || exec echo running
systemctl is-system-running
systemctl list-jobs --no-legend | while read -r _ unit _ state; do [ "$state" != running ] || echo "$unit"; done`

// reboot applies a stage that is one reboot. Unless it returns an error, the run can go on:
// in a new session if the node has rebooted, and else in the old one.
func (r *run) reboot(ctx context.Context, s *stage) error {
	step, res := s.steps[0], s.steps[0].members[0]
	refusal, err := r.guard.clearToReboot(context.WithoutCancel(ctx), res)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	if refusal != nil {
		res.fail(refusal)
		r.reporter.finished(res)
		return nil
	}
	res.touched = true
	if err := r.record.save(ctx, r.resources); err != nil {
		res.touched = false
		return err
	}

	r.reporter.enter(suilv1.Phase_PHASE_APPLYING)
	r.reporter.started(step.members)
	r.operationsSent += len(step.operations)
	res.output = r.reporter.transcript(step, r.resources)
	defer func(began time.Time) {
		res.took = durationpb.New(time.Since(began))
		r.reporter.finished(res)
	}(time.Now())

	r.approval.activity.loseSight()
	waiting, cancel := context.WithTimeout(ctx, step.reboot.Timeout)
	defer cancel()
	if refusal := r.shutDown(waiting, step); refusal != nil {
		res.fail(refusal)
		return nil
	}
	switch err := r.awaitBoot(waiting); {
	case err == nil:
		res.set(changed, "")
		r.boot.ended[res.id] = true
		return r.checkNeed(ctx, res)
	case ctx.Err() != nil:
		res.set(unknown, "the run ended while the node was rebooting")
		return context.Cause(ctx)
	default:
		res.fail(fmt.Errorf("the node did not come back within %v: %w", step.reboot.Timeout, err))
		return refused(fmt.Errorf("%s: %s", res.id, res.message))
	}
}

// clearToReboot settles all guarded changes, since no undo outlives the executor, and tests
// the way in. It returns why the node may not be rebooted, or an error that ends the run.
func (g *guard) clearToReboot(ctx context.Context, reboot *resource) (refusal, err error) {
	for _, res := range g.resources.with(undecided) {
		for _, source := range res.refreshers {
			if !kind.Reboots(res.desired) && isUndoable(source) && source.risk == urgent && res.reloads(source) {
				return fault.Errorf("the change to %s cannot be tested with a login until %s is refreshed", source.id, res.id).
					Hint("put the reboot after that"), nil
			}
		}
	}
	before := g.takenBack()
	if err := g.finish(ctx, nil); err != nil {
		return nil, err
	}
	if g.lockout != nil || g.takenBack() > before {
		return errors.New("the node was not rebooted, since a change before it had to be undone"), nil
	}
	if err := g.keep(ctx, len(g.held)); err != nil {
		return nil, err
	}

	g.reporter.enter(suilv1.Phase_PHASE_CONFIRMING)
	if g.login.Bootstrap { // The run will come back as the user that it began with.
		session, err := g.dial(ctx, true)
		if err != nil {
			return fault.Errorf("the node was not rebooted, since the bootstrap user can no longer log in: %w", err).
				Hint("apply again, without --bootstrap-user"), nil
		}
		_ = session.Conn.Close() // It has shown all that it was for.
	} else if err := g.logIn(ctx); err != nil {
		return fmt.Errorf("the node was not rebooted, since a new login failed: %w", err), nil
	}
	way, err := g.inspect(ctx)
	if err != nil || reboot.Unguarded {
		return nil, err
	}
	if obstacle := way.afterBoot(); obstacle != "" {
		return fault.Errorf("the node was not rebooted, since %s", obstacle).Hint("mend that, or give the reboot guard = False"), nil
	}
	return nil, nil
}

// afterBoot returns what would keep Suil out after a boot, whoever caused it, or "".
func (w *wayIn) afterBoot() string {
	switch {
	case !w.known:
	case len(w.faults) > 0:
		return w.faults[0]
	case w.sshd != "":
		return "sshd -t fails" // Its message may quote a secret.
	}
	return ""
}

// shutDown sends a reboot's operations, and ends the session unless it returns the node's refusal.
// A connection that breaks is no error, since the shutdown may be quicker than the answer.
func (r *run) shutDown(ctx context.Context, s *step) error {
	conn, answer := r.conn, &shutdown{output: s.members[0].output}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() }) // Apply would wait for the answer.
	_ = r.observer.client.Apply(ctx, s.operations, answer)
	answer.output.close()
	open := stop()
	if open && answer.refusal != nil {
		return answer.refusal
	}
	if open {
		_ = conn.Close() // The node ends it in any case.
	}
	r.conn = nil
	return nil
}

// shutdown listens to the operations of a reboot.
type shutdown struct {
	output  *transcript
	refusal error
}

func (*shutdown) Started(int)                    {}
func (*shutdown) Warned(string)                  {}
func (s *shutdown) Printed(_ int, output []byte) { s.output.write(output) }

// Ended takes only an exit status for a refusal. A command that was killed may have met the shutdown.
func (s *shutdown) Ended(_ int, result *executorv1.Result) {
	if strings.HasPrefix(result.GetError(), "exit status") {
		s.refusal = fmt.Errorf("the node refused to reboot: %s", result.GetError())
	}
}

// awaitBoot gives the run a session in the node's next boot, once that has finished.
// If ctx ends first, it returns what was last wrong.
func (r *run) awaitBoot(ctx context.Context) (last error) {
	before := r.boot.id
	for pause := bootPause; ; pause = bootPause {
		if transport.IsRefusal(last) { // A node that is booting refuses logins too.
			pause = refusalPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return cmp.Or(last, context.Cause(ctx))
		}
		err := r.lookForBoot(ctx, before)
		if err == nil {
			return nil
		}
		// An attempt that time cut short says less than the one before.
		if deadline, _ := ctx.Deadline(); last == nil || ctx.Err() == nil && time.Now().Before(deadline) {
			last = err
		}
	}
}

// lookForBoot returns nil if the node has finished a later boot than the one with that id.
func (r *run) lookForBoot(ctx context.Context, before string) error {
	if r.conn == nil {
		if err := r.reconnect(ctx, before); err != nil {
			return err
		}
	}
	text, err := r.observer.run(ctx, script(bootStateScript))
	if err != nil { // It may be rebooting again, as after a relabelling.
		r.hangUp()
		return err
	}
	state, busy, _ := strings.Cut(text, "\n")
	if slices.Contains([]string{"running", "degraded"}, state) {
		return r.enterBoot(ctx)
	}
	if units := strings.Fields(busy); len(units) > 0 {
		return fmt.Errorf("it has not finished booting: systemd is %q, and waits for %s", state, strings.Join(units, ", "))
	}
	return fmt.Errorf("it has not finished booting: systemd is %q", state)
}

// reconnect starts a new executor, and keeps it if it runs on the same machine in another boot.
func (r *run) reconnect(ctx context.Context, before string) (err error) {
	session, err := r.job.Dial(ctx, false)
	if err != nil {
		return err
	}
	r.conn, r.observer.client, r.observer.logged = session.Conn, execclient.New(session.Conn), session.Login.Logged
	r.reporter.delays.watch(r.observer, r.reporter, r.asker)
	defer func() {
		if err != nil {
			r.hangUp()
		}
	}()
	r.observer.forget()
	facts, err := r.observer.facts(ctx, nil)
	switch id, key := r.observer.bootID(), r.approval.hostKey; {
	case err != nil:
		return err
	case facts.GetMachineId() != r.approval.facts.GetMachineId(), session.HostKey != key && !slices.Contains(facts.GetSshHostKeys(), key):
		return errors.New("another machine answers at its address")
	case id == "":
		return errors.New("it has no valid boot id")
	case id == before:
		return errors.New("it has not gone down: its boot id is the same")
	default:
		r.boot.id = id
	}
	r.login, r.guard.login, r.guard.way = session.Login, session.Login, nil
	r.record.pay(r.resources)
	return nil
}

// enterBoot collects the facts of a boot that has finished, and checks again what a session must be checked for.
func (r *run) enterBoot(ctx context.Context) error {
	r.observer.forget()
	facts, err := r.observer.facts(ctx, nil)
	if err != nil {
		r.hangUp()
		return err
	}
	r.approval.facts = facts
	return r.observer.clearFor(r.catalog)
}

// checkNeed remembers a need that has outlasted a reboot, so that no later run tries another for it.
func (r *run) checkNeed(ctx context.Context, res *resource) error {
	probes := keyed(kind.NeedProbes())
	if err := r.observer.observe(ctx, probes); err != nil {
		return err
	}
	r.boot.futile = ""
	if need := kind.RebootNeed(r.observer.seen.of(probes)); need != "" {
		r.boot.futile = r.boot.mark(need, r.record.digest)
		r.reporter.warn(res.id.String() + ": " + futileNote(need))
	}
	return r.record.save(context.WithoutCancel(ctx), r.resources)
}

// checkStaysUp refuses to call a node converged while it goes down for a reboot that an earlier run began.
func (r *run) checkStaysUp(ctx context.Context) error {
	if !slices.ContainsFunc(r.record.saved.Owed, func(o Owed) bool { return o.BootID != "" && !o.Paid }) {
		return nil
	}
	text, err := r.observer.run(ctx, script(bootStateScript))
	if strings.HasPrefix(text, "stopping\n") {
		return refused(fault.Errorf("the node is shutting down, and a reboot is owed").Hint("run this again once it is back"))
	}
	return err
}

// hangUp ends the run's session, if it has one.
func (r *run) hangUp() {
	if r.conn != nil {
		_ = r.conn.Close() // The executor ends with its connection, however that ends.
		r.conn = nil
	}
}
