package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// runNode is the job of one node: it does the run's work there, and records the end.
func (r *activeRun) runNode(ctx context.Context, job store.Job) {
	name := job.Node
	j := &nodeJob{run: r, name: name, warm: r.takeWarmStart(name)}
	j.journal = &journal{store: r.store, run: r.id, open: func(tx store.RunReader) (bool, error) {
		node, err := tx.RunNode(r.id, name)
		return node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_RUNNING, err
	}}
	work, release := untilLost(r.work, job)
	defer release()

	var ended result
	err := problem.Contain(r.log, func() error {
		report, err := j.do(work)
		if err == nil {
			ended, err = newResult(j.hooks.withResults(report), j.saved)
			ended.report = report // The ledger counts only the node's own resources.
		}
		return err
	})
	if err != nil {
		// A failure's text is valid, so this report can be encoded.
		ended, _ = newResult(failedReport(name, route.Failure(suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, err)), j.saved)
		j.converged = false
	}
	report := ended.report
	j.warm.close() // If the job never dialed. The node's lock must be released before its claim.

	if failure := report.GetFailure(); failure != nil {
		r.log.InfoContext(ctx, "node failed", "run", r.id, "node", name, "reason", failure.GetReason(), "error", failure.GetMessage())
	}
	j.prepare(ctx, ended.stored)
	r.retry(ctx, func() error {
		return j.journal.close(ctx, func(tx store.Tx) error {
			node, err := tx.RunNode(r.id, name)
			if err != nil {
				return err
			}
			if j.converged {
				err = j.recordSuccess(tx, node, report)
			}
			if err == nil && j.hooks != nil {
				err = returnAll(tx, node)
			}
			if err != nil {
				return err
			}
			return endNodeJob(tx, node, ended)
		})
	})
}

// untilLost returns a context that also ends if the job is lost.
func untilLost(ctx context.Context, job store.Job) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-job.Lost:
			cancel(errors.New("the server lost touch with the database"))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// nodeJob is one node's running job. It implements converge.Store.
type nodeJob struct {
	run     *activeRun
	name    string
	journal *journal
	warm    warmStart
	target  *target
	hooks   *hooks // nil if it has none
	dialed  bool
	seen    machine.Seen
	// memory is the last that converge saved, and suspended says that this job suspended the hold.
	memory    *converge.Memory
	suspended bool
	// compiled is the catalogue last compiled, and facts what it was compiled from. Those in seen go with saved.
	compiled *catalog.Catalog
	facts    *suilv1.Facts
	// saved is the catalogue last saved.
	saved *suilv1.Catalog
	// converged says that an apply has succeeded on the node itself, whatever its hooks did then.
	converged bool
}

// do does the work that the run's sort calls for.
func (j *nodeJob) do(ctx context.Context) (*suilv1.Report, error) {
	source, err := j.run.preparedSource(context.WithoutCancel(ctx))
	switch {
	case err != nil:
		return nil, err
	case isAdHoc(source.record):
		return j.doAdHoc(ctx, source)
	}
	return j.converge(ctx, source)
}

func (j *nodeJob) converge(ctx context.Context, source *source) (*suilv1.Report, error) {
	// Reading the store is quick, and the steps after it report a stop more clearly.
	job, failure, err := j.describe(context.WithoutCancel(ctx), source)
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return failedReport(j.name, failure), nil
	}
	do := converge.Plan
	if j.target.applies() {
		do = converge.Apply
	}
	if j.hooks != nil {
		if err := j.hooks.begin(ctx); err != nil {
			return nil, err
		}
		job.BeforeChange, job.Converged = j.hooks.before, j.hooks.pay
	}
	job.Expect = j.guess(ctx)
	defer job.Expect() // The node may never have answered.
	report := do(ctx, job)
	j.recordPackages(job.Packages)
	if j.converged = report.GetFailure() == nil && j.target.applies(); j.hooks != nil {
		j.hooks.end(ctx, report)
	}
	if j.compiled != nil && !j.compiled.Once {
		// The result must not be lost for this. Without it, the ledger goes by the catalogue's digest.
		report.IntentDigest, _ = j.target.compiler.Intent(j.compiled)
	}
	return report, nil
}

// dial implements converge.Dialer. The first call hands over the session that
// compiling left open, if there is one, since pushing the executor is slow.
func (j *nodeJob) dial(ctx context.Context, readOnly bool) (session *converge.Session, err error) {
	purpose := j.target.purpose()
	purpose.ReadOnly = readOnly
	if j.dialed {
		return j.target.route(ctx, purpose)
	}
	j.dialed = true
	if session, j.warm.session = j.warm.session, nil; session == nil {
		j.journal.emit(nodeProgressed(j.name, suilv1.Phase_PHASE_CONNECTING))
		if session, err = j.target.route(ctx, purpose); err != nil {
			return nil, err
		}
	}
	j.seen.HostKey = session.HostKey
	return session, nil
}

