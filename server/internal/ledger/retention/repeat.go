package retention

import (
	"cmp"
	"errors"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Fingerprint returns a digest that two reports share if they differ only in their timings,
// and in their sealed parts, which are new each time. What is withheld still counts, by its digests.
func Fingerprint(report *suilv1.Report) (string, error) {
	report = proto.CloneOf(report)
	ledgerrow.ForgetTimes(report)
	for _, result := range report.GetResources() {
		result.Sealed = nil
	}
	content, err := store.Encode(report)
	return content.Sum, err
}

// Fold is for the transaction that ends a scheduled run. If the node's run before it was
// scheduled too, changed nothing and had the same result, only that one's row stays, and
// this run stands for it. So a node that stays as it is keeps one run, not a fortnight's.
//
// It is the earlier run that goes, since the watchers of this one have yet to read its end.
func Fold(tx Tx, id string) error {
	nodes, err := tx.RunNodes(id, store.Page[int32]{Limit: 1})
	if len(nodes) == 0 {
		return err
	}
	later := nodes[0]
	previous, err := store.Optional(tx.PreviousRun(later.GetNode(), id))
	if previous == "" {
		return err
	}
	earlier, err := tx.RunNode(previous, later.GetNode())
	if err != nil || !sameResult(earlier, later) {
		return err
	}
	record, err := tx.BriefRun(previous)
	run := record.GetInfo()
	if err != nil || run.GetTrigger() != suilv1.Trigger_TRIGGER_INTERVAL || run.GetFinishedAt() == nil || record.GetApproved() {
		return err
	}
	row, err := tx.Row(earlier.GetRowId())
	if err != nil || ledgerrow.MayHaveChanged(row) {
		return err
	}
	later.Repeats = cmp.Or(earlier.GetRepeats(), previous)
	return errors.Join(releaseDetail(tx, earlier), deleteRun(tx, run), tx.PutRunNode(later))
}

func sameResult(a, b *storev1.RunNode) bool {
	return a.GetFingerprint() != "" && a.GetFingerprint() == b.GetFingerprint() &&
		a.GetCatalog() == b.GetCatalog() && a.GetConfig() == b.GetConfig()
}
