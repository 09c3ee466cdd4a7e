package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

const (
	// hostsAtOnce is on how many nodes one hook runs at a time.
	hostsAtOnce = 16
	// putBackTime is how long a job that has been stopped goes on returning its node to service.
	putBackTime = 2 * time.Minute
)

// hooks takes the node of one job out of service, and puts it back.
// The node is the subject, and those that the tasks run on are its hosts.
type hooks struct {
	job *nodeJob
	// declared are the hooks that the run's revision has for the node, outermost first.
	declared []*site.Hook
	// inherited is what was owed when the job began.
	inherited []*storev1.OwedHook
	// proof is what this run's success would show about the node.
	proof proof
	// fired says that the node was about to change.
	fired bool
	// paying says that the after tasks have been tried, and unpaid is why they failed.
	paying bool
	unpaid error

	mu sync.Mutex
	// owed is as in the machine's record.
	owed    []*storev1.OwedHook
	results []*suilv1.ResourceResult
	// done has the catalogues of the after tasks that have succeeded.
	done map[hostCatalog]bool
}

type hostCatalog struct{ host, digest string }

// loadHooks returns the hooks of a job, or nil if it has none. A scheduled audit has none, since nobody applies it.
func (j *nodeJob) loadHooks(ctx context.Context) (*hooks, error) {
	if j.target.isScheduled() && !j.target.applies() {
		return nil, nil
	}
	m, err := store.Get(ctx, j.run.store, func(r store.Reader) (*storev1.Machine, error) { return machine.Get(r, j.name) })
	declared := j.target.compiler.Site().HooksFor(j.target.node)
	if err != nil || len(declared) == 0 && !machine.Drained(m) {
		return nil, err
	}
	h := &hooks{job: j, declared: declared, inherited: m.GetOwedHooks(), owed: m.GetOwedHooks(), done: map[hostCatalog]bool{}}
	h.proof, err = store.Get(ctx, j.run.store, func(r store.Reader) (proof, error) { return proofOf(r, j.target.record, h.inherited) })
	return h, err
}

// begin waits until the job may borrow its hosts.
func (h *hooks) begin(ctx context.Context) error {
	var hosts []string
	for _, hook := range h.declared {
		hosts = append(hosts, hook.RunsOn(h.job.name)...)
	}
	for _, o := range h.owed {
		hosts = append(hosts, o.GetRunOn())
	}
	slices.Sort(hosts)
	if hosts = slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == h.job.name }); len(hosts) == 0 || !h.job.target.applies() {
		return nil
	}
	return h.job.declare(ctx, hosts)
}

// before is [converge.Job.BeforeChange]. Each hook's debt is durable before its task starts.
func (h *hooks) before(ctx context.Context, session *converge.Session) (bool, error) {
	var changedNode atomic.Bool
	if err := h.checkHosts(ctx); err != nil {
		return false, fmt.Errorf("the node was not changed, since %w", err)
	}
	h.fired = true
	for _, hook := range h.declared {
		if !h.job.target.applies() {
			h.foresee(hook.Before.Name, hook.RunsOn(h.job.name), "runs before the first change")
			continue
		}
		err := h.owe(ctx, hook)
		if err == nil && hook.Before.Name != "" {
			err = eachHost(h.job.run, hook.RunsOn(h.job.name), func(host string) error {
				call := h.call(h.job.target.source, hook.Before.Name, host)
				call.undo = hook.After.Name
				report, err := call.run(ctx, session)
				if call.usedSession && report.GetOperationsSent() > 0 {
					changedNode.Store(true)
				}
				if err != nil && report.GetOperationsSent() == 0 { // There is nothing to undo there, and the host may well be down.
					return errors.Join(err, h.forgive(ctx, h.debt(hook, host)))
				}
				return err
			})
		}
		if err != nil {
			return false, fmt.Errorf("the node was not changed, since %w", err)
		}
	}
	if h.job.target.applies() {
		if err := h.begun(ctx); err != nil {
			return false, fmt.Errorf("the node was not changed, since %w", err)
		}
	}
	return changedNode.Load(), nil
}

// begun notes the run's own work as unfinished.
func (h *hooks) begun(ctx context.Context) error {
	return h.setUnfinished(ctx, machine.UnfinishedIn(h.owed).With(workOf(h.job.target.record)))
}

