package kv

import (
	"errors"
	"math"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	runs         table = "run"           // id
	runsBySuffix table = "run by suffix" // id backwards -> id
	runsByNode   table = "run by node"   // node, id -> id
	progresses   table = "progress"      // run
	activeRuns   table = "active run"    // run -> run
	runNodes     table = "run node"      // run, node
	runOrder     table = "run order"     // run, position -> key in runNodes
	pendingNodes table = "pending node"  // run, lane, position -> key in runNodes
	claims       table = "claim"         // node
	events       table = "event"         // run, sequence
	requests     table = "request"       // idempotency key
)

func backwards(s string) key {
	k := key(s)
	slices.Reverse(k)
	return k
}

func (t *Tx) Run(id string) (*storev1.Run, error) {
	return get[storev1.Run](t, runs, key(id))
}

func (t *Tx) FindRuns(fragment string, limit int) ([]string, error) {
	var ids []string
	bySuffix := t.through(t.rising(runsBySuffix, backwards(fragment), nil), runs)
	for _, found := range []entries{t.rising(runs, key(fragment), nil), bySuffix} {
		for id := range found {
			if len(ids) == limit {
				break
			}
			if !slices.Contains(ids, string(id)) {
				ids = append(ids, string(id))
			}
		}
	}
	return ids, nil
}

func (t *Tx) Runs(node string, page store.Page[string]) ([]*storev1.Run, error) {
	if node == "" {
		return list[storev1.Run](t.falling(runs, nil, key{}.after(page.After)), page.Limit)
	}
	index := t.falling(runsByNode, text(node), text(node).after(page.After))
	return list[storev1.Run](t.through(index, runs), page.Limit)
}

func (t *Tx) PutRun(run *storev1.Run) error {
	id := run.GetInfo().GetId()
	return errors.Join(t.put(runs, key(id), run), t.indexRequestedRun(run.GetInfo()), t.putBytes(runsBySuffix, backwards(id), key(id)))
}

func (t *Tx) Progress(run string) (*storev1.Progress, error) {
	return get[storev1.Progress](t, progresses, key(run))
}

func (t *Tx) ActiveRuns() ([]*storev1.Progress, error) {
	return list[storev1.Progress](t.through(t.rising(activeRuns, nil, nil), progresses), math.MaxInt)
}

func (t *Tx) PutProgress(progress *storev1.Progress) error {
	id := key(progress.GetRunId())
	if err := t.put(progresses, id, progress); err != nil {
		return err
	}
	if progress.GetOver() {
		return t.delete(activeRuns, id)
	}
	return t.putBytes(activeRuns, id, id)
}

func (t *Tx) RunNode(run, node string) (*storev1.RunNode, error) {
	return get[storev1.RunNode](t, runNodes, text(run).last(node))
}

func (t *Tx) RunNodes(run string, page store.Page[int32]) ([]*storev1.RunNode, error) {
	index := t.rising(runOrder, text(run), text(run).number(int64(page.After)))
	return list[storev1.RunNode](t.through(index, runNodes), page.Limit)
}

func (t *Tx) PendingNodes(run string, lane int32, page store.Page[int32]) ([]*storev1.RunNode, error) {
	prefix := text(run).number(int64(lane))
	index := t.rising(pendingNodes, prefix, prefix.number(int64(page.After)))
	return list[storev1.RunNode](t.through(index, runNodes), page.Limit)
}

func (t *Tx) PutRunNode(node *storev1.RunNode) error {
	run, position := node.GetRunId(), int64(node.GetPosition())
	k := text(run).last(node.GetNode())
	if !t.has(runNodes, k) {
		err := errors.Join(
			t.putBytes(runOrder, text(run).number(position), k),
			t.putBytes(runsByNode, text(node.GetNode()).last(run), key(run)),
		)
		if err != nil {
			return err
		}
	}
	if err := t.put(runNodes, k, node); err != nil {
		return err
	}
	pending := text(run).number(int64(node.GetLane())).number(position)
	if node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_PENDING {
		return t.putBytes(pendingNodes, pending, k)
	}
	return t.delete(pendingNodes, pending)
}

func (t *Tx) Claims() ([]*storev1.Claim, error) {
	return list[storev1.Claim](t.rising(claims, nil, nil), math.MaxInt)
}

func (t *Tx) PutClaim(claim *storev1.Claim) error {
	return t.put(claims, key(claim.GetNode()), claim)
}

func (t *Tx) DeleteClaim(node string) error {
	return t.delete(claims, key(node))
}

func (t *Tx) Events(run string, page store.Page[int64]) ([]*suilv1.Event, error) {
	return list[suilv1.Event](t.rising(events, text(run), text(run).number(page.After)), page.Limit)
}

func (t *Tx) AppendEvents(run string, added ...*suilv1.Event) error {
	var sequence int64
	for last := range t.falling(events, text(run), nil) {
		sequence = key(last).finalNumber()
		break
	}
	for _, event := range added {
		sequence++
		event.Sequence = sequence
		if err := t.put(events, text(run).number(sequence), event); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) Request(idempotencyKey string) (*storev1.Request, error) {
	return get[storev1.Request](t, requests, key(idempotencyKey))
}

func (t *Tx) PutRequest(request *storev1.Request) error {
	return t.put(requests, key(request.GetKey()), request)
}
