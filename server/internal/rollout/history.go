package rollout

import (
	"cmp"
	"context"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Find returns the run that a caller names: by its id, a unique prefix or suffix
// of it, or "latest", which passes over scheduled runs.
func Find(r store.Reader, name string) (*storev1.Run, error) {
	switch name {
	case "":
		return nil, fault.Invalid.Errorf("no run is named")
	case "latest":
		runs, err := r.AskedRuns(store.Page[string]{Limit: 1})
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
		return nil, fault.Invalid.Errorf("more than one run starts or ends with %q", name)
	default:
		return r.Run(ids[0])
	}
}

// Get returns a run, named as for Find, as the API shows it.
func Get(r store.Reader, name string) (*suilv1.Run, error) {
	record, err := Find(r, name)
	if err != nil {
		return nil, err
	}
	return Describe(r, record)
}

// Describe returns a run as the API shows it.
func Describe(r store.Reader, record *storev1.Run) (*suilv1.Run, error) {
	progress, err := r.Progress(record.GetInfo().GetId())
	return describe(record, progress), err
}

func describe(record *storev1.Run, progress *storev1.Progress) *suilv1.Run {
	info := proto.CloneOf(record.GetInfo())
	info.Counts, info.Message = proto.CloneOf(progress.GetCounts()), progress.GetReason()
	return info
}

// DescribeNode returns a node's part in a run as the API shows it.
func DescribeNode(r store.Reader, node *storev1.RunNode) (described *suilv1.RunNode, err error) {
	described = &suilv1.RunNode{Node: node.GetNode(), Wave: node.GetWave(), State: node.GetState(), Message: node.GetMessage()}
	if node.GetRowId() != "" {
		described.Row, err = r.Row(node.GetRowId())
	}
	return described, err
}

// Report returns the report of a node in a run, or nil if it has not ended.
func Report(r store.Reader, node *storev1.RunNode) (*suilv1.Report, error) {
	if node.GetReport() == "" {
		return nil, ifExpired("the report", node)
	}
	var report suilv1.Report
	return &report, store.Decode(r, node.GetReport(), &report)
}

// Catalog returns the catalogue and config that a run saved for a node, or nil
// if it saved none.
func Catalog(r store.Reader, node *storev1.RunNode) (*suilv1.GetRunCatalogResponse, error) {
	if node.GetCatalog() == "" {
		return nil, ifExpired("the catalogue", node)
	}
	saved := &suilv1.GetRunCatalogResponse{Catalog: &suilv1.Catalog{}, Config: &suilv1.ValueMap{}}
	return saved, errors.Join(store.Decode(r, node.GetCatalog(), saved.GetCatalog()), store.Decode(r, node.GetConfig(), saved.GetConfig()))
}

// FindReport returns the report of a node in a run, which is named as for Find.
func FindReport(r store.Reader, run, name string) (*suilv1.Report, error) {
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
func FindCatalog(r store.Reader, run, name string) (*suilv1.GetRunCatalogResponse, error) {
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

// findNode returns a node's part in a run, or in the repeat that is kept in its place.
func findNode(r store.Reader, run, name string) (_ *storev1.RunNode, repeated bool, _ error) {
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

func allNodes(r store.Reader, run string) ([]*storev1.RunNode, error) {
	return r.RunNodes(run, store.Page[int32]{Limit: math.MaxInt})
}

func names(nodes []*storev1.RunNode) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.GetNode()
	}
	return names
}

// Watch sends the events of a run that follow the one numbered after, and
// returns when it has sent the last. A slow send holds up nothing else.
func (e *Engine) Watch(ctx context.Context, name string, after int64, send func(*suilv1.Event) error) error {
	const batch = 128
	record, err := store.Get(ctx, e.store, func(r store.Reader) (*storev1.Run, error) { return Find(r, name) })
	if err != nil {
		return err
	}
	id := record.GetInfo().GetId()
	published, unsubscribe := e.store.Subscribe(eventsTopic(id))
	defer unsubscribe()
	for {
		var events []*suilv1.Event
		var progress *storev1.Progress
		err := e.store.View(ctx, func(r store.Reader) (err error) {
			if progress, err = r.Progress(id); err == nil {
				events, err = r.Events(id, store.Page[int64]{After: after, Limit: batch})
			}
			if err == nil && progress.GetOver() {
				err = checkWatchable(r, id)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := send(event); err != nil {
				return err
			}
			after = event.GetSequence()
		}
		if len(events) == batch {
			continue
		}
		if progress.GetOver() {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-published:
		}
	}
}