// setUnfinished notes what may have broken the node, if it is drained.
func (h *hooks) setUnfinished(ctx context.Context, work machine.Unfinished) error {
	stale := func(o *storev1.OwedHook) bool {
		return !slices.Equal(machine.UnfinishedIn([]*storev1.OwedHook{o}), work)
	}
	if !slices.ContainsFunc(h.owed, stale) {
		return nil
	}
	return h.update(ctx, func(_ store.Tx, m *storev1.Machine) error {
		machine.SetUnfinished(m, work)
		return nil
	})
}

// end is called when the node's session is closed. It puts back a node that needs no more than
// that, and says in the report what has become of it.
func (h *hooks) end(ctx context.Context, report *suilv1.Report) {
	if !h.job.target.applies() {
		h.foreseeAfter(report)
		return
	}
	// A node that was out of service already may be broken, and only a success shows that it is not.
	refused := report.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_APPLY
	untouched := report.GetOperationsSent() == 0 && (refused || ctx.Err() != nil) && len(h.inherited) == 0
	if !h.paying && (report.GetFailure() == nil || untouched) {
		h.pay(ctx, nil)
	}
	if reason := report.GetFailure().GetReason(); reason == suilv1.FailureReason_FAILURE_REASON_CHECK || reason == suilv1.FailureReason_FAILURE_REASON_VERIFY {
		if err := h.begun(ctx); err != nil { // Even a run that changed nothing has now seen the node broken.
			report.Warnings = append(report.Warnings, err.Error())
		}
	}
	if h.unpaid != nil && report.GetFailure() == nil {
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
		report.Failure = route.Failure(suilv1.FailureReason_FAILURE_REASON_APPLY, fmt.Errorf("the node has converged, but %w", h.unpaid))
	}
	if len(h.owed) > 0 {
		report.Warnings = append(report.Warnings, "it stays drained until "+h.proof.awaited(machine.UnfinishedIn(h.owed)))
	}
}

// debt returns what a hook of the run's revision makes the node owe to one host.
func (h *hooks) debt(hook *site.Hook, host string) *storev1.OwedHook {
	t := h.job.target
	return &storev1.OwedHook{
		Task: hook.After.Name, RunOn: host, RunId: h.job.run.id,
		Revision: t.record.GetInfo().GetRevision(), LookedUp: t.record.GetLookedUp(), Builtins: t.record.GetBuiltins(),
	}
}

func (h *hooks) debts(hook *site.Hook) (debts []*storev1.OwedHook) {
	if hook.After.Name != "" {
		for _, host := range hook.RunsOn(h.job.name) {
			debts = append(debts, h.debt(hook, host))
		}
	}
	return debts
}

func (h *hooks) owe(ctx context.Context, hook *site.Hook) error {
	debts := h.debts(hook)
	if err := context.Cause(ctx); err != nil || len(debts) == 0 {
		return err
	}
	return h.update(ctx, func(tx store.Tx, m *storev1.Machine) error {
		node, err := tx.RunNode(h.job.run.id, h.job.name)
		if err != nil {
			return err
		}
		return machine.OweHooks(tx, m, node, debts)
	})
}

// forgive takes back a debt whose cause never came about, unless an earlier run left the same.
func (h *hooks) forgive(ctx context.Context, debt *storev1.OwedHook) error {
	if debt.GetTask() == "" || slices.ContainsFunc(h.inherited, func(o *storev1.OwedHook) bool { return machine.SameHook(o, debt) }) {
		return nil
	}
	return h.clear(ctx, debt)
}

func (h *hooks) clear(ctx context.Context, debt *storev1.OwedHook) error {
	return h.update(ctx, func(tx store.Tx, m *storev1.Machine) error {
		return machine.ClearHooks(tx, m, func(o *storev1.OwedHook) bool { return machine.SameHook(o, debt) })
	})
}

