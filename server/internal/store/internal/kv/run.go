package kv

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	runs          table = "run"           // id
	briefRuns     table = "brief run"     // id, only for a large run
	runsBySuffix  table = "run by suffix" // id backwards -> id
	runsByNode    table = "run by node"   // node, id -> id
	requestedRuns table = "asked run"     // id -> id
	progresses    table = "progress"      // run
	activeRuns    table = "active run"    // run -> run
	runNodes      table = "run node"      // run, node
	runOrder      table = "run order"     // run, position -> key in runNodes
	pendingNodes  table = "pending node"  // run, lane, position -> key in runNodes
	claims        table = "claim"         // node
	events        table = "event"         // run, sequence
	requests      table = "request"       // idempotency key
)

func backwards(s string) key {
	k := key(s)
	slices.Reverse(k)
	return k
}

func (t *Tx) Run(id string) (*storev1.Run, error) {
	return withSort(get[storev1.Run](t, runs, key(id)))
}

func (t *Tx) BriefRun(id string) (*storev1.Run, error) {
	if value := t.peek(briefRuns, key(id)); value != nil {
		return withSort(decode[storev1.Run](value))
	}
	return t.Run(id)
}

// withSort gives a run of a hold that format 1 or 2 stored the sort that it now has.
func withSort(run *storev1.Run, err error) (*storev1.Run, error) {
	if run.GetOfHold() { //nolint:staticcheck // Old records have it.
		run.OfHold, run.Sort = false, &storev1.Run_Hold{Hold: &storev1.HoldRun{}} //nolint:staticcheck // Likewise.
	}
	return run, err
}

func listRuns(from entries, limit int) ([]*storev1.Run, error) {
	found, err := list[storev1.Run](from, limit)
	for i, run := range found {
		found[i], _ = withSort(run, nil)
	}
	return found, err
}

// putBrief keeps a second, small record of a run that has many targets or problems.
func (t *Tx) putBrief(run *storev1.Run) error {
	const large = 2048
	id := key(run.GetInfo().GetId())
	if proto.Size(run) < large {
		return t.delete(briefRuns, id)
	}
	brief := proto.CloneOf(run)
	brief.Info.Targets, brief.Info.Problems = nil, nil
	return t.put(briefRuns, id, brief)
}

