package ledger

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// ImportRef starts the report_ref of an imported row: "import/<sum of the report>".
const ImportRef = "import"

// Import adds the runs that the ledger lacks, and reports for each run whether it
// did. They are added in the order they ran, since each is judged by the one before.
func Import(ctx context.Context, s store.Store, actor string, runs []importer.Run) (added []bool, err error) {
	const batch = 200
	order := make([]int, len(runs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return runs[a].Row.GetStartedAt().AsTime().Compare(runs[b].Row.GetStartedAt().AsTime())
	})
	added = make([]bool, len(runs))
	for some := range slices.Chunk(order, batch) {
		err := s.Update(ctx, func(tx store.Tx) (err error) {
			for _, i := range some {
				if added[i], err = importRun(tx, actor, runs[i]); err != nil {
					break
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

type importTx interface {
	Tx
	store.ContentTx
	store.ExpiryTx
}

func importRun(tx importTx, actor string, run importer.Run) (added bool, err error) {
	if known, err := tx.HasImport(run.Key); known || err != nil {
		return false, err
	}
	sum, err := store.PutMessage(tx, run.Report)
	if err != nil {
		return false, err
	}
	row := proto.CloneOf(run.Row)
	row.Id, row.AccountId, row.ResourceId = ledgerrow.NewID(), tx.Account().String(), ledgerrow.MachineID(tx.Account(), row.GetNode())
	row.TriggeredBy, row.ReportRef = actor, ImportRef+"/"+sum
	if !ledgerrow.MayHaveChanged(row) { // Otherwise its report stays as long as the row.
		err = tx.PutExpiring(&storev1.Expiring{Since: timestamppb.Now(), Subject: &storev1.Expiring_RowId{RowId: row.GetId()}, Report: sum})
	}
	if err := errors.Join(err, tx.PutImport(run.Key)); err != nil {
		return false, err
	}
	return true, Record(tx, row, run.Report, nil)
}