// update changes what is owed, even if the job has been stopped.
func (h *hooks) update(ctx context.Context, change func(store.Tx, *storev1.Machine) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var owed []*storev1.OwedHook
	err := h.job.journal.commit(context.WithoutCancel(ctx), func(tx store.Tx) error {
		return machine.Update(tx, h.job.name, func(m *storev1.Machine) error {
			err := change(tx, m)
			owed = m.GetOwedHooks()
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("what its hooks owe could not be stored: %w", err)
	}
	h.owed = owed
	return nil
}

// pay runs the owed tasks, innermost first. It stops at one that fails on any host, since
// those outside it would send traffic to a node that is not ready. Session may be nil.
func (h *hooks) pay(ctx context.Context, session *converge.Session) {
	h.paying = true
	ctx, cancel := outlasting(ctx, putBackTime)
	defer cancel()
	h.unpaid = h.setUnfinished(ctx, h.proof.leaves) // If only a hook fails now, any run may try that again.
	for h.proof.suffices() && len(h.owed) > 0 && h.unpaid == nil {
		last := h.owed[len(h.owed)-1]
		var together []*storev1.OwedHook
		for _, o := range slices.Backward(h.owed) {
			if o.GetTask() != last.GetTask() || o.GetRevision() != last.GetRevision() {
				break
			}
			together = append(together, o)
		}
		h.unpaid = eachHost(h.job.run, together, func(o *storev1.OwedHook) error {
			if err := h.payOne(ctx, session, o); err != nil {
				return err
			}
			return h.clear(ctx, o)
		})
	}
}

// payOne runs a task as the revision that drained the node has it. If that fails, and the run's
// own revision has the same hook, it runs that one's: otherwise no fix to the task could help.
func (h *hooks) payOne(ctx context.Context, session *converge.Session, o *storev1.OwedHook) error {
	own := h.job.target.source
	if o.GetRevision() == own.record.GetInfo().GetRevision() {
		return h.call(own, o.GetTask(), o.GetRunOn()).runOnce(ctx, session)
	}
	earlier, err := h.job.run.sourceOf(ctx, own, o)
	if err == nil {
		err = h.call(earlier, o.GetTask(), o.GetRunOn()).runOnce(ctx, session)
	}
	if err != nil && slices.ContainsFunc(h.declared, func(hook *site.Hook) bool {
		return hook.After.Name == o.GetTask() && slices.Contains(hook.RunsOn(h.job.name), o.GetRunOn())
	}) {
		return h.call(own, o.GetTask(), o.GetRunOn()).runOnce(ctx, session)
	}
	return err
}

// eachHost does something for all of a hook's hosts, whatever fails, and returns the first one's error.
func eachHost[T any](r *activeRun, hosts []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(hostsAtOnce)
	errs := make([]error, len(hosts))
	for i, host := range hosts {
		group.Go(func() error {
			errs[i] = problem.Contain(r.log, func() error { return do(host) })
			return nil
		})
	}
	return cmp.Or(group.Wait(), cmp.Or(errs...))
}

// outlasting returns a context that ends some time after ctx does.
func outlasting(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(by):
			cancel(context.Cause(ctx))
		case <-later.Done():
		}
	})
	return later, func() {
		stop()
		cancel(nil)
	}
}

// foreseeAfter shows in a plan the tasks that would return the node to service.
func (h *hooks) foreseeAfter(report *suilv1.Report) {
	owed := h.inherited
	if len(owed) > 0 {
		report.Warnings = append(report.Warnings, "it is drained until "+h.proof.awaited(machine.UnfinishedIn(owed)))
	}
	if !h.proof.suffices() {
		return
	}
	for _, hook := range h.declared {
		if h.fired {
			owed = append(owed, h.debts(hook)...)
		}
	}
	for _, o := range slices.Backward(owed) {
		h.foresee(o.GetTask(), []string{o.GetRunOn()}, "runs once the node has succeeded")
	}
}

func (h *hooks) foresee(task string, hosts []string, when string) {
	for _, host := range hosts {
		if task != "" {
			h.finished(&suilv1.ResourceResult{Id: machine.HookID(task, host), Module: task, Outcome: suilv1.Outcome_OUTCOME_WOULD_CHANGE, Message: when})
		}
	}
}

// finished announces a hook's result, and keeps it for the report in place of any earlier one.
func (h *hooks) finished(result *suilv1.ResourceResult) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.results = append(slices.DeleteFunc(h.results, func(r *suilv1.ResourceResult) bool { return r.GetId().GetName() == result.GetId().GetName() }), result)
	h.job.journal.emit(&suilv1.Event{Node: h.job.name, Kind: &suilv1.Event_ResourceFinished{ResourceFinished: &suilv1.ResourceFinished{Result: result}}})
}
