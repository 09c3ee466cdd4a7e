package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

var errRebootInHook = errors.New("a hook never reboots a node")

// hookCall is one task of a hook, on one host. It is converged like any task, but
// fires no hook, and reports as one resource of its subject.
type hookCall struct {
	hooks      *hooks
	source     *source
	task, host string
	// undo, if set, is the task that will undo this one. If that does not compile, this one does not run.
	undo string
	// usedSession says that it ran in its subject's session.
	usedSession bool
}

func (h *hooks) call(s *source, task, host string) *hookCall {
	return &hookCall{hooks: h, source: s, task: task, host: host}
}

// sourceOf returns a run's source with the revision of a debt in place of its own.
func (r *activeRun) sourceOf(ctx context.Context, own *source, o *storev1.OwedHook) (_ *source, err error) {
	s := *own
	if s.revision, err = r.library.OpenPinned(ctx, o.GetRevision(), revision.Pins{Facts: o.GetLookedUp(), Builtins: o.GetBuiltins()}); err == nil {
		s.compiler, err = s.revision.Compiler()
	}
	if err != nil {
		return nil, fmt.Errorf("the revision %.12s, which has the hook %s, cannot be read: %w", o.GetRevision(), o.GetTask(), err)
	}
	return &s, nil
}

// target returns the host, ready to compile a task for the subject.
func (c *hookCall) target(ctx context.Context, task string) (*target, error) {
	subject := c.hooks.job
	return subject.run.taskTarget(ctx, c.source, c.host, &compile.Task{Name: task, Subject: &compile.Subject{Node: subject.name, Facts: subject.seen.Facts}}, subject.journal)
}

// runOnce is run, unless the job has applied the very same catalogue, as it may have for another revision.
func (c *hookCall) runOnce(ctx context.Context, session *converge.Session) error {
	h := c.hooks
	if t, err := c.target(ctx, c.task); err == nil { // Any error here comes again below.
		facts, _ := h.job.run.knownFacts(ctx, c.host)
		if compiled, err := t.compile(ctx, facts, nil); err == nil && h.hasDone(hostCatalog{c.host, compiled.Redacted.GetDigest()}) {
			return nil
		}
	}
	report, err := c.run(ctx, session)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.done[hostCatalog{c.host, report.GetCatalogDigest()}] = true
	}
	return err
}

func (h *hooks) hasDone(c hostCatalog) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.done[c]
}

// run applies the task, and records its result. Session is the subject's, or nil if that is closed.
func (c *hookCall) run(ctx context.Context, session *converge.Session) (*suilv1.Report, error) {
	began := time.Now()
	report, err := c.apply(ctx, session)
	if err != nil {
		report = failedReport(c.host, route.Failure(suilv1.FailureReason_FAILURE_REASON_APPLY, err))
	}
	result := c.summarize(report)
	result.Duration = durationpb.New(time.Since(began))
	c.hooks.finished(result)
	if failure := report.GetFailure(); failure != nil {
		return report, fmt.Errorf("the hook %s failed: %s", result.GetId().GetName(), failure.GetMessage())
	}
	return report, nil
}

