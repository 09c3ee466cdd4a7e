package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// maxCall bounds a task's params, which are part of its run's record.
const maxCall = 256 << 10

// StartTask starts a plan or an apply of a task on behalf of a caller, and returns at once.
func (e *Engine) StartTask(ctx context.Context, caller policy.Caller, req *suilv1.StartTaskRequest) (*suilv1.Run, error) {
	switch {
	case req.GetTask().GetName() == "":
		return nil, fault.Invalid.Errorf("no task is named")
	case proto.Size(req.GetTask()) > maxCall:
		return nil, fault.TooLarge.Errorf("the params hold more than %d KiB", maxCall>>10)
	}
	// The record has the call in the clear only until acceptTask has seen it.
	return e.startOnce(ctx, caller, onceRequest{req.GetRun(), req.GetTask()}, &storev1.Run{Sort: &storev1.Run_Task{Task: &storev1.TaskRun{Call: req.GetTask()}}})
}

// acceptTask checks the call in a record, and seals its secret params. It returns those of the nodes that can run the task.
func (e *Engine) acceptTask(ctx context.Context, record *storev1.Run, compiler *compile.Compiler, nodes []*site.Node) ([]*site.Node, error) {
	call, err := e.openCall(ctx, record.GetTask())
	if err != nil {
		return nil, err
	}
	task, err := compiler.Task(call.GetName(), problem.Pos{})
	if err != nil {
		return nil, callersMistake(fault.NotFound, err)
	}
	if _, err := task.ParamsSchema(); err != nil {
		return nil, err
	}
	if _, err := compiler.ReadCall(call); err != nil {
		return nil, callersMistake(fault.Invalid, err)
	}
	sealed, err := e.sealCall(ctx, call)
	if err != nil {
		return nil, err
	}
	record.Sort = &storev1.Run_Task{Task: sealed}

	named := pace.Named(record.GetInfo())
	var able []*site.Node
	for _, node := range nodes {
		if task.RunsOn(node.Modules) {
			able = append(able, node)
		} else if named[node.Name] {
			return nil, fault.NotFound.Errorf("%s does not have the module %s, so it cannot run %s", node.Name, task.Owner.Name, task.Name)
		}
	}
	if len(able) == 0 {
		return nil, fault.NotFound.Errorf("no target has the module %s", task.Owner.Name).Hint("`suilctl nodes` lists the modules of each node")
	}
	return able, nil
}

// callersMistake returns the problems in err as an error in a request, and not in the site.
func callersMistake(code fault.Code, err error) error {
	var messages []string
	problems := problem.All(err)
	for _, p := range problems {
		messages = append(messages, p.GetMessage())
	}
	return code.Errorf("%s", strings.Join(messages, "; ")).Hint("%s", problems[0].GetHint())
}

