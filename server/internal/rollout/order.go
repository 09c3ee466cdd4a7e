package rollout

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
)

// resumption returns the order that takes up a finished apply.
func resumption(r store.Reader, name string, mode suilv1.RunMode) (order, error) {
	first, err := history.Find(r, name)
	if err != nil {
		return order{}, err
	}
	info := first.GetInfo()
	switch {
	case info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return order{}, fault.Precondition.Errorf("run %s is a plan, and only an apply can be resumed", info.GetId())
	case info.GetFinishedAt() == nil:
		return order{}, fault.Precondition.Errorf("run %s is still going", info.GetId())
	}
	o := order{record: &storev1.Run{BootstrapUser: first.GetBootstrapUser(), Info: &suilv1.Run{
		Mode: mode, Revision: info.GetRevision(), Targets: info.GetTargets(), Modules: info.GetModules(),
		Rollout: info.GetRollout(), Trigger: suilv1.Trigger_TRIGGER_PUSH, ResumedFrom: info.GetId(),
	}}}
	nodes, err := history.Nodes(r, info.GetId())
	if err != nil {
		return order{}, err
	}
	for _, node := range nodes {
		described, err := history.DescribeNode(r, node)
		if err != nil {
			return order{}, err
		}
		if row := described.GetRow(); row == nil || row.GetFailure() != nil {
			o.nodes = append(o.nodes, node.GetNode())
		}
	}
	if o.nodes == nil {
		return order{}, fault.Precondition.Errorf("every node of run %s converged, so there is nothing to resume", info.GetId())
	}
	return o, nil
}

// bind makes the order that of the named plan, if a plan is named.
func (o *order) bind(r store.Reader, name string) error {
	if name == "" {
		return nil
	}
	plan, err := history.Find(r, name)
	if err != nil {
		return err
	}
	info, approved := o.record.GetInfo(), plan.GetInfo()
	if err := checkBinding(info, approved); err != nil {
		return err
	}
	if strings.HasPrefix(approved.GetRevision(), info.GetRevision()) {
		// Facts that have come in since would make lookups give other catalogues.
		info.Revision, o.record.LookedUp = approved.GetRevision(), plan.GetLookedUp()
	}
	info.PlanId, info.ResumedFrom = approved.GetId(), approved.GetResumedFrom()
	info.Targets, info.Modules, info.Rollout = approved.GetTargets(), approved.GetModules(), approved.GetRollout()
	o.record.BootstrapUser = cmp.Or(o.record.GetBootstrapUser(), plan.GetBootstrapUser())
	nodes, err := history.Nodes(r, approved.GetId())
	o.nodes = names(nodes)
	return err
}

func checkBinding(run, plan *suilv1.Run) error {
	id := plan.GetId()
	switch state := plan.GetState(); {
	case run.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return fault.Invalid.Errorf("only an apply can be bound by a plan")
	case plan.GetMode() != suilv1.RunMode_RUN_MODE_PLAN:
		return fault.Precondition.Errorf("run %s is an apply, not a plan", id)
	case state != suilv1.RunState_RUN_STATE_SUCCEEDED && state != suilv1.RunState_RUN_STATE_FAILED:
		return fault.Precondition.Errorf("plan %s has not gone through its nodes", id).Hint("`suilctl runs show %s` says why", id)
	case run.GetResumedFrom() != "" && run.GetResumedFrom() != plan.GetResumedFrom():
		return fault.Precondition.Errorf("plan %s was not made to resume run %s", id, run.GetResumedFrom())
	case proto.Size(run.GetTargets()) > 0 && !proto.Equal(run.GetTargets(), plan.GetTargets()),
		len(run.GetModules()) > 0 && !slices.Equal(run.GetModules(), plan.GetModules()):
		return fault.Invalid.Errorf("plan %s has other targets or modules", id).Hint("leave them out, and the plan supplies them")
	}
	return nil
}

// call tells a retry from a new request, by its idempotency key.
type call struct{ key, digest string }

func newCall(actor string, req request) (call, error) {
	content, err := store.Encode(req)
	return call{key: req.GetIdempotencyKey(), digest: content.Sum + " " + actor}, err
}

// answered returns the run that the same call has already started, if any.
func (c call) answered(r store.Reader) (*suilv1.Run, error) {
	if c.key == "" {
		return nil, nil
	}
	earlier, err := store.Optional(r.Request(c.key))
	if earlier == nil {
		return nil, err
	}
	if earlier.GetDigest() != c.digest {
		return nil, fault.Exists.Errorf("the idempotency key was used for another request, which started run %s", earlier.GetRunId())
	}
	return history.Get(r, earlier.GetRunId())
}

func (c call) remember(tx store.Tx, run string) error {
	if c.key == "" {
		return nil
	}
	return tx.PutRequest(&storev1.Request{Key: c.key, Digest: c.digest, RunId: run})
}

// approve keeps the reports of a plan, if one is named, for good.
func approve(tx store.Tx, plan string) error {
	if plan == "" {
		return nil
	}
	record, err := tx.Run(plan)
	switch {
	case err != nil || record.GetApproved():
		return err
	case record.GetInfo().GetExpired():
		return fault.Precondition.Errorf("plan %s has expired", plan).Hint("make a new plan")
	}
	record.Approved = true
	return tx.PutRun(record)
}
