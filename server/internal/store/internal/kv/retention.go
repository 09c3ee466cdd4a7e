package kv

import (
	"errors"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	retentions  table = "retention"      // "own"
	perishables table = "perishable"     // since, subject
	uncompared  table = "uncompared run" // since, run
)

func (t *Tx) Retention() (time.Duration, error) {
	retention, err := get[durationpb.Duration](t, retentions, key("own"))
	return retention.AsDuration(), err
}

func (t *Tx) PutRetention(retention time.Duration) error {
	return t.put(retentions, key("own"), durationpb.New(retention))
}

func perishableKey(p *storev1.Expiring) key {
	return key{}.number(p.GetSince().AsTime().UnixMicro()).last(p.GetRunId() + p.GetRowId())
}

func (t *Tx) Expiring(limit int) ([]*storev1.Expiring, error) {
	return list[storev1.Expiring](t.rising(perishables, nil, nil), limit)
}

func (t *Tx) PutExpiring(p *storev1.Expiring) error {
	return t.put(perishables, perishableKey(p), p)
}

func (t *Tx) DeleteExpiring(p *storev1.Expiring) error {
	return t.delete(perishables, perishableKey(p))
}

func (t *Tx) Uncompared(limit int) ([]*storev1.Expiring, error) {
	return list[storev1.Expiring](t.rising(uncompared, nil, nil), limit)
}

func (t *Tx) PutUncompared(p *storev1.Expiring) error {
	return t.put(uncompared, perishableKey(p), p)
}

func (t *Tx) DeleteUncompared(p *storev1.Expiring) error {
	return t.delete(uncompared, perishableKey(p))
}

func (t *Tx) NextRun(node, id string) (string, error) {
	for _, next := range t.rising(runsByNode, text(node), text(node).last(id)) {
		return string(next), nil
	}
	return "", fmt.Errorf("%s %w", runs, store.ErrNotFound)
}

func (t *Tx) DeleteEvents(run string, limit int) (int, error) {
	var keys []key
	for k := range t.rising(events, text(run), nil) {
		if len(keys) == limit {
			break
		}
		keys = append(keys, k)
	}
	for _, k := range keys {
		if err := t.delete(events, k); err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}

func (t *Tx) DeleteRun(id string) error {
	nodes, err := t.RunNodes(id, store.Page[int32]{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	errs := []error{t.delete(runs, key(id)), t.delete(runsBySuffix, backwards(id)), t.delete(askedRuns, key(id)), t.delete(progresses, key(id))}
	for _, node := range nodes {
		position := int64(node.GetPosition())
		errs = append(errs,
			t.delete(runNodes, text(id).last(node.GetNode())),
			t.delete(runOrder, text(id).number(position)),
			t.delete(runsByNode, text(node.GetNode()).last(id)),
			t.delete(pendingNodes, text(id).number(int64(node.GetLane())).number(position)),
		)
	}
	return errors.Join(errs...)
}
