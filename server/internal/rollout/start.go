package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

const maxIdempotencyKey = 200

// ErrStopping refuses a run on a server that is being drained.
var ErrStopping = fault.Unavailable.Errorf("the server is stopping")

// request is what the calls that start a run have in common.
type request interface {
	proto.Message
	GetMode() suilv1.RunMode
	GetRollout() *suilv1.Rollout
	GetIdempotencyKey() string
	GetOverridePause() bool
	GetOverridePolicy() string
	GetRequestApproval() bool
}

// Start starts a run on behalf of a caller, and returns at once.
func (e *Engine) Start(ctx context.Context, caller policy.Caller, req *suilv1.StartRunRequest) (*suilv1.Run, error) {
	return e.startAsked(ctx, caller, req, req, &storev1.Run{Sort: siteSort()})
}

// startAsked starts a run of the sort in a record. Scope is the part of the request that all sorts have.
func (e *Engine) startAsked(ctx context.Context, caller policy.Caller, req request, scope *suilv1.StartRunRequest, sort *storev1.Run) (*suilv1.Run, error) {
	trigger := cmp.Or(scope.GetTrigger(), suilv1.Trigger_TRIGGER_PUSH)
	if trigger == suilv1.Trigger_TRIGGER_INTERVAL || suilv1.Trigger_name[int32(trigger)] == "" {
		return nil, fault.Invalid.Errorf("a caller may not give the trigger %s", trigger)
	}
	return e.start(ctx, caller, callerKey(caller.Actor, req), req, func(r store.Reader) (spec, error) {
		o := spec{record: &storev1.Run{Sort: proto.CloneOf(sort).GetSort(), BootstrapUser: scope.GetBootstrapUser(), Info: &suilv1.Run{
			Mode: scope.GetMode(), Revision: scope.GetRevision(), Targets: scope.GetTargets(), Modules: scope.GetModules(), Trigger: trigger,
			Image: scope.GetImage(), Environment: scope.GetEnvironment(),
		}}}
		return o, o.bind(r, caller.Actor, scope.GetPlanId())
	})
}

// Resume starts a run over the nodes that a finished apply did not converge.
func (e *Engine) Resume(ctx context.Context, caller policy.Caller, req *suilv1.ResumeRunRequest) (*suilv1.Run, error) {
	return e.start(ctx, caller, callerKey(caller.Actor, req), req, func(r store.Reader) (spec, error) {
		o, err := resumption(r, req.GetRunId(), req.GetMode())
		switch {
		case err != nil:
			return o, err
		case isAdHoc(o.record) && !caller.Admin:
			return o, fault.Denied.Errorf("resuming a command or a fetch needs the role admin")
		}
		return o, o.bind(r, caller.Actor, req.GetPlanId())
	})
}

func (e *Engine) start(ctx context.Context, caller policy.Caller, key string, req request, lookUp func(store.Reader) (spec, error)) (*suilv1.Run, error) {
	if err := validate(req); err != nil {
		return nil, fault.Invalid.Errorf("%w", err)
	}
	e.gate.RLock()
	defer e.gate.RUnlock()
	if e.draining {
		return nil, ErrStopping
	}
	call, err := e.newCall(ctx, key, req)
	if err != nil {
		return nil, err
	}
	if earlier, err := store.Get(ctx, e.store, func(r store.Reader) (*suilv1.Run, error) { return call.earlierRun(r) }); earlier != nil || err != nil {
		return earlier, err
	}
	o, err := store.Get(ctx, e.store, lookUp)
	if err != nil {
		return nil, err
	}
	rev, s, nodes, err := e.complete(ctx, o, req.GetRollout())
	if err != nil {
		return nil, err
	}

	info, actor := o.record.GetInfo(), caller.Actor
	info.Id, info.TriggeredBy, info.StartedAt, info.State = ledgerrow.NewID(), actor, timestamppb.Now(), suilv1.RunState_RUN_STATE_RUNNING
	info.OverridePause, o.record.RequestKey = req.GetOverridePause(), key
	o.record.Person, o.record.Scope = caller.Person, caller.Scope
	screened := &screening{spec: o, req: req, site: s, nodes: nodes}
	if nodes, err = e.screen(ctx, screened); err != nil {
		return nil, err
	}
	if err := e.takePassword(ctx, req, o.record, rev, nodes); err != nil {
		return nil, err
	}
	moved, err := store.Get(ctx, e.store, func(r store.Reader) (map[string]pace.Place, error) { return places(r, o.record, nodes) })
	if err != nil {
		return nil, err
	}
	if o.record.GetAutomatic() {
		info.Rollout.Waves = pace.AutomaticWaves(info.GetRollout(), int32(len(nodes)), countEarly(moved))
	}
	progress, arranged := pace.Arrange(info, nodes, moved)
	if screened.halt != "" {
		progress.Prepared = true // It needs no catalogue.
		pace.Stop(progress, suilv1.RunState_RUN_STATE_HALTED, screened.halt)
	}
	if plan := info.GetPlanId(); plan != "" {
		if err := e.store.View(ctx, func(r store.Reader) error { return widenFirstWave(r, plan, progress, arranged) }); err != nil {
			return nil, err
		}
	}
	pinned := o.record.GetBuiltins() != "" || isAdHoc(o.record)
	var started *suilv1.Run
	err = e.library.Save(ctx, rev, actor, func(tx store.Tx) (err error) {
		// A retry may have overtaken this call.
		if started, err = call.earlierRun(tx); started != nil || err != nil {
			return err
		}
		if !pinned {
			if o.record.Builtins, err = e.library.PinBuiltins(tx); err != nil {
				return err
			}
		}
		started = history.Summarize(o.record, progress)
		return errors.Join(call.remember(tx, info.GetId()), create(tx, o.record, progress, arranged), audit.RunStarted(tx, started), recordOverride(tx, started))
	})
	if err != nil {
		return nil, err
	}
	e.log.InfoContext(ctx, "run started", "run", started.GetId(), "mode", info.GetMode(), "actor", actor, "revision", rev.ID, "nodes", len(nodes))
	return started, nil
}