// describe returns the job for package converge, or a failure that makes it pointless.
func (j *nodeJob) describe(ctx context.Context, source *source) (job converge.Job, failure *suilv1.Failure, err error) {
	job = converge.Job{Node: j.name, Dial: j.dial, Compile: j.compile, Store: j, Downloads: j.run.downloads, Emit: j.journal.emit}
	job.Removals, job.Resumes = removalsOf(source.record), source.record.GetInfo().GetResumedFrom() != ""
	if job.Key, err = j.run.storeKey(ctx); err != nil {
		return job, nil, err
	}
	err = j.run.store.View(ctx, func(r store.Reader) error {
		node, err := r.RunNode(j.run.id, j.name)
		if err != nil {
			return err
		}
		failure = node.GetFailure()
		if job.Approved, err = approvedReport(r, source.record, j.name); job.Approved != nil && err == nil {
			job.Resumed, err = resumedBinding(r, source.record.GetInfo(), j.name)
		}
		return err
	})
	if err != nil || failure != nil {
		return job, failure, err
	}
	if j.target, err = j.run.target(ctx, source, j.name, j.journal); err != nil {
		return job, nil, err
	}
	job.ImageSecrets = j.target.node.Deployment.ImageSecrets
	if job.Packages, err = j.watchPackages(ctx); err != nil {
		return job, nil, err
	}
	if job.NoReboot, err = j.rebootBar(ctx); err != nil {
		return job, nil, err
	}
	if j.hooks, err = j.loadHooks(ctx); err != nil {
		return job, nil, err
	}
	return job, nil, nil
}

// guess starts to compile the node from its last known facts, so that this overlaps with
// the login. The function that it returns waits for the catalogue, which may be nil.
func (j *nodeJob) guess(ctx context.Context) func() *catalog.Catalog {
	var compiling sync.WaitGroup
	if j.warm.catalog == nil {
		compiling.Go(func() {
			// It is only a guess. An error will come again, from the fresh facts.
			_ = problem.Contain(j.run.log, func() error {
				facts, err := j.run.knownFacts(ctx, j.name)
				if err == nil {
					j.warm.catalog, err = j.target.compile(ctx, facts, nil)
				}
				return err
			})
		})
	}
	return func() *catalog.Catalog {
		compiling.Wait()
		return j.warm.catalog
	}
}

// removalsOf returns how much a run takes away. The schedule only restores, and a task
// is not the desired state, so they take nothing.
func removalsOf(record *storev1.Run) converge.Removals {
	switch {
	case record.GetScheduledUnder() != "", !convergesNodes(record):
		return converge.Overlook
	case record.GetInfo().GetRollout().GetPrune():
		return converge.Prune
	}
	return converge.Revoke
}

// approvedReport returns a node's report in the plan that binds a run, if one does.
func approvedReport(r history.Reader, record *storev1.Run, name string) (*suilv1.Report, error) {
	plan := record.GetInfo().GetPlanId()
	if plan == "" {
		return nil, nil
	}
	node, err := r.RunNode(plan, name)
	if err != nil {
		return nil, err
	}
	report, err := history.Report(r, node)
	if report == nil && err == nil {
		err = fmt.Errorf("plan %s has no report for the node", plan)
	}
	if err != nil {
		return nil, err
	}
	report.Resources = slices.DeleteFunc(report.GetResources(), func(r *suilv1.ResourceResult) bool { return r.GetId().GetKind() == machine.HookKind })
	return report, nil
}

// resumedBinding returns how a node was left by the latest of the runs that a bound run
// resumes, as far back as they had the same plan. It is nil if none of them recorded that.
func resumedBinding(r history.Reader, run *suilv1.Run, name string) (*suilv1.Binding, error) {
	if run.GetResumedFrom() == "" {
		return nil, nil
	}
	resumed, err := store.Optional(r.Run(run.GetResumedFrom()))
	if resumed.GetInfo().GetPlanId() != run.GetPlanId() {
		return nil, err
	}
	node, err := r.RunNode(run.GetResumedFrom(), name)
	if err != nil {
		return nil, err
	}
	if node.GetReport() != "" {
		if report, err := history.Report(r, node); report.GetBinding() != nil || err != nil {
			return report.GetBinding(), err
		}
	}
	return resumedBinding(r, resumed.GetInfo(), name)
}

func (j *nodeJob) compile(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (c *catalog.Catalog, err error) {
	j.facts, j.seen.Facts = facts, cmp.Or(j.seen.Facts, facts)
	j.journal.later(func(tx store.Tx) error { return tx.PutFacts(j.name, facts) })
	if j.compiled == nil {
		if err := j.target.recognize(ctx, j.seen); err != nil {
			return nil, err
		}
	}
	if c = j.warm.catalog; c == nil || j.compiled != nil || !c.HoldsFor(facts) {
		if c, err = j.target.compile(ctx, facts, probe); err != nil {
			return nil, err
		}
	}
	j.compiled = c
	return c, nil
}

// SaveCatalog implements converge.Store. A plan changes nothing, so it need not wait.
func (j *nodeJob) SaveCatalog(ctx context.Context, c *suilv1.Catalog) error {
	saved, err := store.Encode(c)
	if err != nil {
		return err
	}
	config, err := store.Encode(j.compiled.Config)
	if err != nil {
		return err
	}
	j.saved, j.seen.Facts = c, j.facts
	j.prepare(ctx, saved, config)
	j.journal.later(func(tx store.Tx) error {
		node, err := tx.RunNode(j.run.id, j.name)
		if err != nil {
			return err
		}
		err = errors.Join(saved.Put(tx), config.Put(tx))
		if node.GetCatalog() != "" { // The run has compiled the node again.
			err = errors.Join(err, tx.ReleaseContent(node.GetCatalog()), tx.ReleaseContent(node.GetConfig()))
		}
		node.Catalog, node.Config = saved.Sum, config.Sum
		return errors.Join(err, tx.PutRunNode(node))
	})
	if !j.target.applies() {
		return nil
	}
	return j.journal.commit(ctx, nil)
}

// prepare does the slow part of storing contents, outside the transaction that will put them.
func (j *nodeJob) prepare(ctx context.Context, contents ...store.Content) {
	_ = j.run.store.View(ctx, func(r store.Reader) error { // If it fails, that transaction does the work.
		for _, content := range contents {
			r.PrepareContent(content)
		}
		return nil
	})
}