// sealCall is the reverse of openCall.
func (e *Engine) sealCall(ctx context.Context, call *suilv1.TaskCall) (*storev1.TaskRun, error) {
	run := &storev1.TaskRun{Call: proto.CloneOf(call)}
	if !slices.ContainsFunc(call.GetParams(), (*suilv1.Param).GetSecret) {
		return run, nil
	}
	for _, p := range run.GetCall().GetParams() {
		if p.GetSecret() {
			p.Value = ""
		}
	}
	key, err := e.storeKey(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := proto.Marshal(call)
	if err == nil {
		run.Sealed, err = key.Seal(encoded)
	}
	return run, err
}

// openCall returns a task's call, with the values of its secret params.
func (e *Engine) openCall(ctx context.Context, run *storev1.TaskRun) (*suilv1.TaskCall, error) {
	if len(run.GetSealed()) == 0 {
		return proto.CloneOf(run.GetCall()), nil
	}
	key, err := e.storeKey(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := key.Open(run.GetSealed())
	if err != nil {
		return nil, fault.Precondition.Errorf("open the task's secret params: %w", err)
	}
	call := new(suilv1.TaskCall)
	return call, proto.Unmarshal(encoded, call)
}

// bindTask refuses a plan of another sort or task than the run's. A task takes the plan's call.
func bindTask(record, plan *storev1.Run) error {
	id, asked, planned := plan.GetInfo().GetId(), record.GetTask().GetCall(), plan.GetTask().GetCall()
	switch {
	case isAdHoc(record):
		return fault.Invalid.Errorf("a command or a fetch has no plan")
	case planned == nil && asked == nil:
	case planned == nil:
		return fault.Invalid.Errorf("plan %s is not of a task", id)
	case asked.GetName() != planned.GetName():
		return fault.Invalid.Errorf("plan %s is of the task %s", id, planned.GetName()).Hint("`suilctl task run %s --plan %s` applies it", planned.GetName(), id)
	case asked.GetOne() && !planned.GetOne():
		return fault.Invalid.Errorf("plan %s is not for one node only", id).Hint("plan again with --one")
	default:
		record.Sort = plan.GetSort()
	}
	return nil
}

// checkParams refuses a param that a request has given beside a plan, unless the plan has the same.
func (e *Engine) checkParams(ctx context.Context, o spec) error {
	if len(o.asked.GetCall().GetParams()) == 0 {
		return nil
	}
	asked, askedErr := e.openCall(ctx, o.asked)
	planned, plannedErr := e.openCall(ctx, o.record.GetTask())
	if err := cmp.Or(askedErr, plannedErr); err != nil {
		return err
	}
	given, approved := paramValues(asked), paramValues(planned)
	for _, p := range asked.GetParams() {
		if name := p.GetName(); !slices.Equal(given[name], approved[name]) {
			return fault.Invalid.Errorf("plan %s was not made with this value of the param %q", o.record.GetInfo().GetPlanId(), name).
				Hint("leave the params out, and the plan supplies them; or make a new plan")
		}
	}
	return nil
}

func paramValues(call *suilv1.TaskCall) map[string][]string {
	values := map[string][]string{}
	for _, p := range call.GetParams() {
		values[p.GetName()] = append(values[p.GetName()], p.GetValue())
	}
	return values
}

// chooseOne narrows the run of a task that is for one node to the first that answers. If none does, the first fails.
// A plan is narrowed too, so the apply that it binds has no other node to choose.
func (p *preparation) chooseOne(ctx context.Context) error {
	if !p.source.record.GetTask().GetCall().GetOne() || len(p.nodes) == 1 {
		return nil
	}
	var chosen *site.Node
	var failure *suilv1.Failure
	for _, candidate := range p.nodes {
		if belongsElsewhere(p.source.record, candidate) {
			continue
		}
		node, err := p.source.findNode(candidate.GetNode())
		if err != nil {
			return err
		}
		if err = p.collectFactsOf(ctx, node); err == nil {
			chosen, failure = node, nil
			break
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.problems.Add(problem.Warnf(problem.Pos{}, "%s does not answer: %w", node.Name, err))
		if chosen == nil {
			chosen, failure = node, route.Failure(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, fmt.Errorf("no target answers: %w", err))
		}
	}
	if chosen == nil {
		return nil // Every node will be skipped.
	}
	p.narrowed, p.nodes = pace.Arrange(p.source.record.GetInfo(), []*site.Node{chosen}, nil)
	p.nodes[0].Failure = failure
	return p.journal.commit(ctx, nil) // Compiling reads the facts from the store.
}

// storeNarrowed replaces the run's nodes by the one that chooseOne has left, and returns the run's new progress.
func (p *preparation) storeNarrowed(tx store.RunTx, record *storev1.Run, old *storev1.Progress) (*storev1.Progress, error) {
	progress := proto.CloneOf(p.narrowed)
	record.Info.Rollout = p.source.record.GetInfo().GetRollout() // Its stages have other sizes now.
	progress.Ending, progress.Reason, progress.Canceled = old.GetEnding(), old.GetReason(), old.GetCanceled()
	return progress, errors.Join(tx.DeleteRun(p.run.id), tx.PutRun(record), tx.PutProgress(progress), tx.PutRunNode(p.nodes[0]))
}
