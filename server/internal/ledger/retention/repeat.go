package retention

import (
	"cmp"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// dropRepeated removes the scheduled run before this one on its node, if it changed
// nothing and this one had the same result. Its row stays, and this run stands for
// it from then on. So a node that stays as it is keeps one run, not a fortnight's.
func dropRepeated(tx sweepTx, id string) error {
	nodes, err := tx.RunNodes(id, store.Page[int32]{Limit: 1})
	if len(nodes) == 0 {
		return err // It has expired.
	}
	later := nodes[0]
	runs, err := tx.Runs(later.GetNode(), store.Page[string]{After: id, Limit: 1})
	if len(runs) == 0 {
		return err
	}
	run := runs[0].GetInfo()
	if run.GetTrigger() != suilv1.Trigger_TRIGGER_INTERVAL || run.GetFinishedAt() == nil || runs[0].GetApproved() {
		return nil
	}
	earlier, err := tx.RunNode(run.GetId(), later.GetNode())
	if err != nil {
		return err
	}
	if same, err := sameResult(tx, earlier, later); !same {
		return err
	}
	if kept, err := expireNode(tx, earlier); kept || err != nil {
		return err
	}
	later.Repeats = cmp.Or(earlier.GetRepeats(), run.GetId())
	_, err = tx.DeleteEvents(run.GetId(), math.MaxInt)
	return errors.Join(err, tx.DeleteRun(run.GetId()), tx.PutRunNode(later),
		tx.DeleteExpiring(&storev1.Expiring{Since: run.GetFinishedAt(), Subject: &storev1.Expiring_RunId{RunId: run.GetId()}}))
}

// sameResult reports whether two runs saved the same for a node, apart from timings.
func sameResult(r store.ContentReader, a, b *storev1.RunNode) (bool, error) {
	switch {
	case a.GetReport() == "" || b.GetReport() == "" || a.GetCatalog() != b.GetCatalog() || a.GetConfig() != b.GetConfig():
		return false, nil
	case a.GetReport() == b.GetReport():
		return true, nil
	}
	var first, second suilv1.Report
	if err := errors.Join(store.Decode(r, a.GetReport(), &first), store.Decode(r, b.GetReport(), &second)); err != nil {
		return false, err
	}
	ledgerrow.ForgetTimes(&first)
	ledgerrow.ForgetTimes(&second)
	return proto.Equal(&first, &second), nil
}
