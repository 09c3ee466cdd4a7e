package converge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// run is the state of one node's run.
type run struct {
	Job
	*Session
	link     *execclient.Link
	observer *observer
	phase    suilv1.Phase

	catalog   *catalog.Catalog
	scope     *kind.Scope
	resources []*resource
	// memory is as the run found it, and saved as the store has it now.
	memory, saved  Memory
	sensitivePaths map[string]bool
	// purged holds the paths that some resource removes.
	purged map[string]bool

	// results has one for each resource. Those before next are decided.
	results results
	next    int
	// armed says that guarded operations were sent, and await a verdict.
	// unsettled holds the resources that they changed.
	armed          bool
	unsettled      []*resource
	operationsSent int
	// lockout is why the node undid guarded changes, if it had to.
	lockout  error
	warnings []string
}

// resource is a resource of the catalogue, with what this run knows of it.
type resource struct {
	*catalog.Resource
	index int
	id    kind.ID
	// desired is ready to diff, unless unprepared says why not.
	desired    kind.Resource
	unprepared error
	probes     []probe
	// after holds the earlier resources whose failure skips this one.
	after []int
	// release says that it is not the catalogue's, and takes back one that was.
	release bool

	// endsStage says that the forecast has it make a change with wide effects.
	endsStage bool
	// apart keeps a package out of other modules' transactions.
	apart bool
	// touched says that it was changed, or may have been.
	touched bool
	// vacant says that it stands for nothing on this node.
	vacant bool
	// unverified says that it differed in the end.
	unverified bool
}

func newRun(job Job) *run {
	return &run{Job: job, purged: make(map[string]bool)}
}

func (r *run) dial(ctx context.Context, readOnly bool) (err error) {
	if r.Session, err = r.Dial(ctx, readOnly); err != nil {
		return &failure{reason: suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, cause: err}
	}
	r.link = execclient.New(r.Conn)
	r.observer = newObserver(r.link)
	return nil
}

// collect gets the node's facts, its catalogue, and the state of its resources.
func (r *run) collect(ctx context.Context) (err error) {
	r.enter(suilv1.Phase_PHASE_COLLECTING)
	facts, err := r.observer.facts(ctx, append(harmlessProbes(r.Expected), kind.MarksProbe()))
	if err != nil {
		return err
	}
	c, err := r.Compile(ctx, facts, r.observer.answer)
	if err != nil {
		return &failure{reason: suilv1.FailureReason_FAILURE_REASON_COMPILE, cause: err}
	}
	r.load(ctx, c)
	if err := r.Store.SaveCatalog(ctx, c.Redacted); err != nil {
		return refused(fmt.Errorf("save the catalogue: %w", err), "")
	}
	if err := r.recall(ctx); err != nil {
		return err
	}
	// Before any probe, since conditions are commands that nobody approved either.
	if err := r.bindCatalog(); err != nil {
		return err
	}
	return r.observe(ctx, r.resources)
}

func (r *run) load(ctx context.Context, c *catalog.Catalog) {
	r.catalog = c
	var declared []kind.Declared
	for _, res := range slices.Concat(c.Resources, c.Omitted) {
		declared = append(declared, kind.Declared{ID: idOf(res.ID), Resource: res.Desired})
	}
	r.scope = kind.NewScope(declared)

	for i, after := range prerequisites(c) {
		res := &resource{Resource: c.Resources[i], index: i, id: declared[i].ID, after: after}
		if res.desired, res.unprepared = kind.Prepare(ctx, res.Desired, r.Downloads); res.unprepared == nil {
			res.probes = keyed(res.desired.Probes())
		}
		r.resources = append(r.resources, res)
	}
	r.results = newResults(r.resources)
}

// observe makes sure that the observer has an answer to each of the resources' probes.
func (r *run) observe(ctx context.Context, resources []*resource) error {
	var probes []probe
	for _, res := range resources {
		probes = append(probes, res.probes...)
	}
	if err := r.observer.observe(ctx, probes); err != nil {
		return err
	}
	r.spreadSensitivity(resources)
	return nil
}

// diff compares a resource with the node as it will be after the pending changes.
func (r *run) diff(res *resource, in kind.Input, pending *overlay) (kind.Diff, error) {
	if res.unprepared != nil {
		return kind.Diff{}, res.unprepared
	}
	for _, observation := range r.observer.answers(res.probes) {
		if failed, ok := observation.GetKind().(*executorv1.Observation_Error); ok {
			return kind.Diff{}, errors.New(failed.Error)
		}
		in.Observed = append(in.Observed, pending.view(observation))
	}
	in.Scope, in.Logins, in.Unguarded, in.Sensitive = r.scope, r.Login.Users, res.Unguarded, holdsSecret(res.Resource)
	in.Module = res.Module
	return res.desired.Diff(in)
}

// judge diffs a resource in its turn, and writes what differs into its result.
func (r *run) judge(res *resource, rs results, pending *overlay) (kind.Diff, error) {
	refresh, cause := r.refreshOf(res, rs)
	diff, err := r.diff(res, kind.Input{Refresh: refresh}, pending)
	if err == nil {
		err = r.testable(res, diff)
	}
	if err != nil {
		return diff, err
	}
	res.vacant = diff.Vacant
	if refresh == kind.NoRefresh || r.differsUnrefreshed(res, pending) {
		cause = suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
	}
	if diff.Upgrade {
		cause = suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE
	}

	result := rs[res.index]
	result.Changes, result.Notes = r.redact(res, diff.Changes), r.cleanAll(diff.Notes)
	if diff.Changed() {
		result.Cause = cause
	}
	for _, op := range diff.Operations {
		if change := op.GetChangePath(); change.GetAbsent() {
			r.purged[change.GetPath()] = true
		}
	}
	return diff, nil
}

func (r *run) differsUnrefreshed(res *resource, pending *overlay) bool {
	diff, err := r.diff(res, kind.Input{}, pending)
	return err == nil && diff.Changed()
}

func idOf(id *suilv1.ResourceId) kind.ID { return kind.ID{Kind: id.GetKind(), Name: id.GetName()} }
