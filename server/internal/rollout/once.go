package rollout

import (
	"context"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// onceRequest is the request for a task, a command or a fetch: what it has in common with an apply's, and the rest.
type onceRequest struct {
	*suilv1.StartRunRequest
	call proto.Message
}

// startOnce starts a task, a command or a fetch. The record has only its sort.
func (e *Engine) startOnce(ctx context.Context, caller policy.Caller, req onceRequest, record *storev1.Run) (*suilv1.Run, error) {
	if len(req.GetModules()) > 0 {
		return nil, fault.Invalid.Errorf("only a run of the site can be limited to modules")
	}
	return e.startAsked(ctx, caller, req, req.StartRunRequest, record)
}

// checkOnce refuses what a run of a task, a command or a fetch cannot do.
func checkOnce(record *storev1.Run, asked *suilv1.Rollout) error {
	switch info := record.GetInfo(); {
	case convergesNodes(record):
	case asked.GetPrune():
		return fault.Invalid.Errorf("only a run of the site can prune")
	case isAdHoc(record) && info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY:
		return fault.Invalid.Errorf("a command or a fetch has no plan")
	}
	return nil
}

// markResumed lets only one apply resume a task, a command or what people have approved. A second
// would repeat the work on the nodes where the first has succeeded.
func markResumed(tx store.RunTx, record *storev1.Run) error {
	info := record.GetInfo()
	once := record.GetTask() != nil || record.GetCommand() != nil || len(record.GetApprovals()) > 0
	if info.GetResumedFrom() == "" || info.GetMode() != suilv1.RunMode_RUN_MODE_APPLY || !once {
		return nil
	}
	first, err := store.Optional(tx.Run(info.GetResumedFrom()))
	switch {
	case err != nil:
		return err
	case first == nil:
		return fault.Precondition.Errorf("run %s has left the history, so it cannot be resumed", info.GetResumedFrom())
	case first.GetResumedBy() != "":
		return resumedAlready(first)
	}
	first.ResumedBy = info.GetId()
	return tx.PutRun(first)
}

func resumedAlready(run *storev1.Run) error {
	return fault.Precondition.Errorf("run %s has been resumed already, by run %s", run.GetInfo().GetId(), run.GetResumedBy()).
		Hint("`suilctl runs resume %s` tries again where that did not succeed", run.GetResumedBy())
}
