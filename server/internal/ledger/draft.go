package ledger

import (
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// LastRun returns a node's latest row, or nil. In place of a plan of a draft it returns the last run that counts.
func LastRun(r store.Reader, node string) (*suilv1.ConvergenceRun, error) {
	rows, err := r.MachineRows(ledgerrow.MachineID(r.Account(), node), store.Page[string]{Limit: 1})
	if len(rows) == 0 {
		return nil, err
	}
	if draft, err := events.PlansDraft(r, rows[0]); !draft {
		return rows[0], err
	}
	summary, err := store.Optional(r.Summary(node, suilv1.Tool_TOOL_SUIL))
	return summary.GetLastRun(), err
}
