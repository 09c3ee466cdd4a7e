package history

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// expired is the answer to a call that needs what package retention has removed.
func expired(what, run string) error {
	return fault.NotFound.Errorf("%s in run %s expired", what, run).
		Hint("`suild --retention` sets how long such detail is kept, and `--row-retention` how long runs and rows are")
}

// ifExpired returns that answer if the node has ended and has no report.
func ifExpired(what string, node *storev1.RunNode) error {
	if node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_FINISHED || node.GetReport() != "" {
		return nil
	}
	return expired(what+" for "+node.GetNode(), node.GetRunId())
}

// checkWatchable refuses a run whose events have expired.
func checkWatchable(r Reader, id string) error {
	record, err := Find(r, id)
	if err == nil && record.GetInfo().GetExpired() {
		return expired("the events", id)
	}
	return err
}

// missing returns why no run has that name. A run may have left only rows.
func missing(r Reader, name string) error {
	row, err := rowOf(r, name)
	if row == nil {
		return cmp.Or[error](err, fault.NotFound.Errorf("there is no run %q", name).Hint("`suilctl runs list` lists them; a scheduled run that a later one repeated needs its whole id, or its node too"))
	}
	repeat, err := repeatOf(r, name, row.GetNode())
	if repeat == nil {
		return cmp.Or(err, expired("the report", name))
	}
	return fault.NotFound.Errorf("run %s had the same result as the later run %s, so only that one is kept", name, repeat.GetRunId()).
		Hint("`suilctl runs show %s` has the report", row.GetReportRef())
}

// completeID returns the id of a node's run that has left only rows, given its start or its end.
// It returns any other name as it is.
func completeID(r Reader, name, node string) (string, error) {
	if ids, err := r.FindRuns(name, 1); len(ids) > 0 || err != nil || name == "" || name == "latest" || uuid.Validate(name) == nil {
		return name, err
	}
	found := name
	for page := (store.Page[string]{Limit: 1000}); ; {
		rows, err := r.MachineRows(ledgerrow.MachineID(r.Account(), node), page)
		if len(rows) == 0 {
			return found, err
		}
		for _, row := range rows {
			id := row.GetExternalRef()
			if row.GetTool() != suilv1.Tool_TOOL_SUIL || !strings.HasPrefix(id, name) && !strings.HasSuffix(id, name) {
				continue
			}
			if found != name && found != id {
				return "", ambiguous(name)
			}
			found = id
		}
		page.After = rows[len(rows)-1].GetId()
	}
}

// rowOf returns the first row of a run, or nil if id is not that of one.
func rowOf(r Reader, id string) (*suilv1.ConvergenceRun, error) {
	rows, err := r.JobRows(id, store.Page[string]{Limit: 1})
	if len(rows) == 0 || rows[0].GetTool() != suilv1.Tool_TOOL_SUIL {
		return nil, err
	}
	return rows[0], nil
}

// repeatOf returns a node's part in the run that is kept in place of an earlier
// one, or nil if there is none.
func repeatOf(r Reader, id, node string) (*storev1.RunNode, error) {
	next, err := store.Optional(r.NextRun(node, id))
	if next == "" {
		return nil, err
	}
	repeat, err := r.RunNode(next, node)
	if first := repeat.GetRepeats(); first == "" || first > id {
		return nil, err
	}
	if row, err := rowOf(r, id); row.GetNode() != node {
		return nil, err
	}
	return repeat, nil
}
