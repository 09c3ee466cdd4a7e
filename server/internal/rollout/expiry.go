package rollout

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// expired is the answer to a call that needs what package retention has removed.
func expired(what, run string) error {
	return status.Errorf(codes.NotFound,
		"%s in run %s expired\n  hint: the ledger's rows stay; `suild --retention` sets how long the rest does", what, run)
}

// ifExpired returns that answer if the node has ended and has no report.
func ifExpired(what string, node *storev1.RunNode) error {
	if node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_FINISHED || node.GetReport() != "" {
		return nil
	}
	return expired(what+" for "+node.GetNode(), node.GetRunId())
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
		return status.Errorf(codes.FailedPrecondition, "plan %s has expired\n  hint: make a new plan", plan)
	}
	record.Approved = true
	return tx.PutRun(record)
}

// checkWatchable refuses a run whose events have expired.
func checkWatchable(r store.Reader, id string) error {
	record, err := Find(r, id)
	if err == nil && record.GetInfo().GetExpired() {
		return expired("the events", id)
	}
	return err
}

// missing returns why no run has that name. A scheduled run may have left only its row.
func missing(r store.Reader, name string) error {
	rows, err := r.JobRows(name, store.Page[string]{Limit: 1})
	switch {
	case err != nil:
		return err
	case len(rows) > 0 && rows[0].GetTool() == suilv1.Tool_TOOL_SUIL:
		return expired("the report", name)
	}
	return status.Errorf(codes.NotFound, "there is no run %q\n  hint: `suilctl runs list` lists them", name)
}