func (t *Tx) FindRuns(fragment string, limit int) ([]string, error) {
	ids := listKeys(t.ascending(runs, key(fragment), nil), limit)
	for _, id := range listKeys(t.through(t.ascending(runsBySuffix, backwards(fragment), nil), runs), limit) {
		if len(ids) < limit && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (t *Tx) Runs(node string, page store.Page[string]) ([]*storev1.Run, error) {
	if node == "" {
		return listRuns(t.descending(runs, nil, key{}.after(page.After)), page.Limit)
	}
	index := t.descending(runsByNode, text(node), text(node).after(page.After))
	return listRuns(t.through(index, runs), page.Limit)
}

func (t *Tx) PutRun(run *storev1.Run) error {
	id := run.GetInfo().GetId()
	return errors.Join(
		t.put(runs, key(id), run),
		t.putBrief(run),
		t.putBytes(runsBySuffix, backwards(id), key(id)),
		t.indexIf(requestedRuns, key(id), key(id), run.GetInfo().GetTrigger() != suilv1.Trigger_TRIGGER_INTERVAL),
	)
}

func (t *Tx) Progress(run string) (*storev1.Progress, error) {
	return get[storev1.Progress](t, progresses, key(run))
}

func (t *Tx) ActiveRuns() ([]*storev1.Progress, error) {
	return list[storev1.Progress](t.through(t.ascending(activeRuns, nil, nil), progresses), math.MaxInt)
}

func (t *Tx) PutProgress(progress *storev1.Progress) error {
	id := key(progress.GetRunId())
	return errors.Join(t.put(progresses, id, progress), t.indexIf(activeRuns, id, id, !progress.GetOver()))
}

func (t *Tx) RunNode(run, node string) (*storev1.RunNode, error) {
	return get[storev1.RunNode](t, runNodes, text(run).last(node))
}

func (t *Tx) RunNodes(run string, page store.Page[int32]) ([]*storev1.RunNode, error) {
	index := t.ascending(runOrder, text(run), text(run).number(int64(page.After)))
	return list[storev1.RunNode](t.through(index, runNodes), page.Limit)
}

func (t *Tx) PendingNodes(run string, lane int32, page store.Page[int32]) ([]*storev1.RunNode, error) {
	prefix := text(run).number(int64(lane))
	index := t.ascending(pendingNodes, prefix, prefix.number(int64(page.After)))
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
	pending := node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_PENDING
	return errors.Join(t.put(runNodes, k, node), t.indexIf(pendingNodes, pendingKey(node), k, pending))
}

func (t *Tx) SwapRunNodes(a, b *storev1.RunNode) error {
	errs := []error{t.delete(pendingNodes, pendingKey(a)), t.delete(pendingNodes, pendingKey(b))}
	a.Position, b.Position, a.Wave, b.Wave = b.GetPosition(), a.GetPosition(), b.GetWave(), a.GetWave()
	for _, node := range []*storev1.RunNode{a, b} {
		run := text(node.GetRunId())
		errs = append(errs, t.putBytes(runOrder, run.number(int64(node.GetPosition())), run.last(node.GetNode())), t.PutRunNode(node))
	}
	return errors.Join(errs...)
}

func pendingKey(node *storev1.RunNode) key {
	return text(node.GetRunId()).number(int64(node.GetLane())).number(int64(node.GetPosition()))
}

func (t *Tx) Claims() ([]*storev1.Claim, error) {
	return list[storev1.Claim](t.ascending(claims, nil, nil), math.MaxInt)
}

func (t *Tx) PutClaim(claim *storev1.Claim) error {
	if node := claim.GetDrained(); node != "" {
		return t.put(claims, drainedKey(node), claim)
	}
	return t.put(claims, key(claim.GetNode()), claim)
}

// drainedKey is no node's name, since those have no space.
func drainedKey(node string) key { return key("drained " + node) }

func (t *Tx) DeleteDrained(node string) error {
	return t.delete(claims, drainedKey(node))
}

func (t *Tx) DeleteClaim(node string) error {
	return t.delete(claims, key(node))
}

func (t *Tx) Events(run string, page store.Page[int64]) ([]*suilv1.Event, error) {
	return list[suilv1.Event](t.ascending(events, text(run), text(run).number(page.After)), page.Limit)
}

func (t *Tx) AppendEvents(run string, added ...*suilv1.Event) error {
	var sequence int64
	for last := range t.descending(events, text(run), nil) {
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

func (t *Tx) DeleteRequest(idempotencyKey string) error {
	return t.delete(requests, key(idempotencyKey))
}

func (t *Tx) PutRequest(request *storev1.Request) error {
	return t.put(requests, key(request.GetKey()), request)
}

func (t *Tx) NextRun(node, id string) (string, error) {
	for _, next := range t.ascending(runsByNode, text(node), text(node).last(id)) {
		return string(next), nil
	}
	return "", fmt.Errorf("%s %w", runs, store.ErrNotFound)
}

func (t *Tx) PreviousRun(node, id string) (string, error) {
	for _, previous := range t.descending(runsByNode, text(node), text(node).last(id)) {
		return string(previous), nil
	}
	return "", fmt.Errorf("%s %w", runs, store.ErrNotFound)
}

func (t *Tx) DeleteEvents(run string, limit int) (int, error) {
	keys := listKeys(t.ascending(events, text(run), nil), limit)
	for _, k := range keys {
		if err := t.delete(events, key(k)); err != nil {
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
	errs := []error{
		t.delete(runs, key(id)), t.delete(briefRuns, key(id)), t.delete(runsBySuffix, backwards(id)),
		t.delete(requestedRuns, key(id)), t.delete(progresses, key(id)),
	}
	for _, node := range nodes {
		errs = append(errs,
			t.delete(runNodes, text(id).last(node.GetNode())),
			t.delete(runOrder, text(id).number(int64(node.GetPosition()))),
			t.delete(runsByNode, text(node.GetNode()).last(id)),
			t.delete(pendingNodes, pendingKey(node)),
		)
	}
	return errors.Join(errs...)
}

func (t *Tx) RequestedRuns(page store.Page[string]) ([]*storev1.Run, error) {
	return listRuns(t.through(t.descending(requestedRuns, nil, key{}.after(page.After)), runs), page.Limit)
}