func validate(req request) error {
	if mode := req.GetMode(); mode != suilv1.RunMode_RUN_MODE_PLAN && mode != suilv1.RunMode_RUN_MODE_APPLY {
		return errors.New("the mode must be RUN_MODE_PLAN or RUN_MODE_APPLY")
	}
	if len(req.GetIdempotencyKey()) > maxIdempotencyKey {
		return fmt.Errorf("the idempotency key is longer than %d bytes", maxIdempotencyKey)
	}
	return cmp.Or(checkRemark("the reason for an override", req.GetOverridePolicy()), pace.Validate(req.GetRollout()))
}

// complete fills in what a spec leaves to the site, and returns its revision, site and nodes.
func (e *Engine) complete(ctx context.Context, o spec, settings *suilv1.Rollout) (*revision.Revision, *site.Site, []*site.Node, error) {
	info := o.record.GetInfo()
	if err := checkOnce(o.record, settings); err != nil {
		return nil, nil, nil, err
	}
	if err := e.checkParams(ctx, o); err != nil {
		return nil, nil, nil, err
	}
	rev, err := e.library.OpenForRun(ctx, info.GetRevision())
	if err != nil {
		return nil, nil, nil, err
	}
	s, compiler, err := openSite(o.record, rev)
	if err != nil {
		return nil, nil, nil, err
	}
	nodes, err := o.selectNodes(s)
	if name := info.GetEnvironment(); err == nil && name != "" && o.nodes == nil {
		nodes, err = store.Get(ctx, e.store, func(r store.Reader) ([]*site.Node, error) { return inEnvironment(r, name, nodes) })
	}
	if err == nil && o.record.GetTask() != nil {
		nodes, err = e.acceptTask(ctx, o.record, compiler, nodes)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	if err := checkSelectors(s, settings); err != nil {
		return nil, nil, nil, err
	}
	if err := cmp.Or(checkPrune(info, settings), checkImage(info, nodes)); err != nil {
		return nil, nil, nil, err
	}
	var warnings problem.List
	warnings.Add(rev.Warning)
	info.Revision, info.Commit, info.Problems = rev.ID, rev.Commit, warnings.Problems()
	defaults := s.Rollout
	if isAdHoc(o.record) {
		defaults = adHocRollout(defaults)
	}
	info.Rollout = pace.Override(cmp.Or(info.GetRollout(), defaults), settings)
	if !convergesNodes(o.record) {
		info.Rollout.Prune = nil
	}
	if o.record.GetAutomatic() && !s.HasWaves {
		info.Rollout.Waves = nil // It has a default of its own.
	}
	return rev, s, nodes, nil
}

// checkPrune refuses a request to prune in a run that could not. The run has a plan's settings, if it is bound.
func checkPrune(run *suilv1.Run, asked *suilv1.Rollout) error {
	switch {
	case !asked.GetPrune():
	case len(run.GetModules()) > 0:
		return fault.Invalid.Errorf("a run of only some modules cannot prune").Hint("leave out --module")
	case run.GetPlanId() != "" && !run.GetRollout().GetPrune():
		return fault.Invalid.Errorf("plan %s does not prune", run.GetPlanId()).Hint("plan again with --prune")
	}
	return nil
}

// checkSelectors refuses an order or a limit that picks no node: a typo in one
// would otherwise remove the protection that it was meant to give.
func checkSelectors(s *site.Site, settings *suilv1.Rollout) error {
	selectors := slices.Clone(settings.GetOrder())
	for _, limit := range settings.GetLimits() {
		selectors = append(selectors, limit.GetSelector())
	}
	for _, selector := range selectors {
		if _, err := s.Select(selector); err != nil {
			return err
		}
	}
	return nil
}

func create(tx Tx, record *storev1.Run, progress *storev1.Progress, nodes []*storev1.RunNode) error {
	if err := markResumed(tx, record); err != nil {
		return err
	}
	if err := usePlan(tx, record.GetInfo()); err != nil {
		return err
	}
	for _, node := range nodes {
		if err := tx.PutRunNode(node); err != nil {
			return err
		}
	}
	id, first := progress.GetRunId(), store.JobPrepare
	if progress.GetPrepared() {
		first = store.JobAdvance
	}
	return errors.Join(
		tx.PutRun(record),
		tx.PutProgress(progress),
		history.Publish(tx, id, runStarted(history.Summarize(record, progress))),
		tx.Enqueue(store.Job{Kind: first, Run: id}),
	)
}

func names(nodes []*storev1.RunNode) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetNode()
	}
	return names
}
