package ledger

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// noteActivity counts the run in the hour in which it finished. A quiet run costs no read and no write.
func (r *recorder) noteActivity(c *suilv1.RunChanges, indexed bool) error {
	var add suilv1.Activity
	switch row := r.row; {
	case row.GetNoop() && !scheduled(row):
		return nil
	case failed(row):
		add.Failed = 1
	case indexed && c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED:
		add.Drifted = 1
	case row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED:
		add.Changed = 1
	default:
		return nil
	}
	start := r.row.GetFinishedAt().AsTime().Truncate(time.Hour)
	hour, err := store.Optional(r.tx.Activity(start))
	if err != nil {
		return err
	}
	return r.tx.PutActivity(&suilv1.Activity{
		Start:   timestamppb.New(start),
		Changed: hour.GetChanged() + add.GetChanged(),
		Drifted: hour.GetDrifted() + add.GetDrifted(),
		Failed:  hour.GetFailed() + add.GetFailed(),
	})
}
