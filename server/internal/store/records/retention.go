package records

import (
	"errors"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	retentions  table = "retention"   // "own"
	perishables table = "perishable"  // since, subject
	contentUses table = "content use" // sum
)

func (t *Tx) Retention() (time.Duration, error) {
	retention, err := get[durationpb.Duration](t, retentions, key("own"))
	return retention.AsDuration(), err
}

func (t *Tx) PutRetention(retention time.Duration) error {
	return t.put(retentions, key("own"), durationpb.New(retention))
}

func perishableKey(p *storev1.Perishable) key {
	return key{}.number(p.GetSince().AsTime().UnixMicro()).last(p.GetRunId() + p.GetRowId())
}

func (t *Tx) Perishables(limit int) ([]*storev1.Perishable, error) {
	return list[storev1.Perishable](t.rising(perishables, nil, nil), limit)
}

func (t *Tx) PutPerishable(p *storev1.Perishable) error {
	return t.put(perishables, perishableKey(p), p)
}

func (t *Tx) DeletePerishable(p *storev1.Perishable) error {
	return t.delete(perishables, perishableKey(p))
}

func (t *Tx) uses(sum string) (int64, error) {
	uses, err := decode[wrapperspb.Int64Value](t.peek(contentUses, key(sum)))
	return uses.GetValue(), err
}

func (t *Tx) UseContent(sum string) (bool, error) {
	uses, err := t.uses(sum)
	if err != nil {
		return false, err
	}
	return uses == 0, t.put(contentUses, key(sum), wrapperspb.Int64(uses+1))
}

func (t *Tx) ReleaseContent(sum string) error {
	switch uses, err := t.uses(sum); {
	case err != nil || uses == 0:
		return err
	case uses > 1:
		return t.put(contentUses, key(sum), wrapperspb.Int64(uses-1))
	}
	for index := 0; t.has(chunks, chunkKey(sum, index)); index++ {
		if err := t.delete(chunks, chunkKey(sum, index)); err != nil {
			return err
		}
	}
	return t.delete(contentUses, key(sum))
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
