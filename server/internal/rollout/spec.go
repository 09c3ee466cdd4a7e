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
	"suil.dev/suil/server/internal/site"
)

// spec describes a run that is about to start.
type spec struct {
	// record has what is known so far. Its revision may be a prefix or empty,
	// and its rollout is set only if it comes from an earlier run.
	record *storev1.Run
	// nodes, if not nil, take the place of those that the targets select.
	nodes []string
	// asked is the call of a task that a plan's has replaced in the record.
	asked *storev1.TaskRun
}

func (o spec) selectNodes(s *site.Site) ([]*site.Node, error) {
	if o.nodes == nil {
		nodes, err := s.Select(o.record.GetInfo().GetTargets())
		if err != nil {
			return nil, err
		}
		return withModules(nodes, o.record.GetInfo().GetModules())
	}
	nodes := make([]*site.Node, len(o.nodes))
	for i, name := range o.nodes {
		var err error
		if nodes[i], err = s.Node(name); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// withModules returns the nodes that run any of the modules, or all if there are none.
func withModules(nodes []*site.Node, modules []string) ([]*site.Node, error) {
	if len(nodes) == 0 {
		return nil, fault.NotFound.Errorf("the site has no nodes").Hint("a file data/nodes/<name>.yaml makes one")
	}
	for _, module := range modules {
		if !slices.ContainsFunc(nodes, func(node *site.Node) bool { return slices.Contains(node.Modules, module) }) {
			return nil, fault.NotFound.Errorf("no target runs the module %q", module).Hint("`suilctl nodes` lists the modules of each node")
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node *site.Node) bool {
		return len(modules) > 0 && len(modulesOf(node, modules)) == 0
	}), nil
}

// modulesOf returns those of a run's modules that a node has.
func modulesOf(node *site.Node, modules []string) []string {
	return slices.DeleteFunc(slices.Clone(modules), func(module string) bool { return !slices.Contains(node.Modules, module) })
}

// resumption returns the spec of a run that resumes a finished apply.
func resumption(r history.Reader, name string, mode suilv1.RunMode) (spec, error) {
	first, err := history.Find(r, name)
	if err != nil {
		return spec{}, err
	}
	info := first.GetInfo()
	switch {
	case info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return spec{}, fault.Precondition.Errorf("run %s is a plan, and only an apply can be resumed", info.GetId())
	case info.GetFinishedAt() == nil:
		return spec{}, fault.Precondition.Errorf("run %s is still going", info.GetId())
	case first.GetResumedBy() != "":
		return spec{}, resumedAlready(first)
	}
	o := spec{record: &storev1.Run{Sort: first.GetSort(), BootstrapUser: first.GetBootstrapUser(), Builtins: first.GetBuiltins(), OrderedAs: orderOf(first), Info: &suilv1.Run{
		Mode: mode, Revision: info.GetRevision(), Targets: info.GetTargets(), Modules: info.GetModules(),
		Rollout: info.GetRollout(), Trigger: suilv1.Trigger_TRIGGER_PUSH, ResumedFrom: info.GetId(), Image: info.GetImage(),
		Environment: info.GetEnvironment(),
	}}}
	if mode == suilv1.RunMode_RUN_MODE_APPLY && info.GetPlanId() != "" { // Only a new plan replaces the one that was approved.
		o.record.Info.PlanId, o.record.LookedUp = info.GetPlanId(), first.GetLookedUp()
	}
	nodes, err := history.Nodes(r, info.GetId())
	if err != nil {
		return spec{}, err
	}
	for _, node := range nodes {
		described, err := history.DescribeNode(r, node)
		if err != nil {
			return spec{}, err
		}
		if row := described.GetRow(); row == nil || row.GetFailure() != nil {
			o.nodes = append(o.nodes, node.GetNode())
		}
	}
	if o.nodes == nil && first.GetFetch() != nil {
		return spec{}, fault.Precondition.Errorf("run %s found the file on every node, so there is nothing to resume", info.GetId()).
			Hint("history does not record whether it was copied: run `suilctl fetch` again for a copy that failed")
	}
	if o.nodes == nil {
		return spec{}, fault.Precondition.Errorf("every node of run %s converged, so there is nothing to resume", info.GetId())
	}
	return o, nil
}

// bind takes the spec from the named plan, if a plan is named.
func (o *spec) bind(r planReader, actor, name string) error {
	if name == "" {
		return nil
	}
	plan, err := findPlan(r, actor, name, o.record.GetTask().GetCall().GetName())
	if err != nil {
		return err
	}
	info, approved := o.record.GetInfo(), plan.GetInfo()
	if err := checkBinding(info, approved); err != nil {
		return err
	}
	o.asked = o.record.GetTask()
	if err := bindTask(o.record, plan); err != nil {
		return err
	}
	if strings.HasPrefix(approved.GetRevision(), info.GetRevision()) {
		// Facts that have come in since would make lookups give other catalogues.
		info.Revision, o.record.LookedUp, o.record.Builtins = approved.GetRevision(), plan.GetLookedUp(), plan.GetBuiltins()
	}
	o.record.OrderedAs = "" // The plan has shown what it does to each node as it is now.
	info.PlanId, info.ResumedFrom, info.Environment = approved.GetId(), approved.GetResumedFrom(), approved.GetEnvironment()
	info.Targets, info.Modules, info.Rollout, info.Image = approved.GetTargets(), approved.GetModules(), approved.GetRollout(), approved.GetImage()
	o.record.BootstrapUser = cmp.Or(o.record.GetBootstrapUser(), plan.GetBootstrapUser())
	nodes, err := history.Nodes(r, approved.GetId())
	o.nodes = names(nodes)
	return err
}

func checkBinding(run, plan *suilv1.Run) error {
	id := plan.GetId()
	switch unfinished := checkFinishedPlan(plan); {
	case run.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return fault.Invalid.Errorf("only an apply can be bound by a plan")
	case unfinished != nil:
		return unfinished
	case run.GetResumedFrom() != "" && run.GetResumedFrom() != plan.GetResumedFrom():
		return fault.Precondition.Errorf("plan %s was not made to resume run %s", id, run.GetResumedFrom())
	case run.GetImage() && !plan.GetImage():
		return fault.Invalid.Errorf("plan %s is for running systems, not for an image", id).Hint("plan again with --image")
	case proto.Size(run.GetTargets()) > 0 && !proto.Equal(run.GetTargets(), plan.GetTargets()),
		run.GetEnvironment() != "" && run.GetEnvironment() != plan.GetEnvironment(),
		len(run.GetModules()) > 0 && !slices.Equal(run.GetModules(), plan.GetModules()):
		return fault.Invalid.Errorf("plan %s has other targets or modules", id).Hint("leave them out, and the plan supplies them")
	}
	return nil
}

func checkFinishedPlan(plan *suilv1.Run) error {
	switch id, state := plan.GetId(), plan.GetState(); {
	case plan.GetMode() != suilv1.RunMode_RUN_MODE_PLAN:
		return fault.Precondition.Errorf("run %s is an apply, not a plan", id)
	case state != suilv1.RunState_RUN_STATE_SUCCEEDED && state != suilv1.RunState_RUN_STATE_FAILED:
		return fault.Precondition.Errorf("plan %s has not gone through its nodes", id).Hint("`suilctl runs show %s` says why", id)
	}
	return nil
}

// usePlan notes that a run's plan, if it has one, has bound an apply. Its reports are then kept for good.
func usePlan(tx Tx, run *suilv1.Run) error {
	plan := run.GetPlanId()
	if plan == "" {
		return nil
	}
	record, err := tx.Run(plan)
	if err == nil {
		err = useApproval(tx, record, run)
	}
	switch {
	case err != nil:
		return err
	// A task's commands have no state that would tell that they have run. Only a run that resumes the first may use its plan again.
	case record.GetApproved() && record.GetTask() != nil && !continues(run, record.GetInfo()):
		return fault.Precondition.Errorf("plan %s is of a task, and has been applied already", plan).Hint("make a new plan, or resume that apply")
	case record.GetApproved():
		return nil
	case record.GetInfo().GetExpired():
		return fault.Precondition.Errorf("plan %s has expired", plan).Hint("make a new plan")
	}
	record.Approved = true
	return tx.PutRun(record)
}

// plannedRow returns how a node ended in a plan. It is nil if the plan skipped the node.
func plannedRow(r history.Reader, plan, name string) (*suilv1.ConvergenceRun, error) {
	node, err := r.RunNode(plan, name)
	if err != nil {
		return nil, err
	}
	described, err := history.DescribeNode(r, node)
	return described.GetRow(), err
}
