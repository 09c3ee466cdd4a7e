// Package history reads runs back from the store: by name, with their nodes, reports
// and catalogues, and as a stream of events. It explains what has expired.
package history

import (
	"cmp"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Reader is the part of a transaction that history reads.
type Reader interface {
	store.RunReader
	store.RowReader
	store.ContentReader
	Account() uuid.UUID
}

// Find returns the run that a caller names: by its id, a unique prefix or suffix
// of it, or "latest", which leaves out scheduled runs.
func Find(r Reader, name string) (*storev1.Run, error) {
	switch name {
	case "":
		return nil, fault.Invalid.Errorf("no run is named")
	case "latest":
		runs, err := r.RequestedRuns(store.Page[string]{Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(runs) == 0 {
			return nil, fault.NotFound.Errorf("there has been no run yet")
		}
		return runs[0], nil
	}
	switch ids, err := r.FindRuns(name, 2); {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, missing(r, name)
	case len(ids) > 1:
		return nil, ambiguous(name)
	default:
		return r.Run(ids[0])
	}
}

func ambiguous(name string) error {
	return fault.Invalid.Errorf("more than one run starts or ends with %q", name)
}

// Get returns a run, named as for Find, as the API shows it.
func Get(r Reader, name string) (*suilv1.Run, error) {
	record, err := Find(r, name)
	if err != nil {
		return nil, err
	}
	return Describe(r, record)
}

// Describe returns a run as the API shows it.
func Describe(r store.RunReader, record *storev1.Run) (*suilv1.Run, error) {
	progress, err := r.Progress(record.GetInfo().GetId())
	return Summarize(record, progress), err
}

// Summarize is [Describe] for a caller that has the progress.
func Summarize(record *storev1.Run, progress *storev1.Progress) *suilv1.Run {
	info := proto.CloneOf(record.GetInfo())
	info.Counts, info.Message = proto.CloneOf(progress.GetCounts()), progress.GetReason()
	switch sort := record.GetSort().(type) {
	case *storev1.Run_Task:
		info.Action = &suilv1.Run_Task{Task: proto.CloneOf(sort.Task.GetCall())}
	case *storev1.Run_Command:
		info.Action = &suilv1.Run_Command{Command: proto.CloneOf(sort.Command)}
	case *storev1.Run_Fetch:
		info.Action = &suilv1.Run_Fetch{Fetch: proto.CloneOf(sort.Fetch)}
	}
	return info
}

// DescribeNode returns a node's part in a run as the API shows it.
func DescribeNode(r store.RowReader, node *storev1.RunNode) (*suilv1.RunNode, error) {
	if node.GetRowId() == "" {
		return Part(node, nil), nil
	}
	row, err := r.Row(node.GetRowId())
	return Part(node, row), err
}

// Part is [DescribeNode] for a caller that has the row.
func Part(node *storev1.RunNode, row *suilv1.ConvergenceRun) *suilv1.RunNode {
	return &suilv1.RunNode{Node: node.GetNode(), Wave: node.GetWave(), State: node.GetState(), Message: node.GetMessage(), Row: row, Settings: node.GetSettings()}
}

// Report returns the report of a node in a run, or nil if it has not ended.
func Report(r store.ContentReader, node *storev1.RunNode) (*suilv1.Report, error) {
	if node.GetReport() == "" {
		return nil, ifExpired("the report", node)
	}
	var report suilv1.Report
	return &report, store.Decode(r, node.GetReport(), &report)
}

// Catalog returns the catalogue and config that a run saved for a node, or nil
// if it saved none.
func Catalog(r store.ContentReader, node *storev1.RunNode) (*suilv1.GetRunCatalogResponse, error) {
	if node.GetCatalog() == "" {
		return nil, ifExpired("the catalogue", node)
	}
	saved := &suilv1.GetRunCatalogResponse{Catalog: &suilv1.Catalog{}, Config: &suilv1.ValueMap{}}
	return saved, errors.Join(store.Decode(r, node.GetCatalog(), saved.GetCatalog()), store.Decode(r, node.GetConfig(), saved.GetConfig()))
}

// ImportedReport returns the report of another tool's run, by its sum.
func ImportedReport(r store.ContentReader, sum string) (*suilv1.Report, error) {
	var report suilv1.Report
	if err := store.Decode(r, sum, &report); err != nil {
		return nil, err
	}
	return &report, nil
}

// FindReport returns the report of a node in a run, which is named as for Find.
func FindReport(r Reader, run, name string) (*suilv1.Report, error) {
	node, repeated, err := findNode(r, run, name)
	if err != nil {
		return nil, err
	}
	report, err := Report(r, node)
	if report == nil {
		return nil, cmp.Or(err, lacks("report", node))
	}
	if repeated {
		ledgerrow.ForgetTimes(report) // They are the later run's.
	}
	return report, err
}

// FindCatalog is FindReport for the catalogue and config.
func FindCatalog(r Reader, run, name string) (*suilv1.GetRunCatalogResponse, error) {
	node, _, err := findNode(r, run, name)
	if err != nil {
		return nil, err
	}
	saved, err := Catalog(r, node)
	if saved == nil {
		return nil, cmp.Or(err, lacks("catalogue", node))
	}
	return saved, err
}

// findNode returns a node's part in a run, or in the later, identical run that is kept in its place.
func findNode(r Reader, run, name string) (_ *storev1.RunNode, repeated bool, _ error) {
	run, err := completeID(r, run, name)
	if err != nil {
		return nil, false, err
	}
	if repeat, err := repeatOf(r, run, name); repeat != nil || err != nil {
		return repeat, true, err
	}
	record, err := Find(r, run)
	if err != nil {
		return nil, false, err
	}
	node, err := r.RunNode(record.GetInfo().GetId(), name)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.NotFound.Errorf("run %s does not include the node %q", record.GetInfo().GetId(), name)
	}
	return node, false, err
}

func lacks(what string, node *storev1.RunNode) error {
	return fault.NotFound.Errorf("run %s has no %s of %s", node.GetRunId(), what, node.GetNode())
}

// Nodes returns all the nodes of a run, in its order.
func Nodes(r store.RunReader, run string) ([]*storev1.RunNode, error) {
	return r.RunNodes(run, store.Page[int32]{Limit: math.MaxInt})
}
