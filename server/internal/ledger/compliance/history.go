package compliance

import (
	"context"
	"errors"
	"iter"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// These bound the search of one node's past. Repeats of a scheduled run count as one.
const (
	maxRuns = 100
	maxRows = 2000
)

// run is what one run compiled for a node, and found there.
type run struct {
	row     *suilv1.ConvergenceRun
	catalog *suilv1.Catalog
	report  *suilv1.Report
	inputs  inputs
	// scheduledUnder is the revision that was current, if the schedule started it.
	scheduledUnder string

	declared map[kind.ID]*suilv1.Resource
	results  map[kind.ID]*suilv1.ResourceResult
}

func (r *run) index() {
	r.declared = make(map[kind.ID]*suilv1.Resource, len(r.catalog.GetResources()))
	for _, resource := range r.catalog.GetResources() {
		r.declared[kind.IDOf(resource.GetId())] = resource
	}
	r.results = make(map[kind.ID]*suilv1.ResourceResult, len(r.report.GetResources()))
	for _, result := range r.report.GetResources() {
		r.results[kind.IDOf(result.GetId())] = result
	}
}

// history is a node's runs that reached it, latest first. It reads only as many as are
// asked for, which is usually one.
type history struct {
	query  *query
	node   *site.Node
	maxAge time.Duration
	identity

	read []*run
	// after is the id of the last row that was looked at, and rows how many were.
	after string
	rows  int
	// end is set once no earlier run counts. It says why, of a control that no later one saw.
	end string
	// err is the first failure to read the store. It ends the runs.
	err error
}

const (
	endUnseen  = "no recent run has observed it"
	endExpired = "the details of the runs that may have observed it have expired"
)

func (q *query) historyOf(ctx context.Context, node *site.Node) (*history, error) {
	h := &history{query: q, node: node, maxAge: q.maxAge(node)}
	return h, q.Store.View(ctx, func(r store.Reader) (err error) {
		if h.record, err = machine.Get(r, node.Name); err == nil {
			h.facts, err = store.Optional(r.Facts(node.Name))
		}
		return err
	})
}

func (h *history) target() compile.Target { return compile.Target{Node: h.node.Name, Facts: h.facts} }

func (h *history) tooOld(r *run) bool {
	return h.query.now.Sub(r.row.GetFinishedAt().AsTime()) > h.maxAge
}

func (h *history) runs(ctx context.Context) iter.Seq[*run] {
	return func(yield func(*run) bool) {
		for i := 0; i < len(h.read) || h.readMore(ctx); i++ {
			if !yield(h.read[i]) {
				return
			}
		}
	}
}

// readMore reads the next earlier run, and reports whether there is one that counts.
func (h *history) readMore(ctx context.Context) bool {
	if h.end != "" || h.err != nil {
		return false
	}
	var r *run
	if r, h.err = store.Get(ctx, h.query.Store, h.next); r == nil || h.err != nil {
		return false
	}
	r.index()
	if h.end, h.err = h.elsewhere(ctx, r); h.end != "" || h.err != nil {
		return false
	}
	h.read = append(h.read, r)
	// A rollout may have been a machine's first, so what came before it may be of another.
	whole := !r.row.GetPartial() && r.row.GetFailure() == nil
	if rollout := !r.row.GetNoop() && r.scheduledUnder == ""; whole && (rollout || h.tooOld(r)) || len(h.read) == maxRuns {
		h.end = endUnseen
	}
	return true
}

// next returns the next earlier run that has a catalogue, or sets the end.
func (h *history) next(r store.Reader) (*run, error) {
	machineID := ledgerrow.MachineID(r.Account(), h.node.Name)
	for size := 1; h.rows < maxRows; size = 32 {
		rows, err := store.Optional(r.MachineRows(machineID, store.Page[string]{After: h.after, Limit: size}))
		if len(rows) == 0 {
			h.end = endUnseen
			return nil, err
		}
		for _, row := range rows {
			h.after, h.rows = row.GetId(), h.rows+1
			if found, err := h.readRow(r, row); found != nil || err != nil || h.end != "" {
				return found, err
			}
			if h.after != row.GetId() {
				break
			}
		}
	}
	h.end = endUnseen
	return nil, nil
}

// readRow returns a row's run, or nil if that has seen nothing. It moves on past the
// earlier runs that were folded into it.
func (h *history) readRow(r store.Reader, row *suilv1.ConvergenceRun) (*run, error) {
	if row.GetTool() != suilv1.Tool_TOOL_SUIL || row.GetFinishedAt() == nil || row.GetAction() != "" {
		return nil, nil
	}
	part, err := store.Optional(r.RunNode(row.GetExternalRef(), h.node.Name))
	if first := part.GetRepeats(); first != "" {
		var folded []*suilv1.ConvergenceRun
		if folded, err = r.JobRows(first, store.Page[string]{Limit: 1}); len(folded) > 0 {
			h.after = folded[0].GetId()
		}
	}
	switch {
	case err != nil:
		return nil, err
	case !ledgerrow.Reached(row):
		return nil, nil
	case part.GetReport() == "":
		return h.expired(r, row)
	case part.GetCatalog() == "":
		return nil, nil
	}
	record, err := r.BriefRun(row.GetExternalRef())
	found := &run{
		row: row, catalog: new(suilv1.Catalog), report: new(suilv1.Report), scheduledUnder: record.GetScheduledUnder(),
		inputs: inputs{row.GetSiteRevision(), revision.Pins{Facts: record.GetLookedUp(), Builtins: record.GetBuiltins()}},
	}
	return found, errors.Join(err, store.Decode(r, part.GetCatalog(), found.catalog), store.Decode(r, part.GetReport(), found.report))
}

// expired returns a run that has left only its row. If it found all of the machine's held
// catalogue unchanged, the row says as much as the report did. Any other may have found what
// contradicts the runs before it, so it is the end.
func (h *history) expired(r store.ContentReader, row *suilv1.ConvergenceRun) (*run, error) {
	hold := h.record.GetHold()
	held := hold.GetCompiled()
	if row.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED || row.GetConfigRevision() != held.GetDigest() || held.GetCatalog() == "" {
		h.end = endExpired
		return nil, nil
	}
	found := &run{row: row, catalog: new(suilv1.Catalog), report: new(suilv1.Report), inputs: inputsOf(hold)}
	err := store.Decode(r, held.GetCatalog(), found.catalog)
	for _, resource := range found.catalog.GetResources() {
		// With nothing to change, every check ran, which a duration stands for.
		result := &suilv1.ResourceResult{Id: resource.GetId(), Outcome: suilv1.Outcome_OUTCOME_UNCHANGED, Duration: new(durationpb.Duration)}
		found.report.Resources = append(found.report.Resources, result)
	}
	return found, err
}

func inputsOf(hold *storev1.Hold) inputs {
	return inputs{hold.GetRevision(), revision.Pins{Facts: hold.GetLookedUp(), Builtins: hold.GetBuiltins()}}
}