func (c *hookCall) apply(ctx context.Context, session *converge.Session) (_ *suilv1.Report, err error) {
	subject := c.hooks.job
	host := hookJob{nodeJob: &nodeJob{run: subject.run, name: c.host, journal: subject.journal}, purpose: subject.target.purpose()}
	if host.target, err = c.target(ctx, c.task); err != nil {
		return nil, err
	}
	node := subject.target.node
	if host.target.route = subject.target.route; c.host != subject.name {
		host.purpose.BootstrapUser = "" // That is for the run's targets.
		if node, host.target.route, err = c.route(ctx); err != nil {
			return nil, err
		}
		giveBack, err := subject.borrow(ctx, c.host, c.checkPause)
		if err != nil {
			return nil, err
		}
		defer giveBack()
	}
	// All local nodes are one machine, with one lock.
	if c.usedSession = session != nil && (c.host == subject.name || isLocal(node) && isLocal(subject.target.node)); c.usedSession {
		host.lent = session
	}
	job := converge.Job{
		Node: c.host, Dial: host.dial, Store: &host, Downloads: subject.run.downloads, Emit: c.relay, Removals: converge.Overlook, NoReboot: errRebootInHook,
		Compile: func(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (*catalog.Catalog, error) {
			if err := c.checkUndo(ctx, facts); err != nil {
				return nil, err
			}
			return host.compile(ctx, facts, probe)
		},
	}
	if job.Key, err = subject.run.storeKey(ctx); err != nil {
		return nil, err
	}
	c.emit(&suilv1.Event{Kind: &suilv1.Event_ResourceStarted{ResourceStarted: &suilv1.ResourceStarted{Id: c.id()}}})
	report := converge.Apply(ctx, job)
	if c.host == subject.name && host.memory != nil && subject.memory != nil { // The subject's success stores its memory once more.
		host.memory.Resources, subject.memory = subject.memory.Resources, host.memory
	}
	return report, nil
}

// route returns the way to the host by the latest revision that has it, since it
// may have moved since the revision of a hold or a debt.
func (c *hookCall) route(ctx context.Context) (*site.Node, route.Route, error) {
	subject := c.hooks.job
	record := subject.target.record
	rev, err := subject.run.library.Open(ctx, cmp.Or(record.GetScheduledUnder(), record.GetInfo().GetRevision()))
	if err != nil {
		return nil, nil, err
	}
	node, err := nodeOf(rev, c.host)
	if errors.Is(err, site.ErrNoMatch) {
		rev = c.source.revision
		node, err = nodeOf(rev, c.host)
	}
	if err != nil {
		return nil, nil, err
	}
	named := slices.ContainsFunc(c.source.compiler.Site().Hooks(), func(h *site.Hook) bool { return h.Names(c.host) })
	if isLocal(node) && !mayRunHere(record, c.host, named) {
		return nil, nil, errors.New("it has transport: local, but not this machine's name; to run a hook here, name it exactly in run_on")
	}
	way, err := subject.run.routes.Route(rev, node)
	return node, way, err
}

// checkPause refuses a host that is paused, unless the run overrides pauses.
func (c *hookCall) checkPause(tx store.Tx) error {
	m, err := machine.Get(tx, c.host)
	switch info, pauses := c.source.record.GetInfo(), machine.Pauses(m, time.Now()); {
	case err != nil || len(pauses) == 0:
		return err
	case info.GetOverridePause():
		return store.Audit(tx, info.GetTriggeredBy(), suilv1.AuditAction_AUDIT_ACTION_PAUSE_OVERRIDDEN, c.host)
	default:
		return fmt.Errorf("%s is %s", c.host, machine.DescribePauses(pauses))
	}
}

func (c *hookCall) checkUndo(ctx context.Context, facts *suilv1.Facts) error {
	if c.undo == "" {
		return nil
	}
	t, err := c.target(ctx, c.undo)
	if err == nil {
		_, err = t.compile(ctx, facts, nil)
	}
	if errors.Is(err, errNeedsNode) { // What it collects depends on what this task does.
		return nil
	}
	return err
}

func (c *hookCall) id() *suilv1.ResourceId { return machine.HookID(c.task, c.host) }

func (c *hookCall) emit(event *suilv1.Event) {
	event.Node = c.hooks.job.name
	c.hooks.job.journal.emit(event)
}

// relay passes on what the task prints, which converge has redacted.
func (c *hookCall) relay(event *suilv1.Event) {
	if printed := event.GetResourcePrinted(); printed != nil {
		printed.Id = c.id()
		c.emit(event)
	}
}

// summarize makes one result of the task's report. Of what is sealed, it keeps the part
// of the first resource that failed, or else of the last that has any.
func (c *hookCall) summarize(report *suilv1.Report) *suilv1.ResourceResult {
	result := &suilv1.ResourceResult{Id: c.id(), Module: c.task, Outcome: suilv1.Outcome_OUTCOME_UNCHANGED, Notes: report.GetWarnings()}
	var output strings.Builder
	for _, r := range report.GetResources() {
		output.WriteString(r.GetOutput())
		switch {
		case result.GetOutcome() == suilv1.Outcome_OUTCOME_FAILED:
			continue
		case r.GetOutcome() == suilv1.Outcome_OUTCOME_FAILED:
			result.Outcome, result.Position, result.Sealed = r.GetOutcome(), r.GetPosition(), nil
		case r.GetOutcome() == suilv1.Outcome_OUTCOME_CHANGED:
			result.Outcome = r.GetOutcome()
		}
		if r.GetSealed() != nil {
			result.Sealed = r.GetSealed()
		}
	}
	result.Output = strings.ToValidUTF8(converge.LastOutput(output.String()), "")
	if failure := report.GetFailure(); failure != nil {
		result.Outcome, result.Message = suilv1.Outcome_OUTCOME_FAILED, failure.GetMessage()
	}
	return result
}

// hookJob is the part of a node's job that a hook needs on its host: the machine's record, and compiling.
type hookJob struct {
	*nodeJob
	purpose transport.Purpose
	// lent is the subject's session, until the hook has dialed.
	lent *converge.Session
}

// SaveCatalog implements converge.Store. The host has no part in the run to keep it in, and the revision says what it was.
func (*hookJob) SaveCatalog(context.Context, *suilv1.Catalog) error { return nil }

func (j *hookJob) dial(ctx context.Context, readOnly bool) (session *converge.Session, err error) {
	j.purpose.ReadOnly = readOnly
	if lent := j.lent; lent != nil {
		j.lent, session = nil, &converge.Session{Conn: keptOpen{lent.Conn}, Login: lent.Login, HostKey: lent.HostKey}
	} else if session, err = j.target.route(ctx, j.purpose); err != nil {
		return nil, err
	}
	j.seen.HostKey = session.HostKey
	return session, nil
}

// keptOpen is a connection that somebody else closes.
type keptOpen struct{ converge.Conn }

func (keptOpen) Close() error { return nil }

// withResults returns a report with the hooks' results after the node's own.
func (h *hooks) withResults(report *suilv1.Report) *suilv1.Report {
	if h == nil || len(h.results) == 0 {
		return report
	}
	report = proto.CloneOf(report)
	report.Resources = append(report.Resources, h.results...)
	return report
}
