package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// places says which nodes a run takes out of their usual order. A node that will be skipped,
// such as a paused one, goes last. An automatic rollout starts with the nodes that failed the
// last one, and first with any of them that is paused, where it halts. Drained nodes
// come next, since the others may need their places under limits.
func places(r store.MachineReader, record *storev1.Run, nodes []*site.Node) (map[string]pace.Place, error) {
	all := make([]string, len(nodes))
	for i, node := range nodes {
		all[i] = node.Name
	}
	machines, err := r.MachinesOf(all)
	places := map[string]pace.Place{}
	for name, m := range machines {
		paused := len(machine.Pauses(m, time.Now())) > 0 && !record.GetInfo().GetOverridePause()
		switch retry := mustRetry(record, m); {
		case retry && paused:
			places[name] = pace.First
		case retry:
			places[name] = pace.Early
		case paused:
			places[name] = pace.Last
		case machine.Drained(m):
			places[name] = pace.Drained
		}
	}
	named := pace.Named(record.GetInfo())
	for _, node := range nodes {
		if isLocal(node) && !mayRunHere(record, node.Name, named[node.Name]) {
			places[node.Name] = pace.Last
		}
	}
	return places, err
}

// mustRetry reports whether a run has to pass on a machine before it goes to others.
func mustRetry(record *storev1.Run, m *storev1.Machine) bool {
	return record.GetAutomatic() && m.GetFailedRollout()
}

// takeTurn checks a node whose turn has come, and reports whether it starts.
// If not, it is skipped. So a pause, a freeze, or a later run, counts however late it came.
func takeTurn(tx Tx, record *storev1.Run, progress *storev1.Progress, node *storev1.RunNode) (starts bool, _ error) {
	if belongsElsewhere(record, node) {
		return false, skip(tx, progress, node, route.HowToName("apply", node.GetNode()))
	}
	if !progress.GetApply() {
		return true, nil
	}
	switch refusal, err := refusalOf(tx, record, nodeInRun(node)); {
	case err != nil:
		return false, err
	case refusal != nil && record.GetAutomatic(): // It takes what policy allows.
		return false, skip(tx, progress, node, refusal.Error())
	case refusal != nil:
		pace.Refuse(progress, node.GetNode(), refusal.Error())
		return false, skip(tx, progress, node, refusal.Error())
	}
	m, err := machine.Get(tx, node.GetNode())
	if err != nil {
		return false, err
	}
	info, last, pauses := record.GetInfo(), m.GetLastApply(), machine.Pauses(m, time.Now())
	if isAdHoc(record) {
		last = nil // It takes nothing from its revision, so no later one overtakes it.
	}
	switch {
	case last.GetOrder() > orderOf(record) && last.GetRunId() == "":
		return false, skip(tx, progress, node, "the store was restored since the first run, so a later one may have changed it")
	case last.GetOrder() > orderOf(record) && last.GetRevision() != info.GetRevision():
		return false, skip(tx, progress, node, fmt.Sprintf("the later run %s has taken it to revision %.12s", last.GetRunId(), last.GetRevision()))
	case len(pauses) == 0:
		return true, nil
	case info.GetOverridePause():
		node.Message = "its pause was overridden: " + machine.DescribePauses(pauses)
		return true, store.Audit(tx, info.GetTriggeredBy(), suilv1.AuditAction_AUDIT_ACTION_PAUSE_OVERRIDDEN, node.GetNode())
	case mustRetry(record, m):
		pace.Stop(progress, suilv1.RunState_RUN_STATE_HALTED,
			fmt.Sprintf("%s failed the last rollout and must go first, but it is %s", node.GetNode(), machine.DescribePauses(pauses)))
	}
	return false, skip(tx, progress, node, machine.DescribePauses(pauses))
}

// orderOf returns a run's place among runs. Ids sort by time.
func orderOf(record *storev1.Run) string {
	return cmp.Or(record.GetOrderedAs(), record.GetInfo().GetId())
}

func skip(tx Tx, progress *storev1.Progress, node *storev1.RunNode, why string) error {
	pace.CountSkipped(progress, node.GetNode(), node.GetNamed())
	node.State, node.Message = suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED, why
	finished := &suilv1.NodeFinished{Node: history.Part(node, nil)}
	event := &suilv1.Event{Node: node.GetNode(), Kind: &suilv1.Event_NodeFinished{NodeFinished: finished}}
	return errors.Join(tx.PutRunNode(node), history.Publish(tx, node.GetRunId(), event))
}

func countEarly(places map[string]pace.Place) (n int32) {
	for _, place := range places {
		if place.Retries() {
			n++
		}
	}
	return n
}
