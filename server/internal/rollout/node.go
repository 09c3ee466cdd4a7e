package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// visit is the job of one node: it plans or applies, and records the end.
func (r *run) visit(ctx context.Context, job store.Job) {
	name := job.Node
	v := &visit{run: r, name: name, head: r.takeHeadStart(name)}
	v.journal = &journal{store: r.store, run: r.id, open: func(tx store.Reader) (bool, error) {
		node, err := tx.RunNode(r.id, name)
		return node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_RUNNING, err
	}}
	work, release := whileHeld(r.work, job)
	defer release()

	var report *suilv1.Report
	err := r.contain(func() (err error) {
		if report, err = v.converge(work); err == nil {
			_, err = proto.Marshal(report)
		}
		return err
	})
	if err != nil {
		report = failedReport(name, route.Failure(suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, err))
	}
	v.head.close() // If the job never dialed. The node's lock must be released before its claim.

	if failure := report.GetFailure(); failure != nil {
		r.log.InfoContext(ctx, "node failed", "run", r.id, "node", name, "reason", failure.GetReason(), "error", failure.GetMessage())
	}
	r.insist(ctx, func() error {
		return v.journal.close(ctx, func(tx store.Tx) error {
			node, err := tx.RunNode(r.id, name)
			if err != nil {
				return err
			}
			return endVisit(tx, node, report)
		})
	})
}

// whileHeld returns a context that also ends if the job is lost.
func whileHeld(ctx context.Context, job store.Job) (_ context.Context, release func()) {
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

// visit is one node's job in hand. It implements converge.Store.
type visit struct {
	run     *run
	name    string
	journal *journal
	head    headStart
	subject *subject
	dialed  bool
	// config is that of the catalogue last compiled.
	config *suilv1.ValueMap
}

func (v *visit) converge(ctx context.Context) (*suilv1.Report, error) {
	// Reading the store is quick, and a stop is better told by what follows.
	job, failure, err := v.brief(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if failure != nil {
		return failedReport(v.name, failure), nil
	}
	if v.subject.applies() {
		return converge.Apply(ctx, job), nil
	}
	return converge.Plan(ctx, job), nil
}

// dial implements converge.Dialer. The first call hands over the session that
// compiling left open, if there is one, since pushing the executor is slow.
func (v *visit) dial(ctx context.Context, readOnly bool) (*converge.Session, error) {
	first := !v.dialed
	v.dialed = true
	if held := v.head.session; held != nil {
		v.head.session = nil
		return held, nil
	}
	if first {
		v.journal.emit(nodeProgressed(v.name, suilv1.Phase_PHASE_CONNECTING))
	}
	purpose := v.subject.purpose()
	purpose.ReadOnly = readOnly
	return v.subject.route(ctx, purpose)
}

// brief returns the job for package converge, or a failure that makes it pointless.
func (v *visit) brief(ctx context.Context) (job converge.Job, failure *suilv1.Failure, err error) {
	source, err := v.run.preparedSource(ctx)
	if err != nil {
		return job, nil, err
	}
	job = converge.Job{Node: v.name, Dial: v.dial, Compile: v.compile, Store: v, Downloads: v.run.downloads, Emit: v.journal.emit}
	err = v.run.store.View(ctx, func(r store.Reader) error {
		node, err := r.RunNode(v.run.id, v.name)
		if err != nil {
			return err
		}
		failure = node.GetFailure()
		job.Approved, err = approvedReport(r, source.record, v.name)
		return err
	})
	if err != nil || failure != nil {
		return job, failure, err
	}
	if v.subject, err = v.run.subject(source, v.name); err != nil {
		return job, nil, err
	}
	if v.head.catalog == nil {
		facts, err := v.run.knownFacts(ctx, v.name)
		if err != nil {
			return job, nil, err
		}
		// It is only a guess. An error will come again, from the fresh facts.
		v.head.catalog, _ = v.subject.compile(ctx, facts, nil)
	}
	job.Expected = v.head.catalog
	return job, nil, nil
}

// approvedReport returns a node's report in the plan that binds a run, if one does.
func approvedReport(r store.Reader, record *storev1.Run, name string) (*suilv1.Report, error) {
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
	return report, err
}

func (v *visit) compile(ctx context.Context, facts *suilv1.Facts, probe converge.Prober) (c *catalog.Catalog, err error) {
	v.journal.later(func(tx store.Tx) error { return tx.PutFacts(v.name, facts) })
	if c = v.head.catalog; c == nil || !c.HoldsFor(facts) {
		if c, err = v.subject.compile(ctx, facts, probe); err != nil {
			return nil, err
		}
	}
	v.config = c.Config
	return c, nil
}

// SaveCatalog implements converge.Store. A plan changes nothing, so it need not wait.
func (v *visit) SaveCatalog(ctx context.Context, c *suilv1.Catalog) error {
	saved, err := store.Encode(c)
	if err != nil {
		return err
	}
	config, err := store.Encode(v.config)
	if err != nil {
		return err
	}
	v.journal.later(func(tx store.Tx) error {
		node, err := tx.RunNode(v.run.id, v.name)
		if err != nil {
			return err
		}
		node.Catalog, node.Config = saved.Sum, config.Sum
		return errors.Join(saved.Put(tx), config.Put(tx), tx.PutRunNode(node))
	})
	if !v.subject.applies() {
		return nil
	}
	return v.journal.commit(ctx, nil)
}

// Memory implements converge.Store.
func (v *visit) Memory(ctx context.Context) (memory converge.Memory, err error) {
	data, err := store.Optional(store.Get(ctx, v.run.store, func(r store.Reader) ([]byte, error) { return r.Memory(v.name) }))
	if data != nil {
		err = json.Unmarshal(data, &memory)
	}
	return memory, err
}

// SaveMemory implements converge.Store.
func (v *visit) SaveMemory(ctx context.Context, memory converge.Memory) error {
	data, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	return v.journal.commit(ctx, func(tx store.Tx) error { return tx.PutMemory(v.name, data) })
}

// endVisit records the end of a node's job, gives the node up, and lets its run go on.
func endVisit(tx store.Tx, node *storev1.RunNode, report *suilv1.Report) error {
	progress, err := tx.Progress(node.GetRunId())
	if err != nil {
		return err
	}
	if err := errors.Join(finishNode(tx, progress, node, report), tx.PutProgress(progress), tx.DeleteClaim(node.GetNode())); err != nil {
		return err
	}
	return advance(tx, node.GetRunId())
}
