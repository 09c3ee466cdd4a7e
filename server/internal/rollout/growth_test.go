package rollout_test

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

func TestAQuietRunAddsAtMost300Bytes(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests with very large inputs")
	}
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		const nodes, rounds = 10, 200
		measure := func() (bytes int64, rows []*suilv1.ConvergenceRun) {
			// A snapshot has every page that was ever used, the free ones too.
			file, err := os.Create(filepath.Join(f.TempDir(), "snapshot"))
			f.Check(err)
			defer file.Close()
			f.Check(f.Store.(*bolt.Store).Snapshot(file))
			bytes, err = file.Seek(0, io.SeekCurrent)
			f.Check(err)
			return bytes, fakefleet.Read(f, func(r store.Reader) ([]*suilv1.ConvergenceRun, error) {
				return r.Rows(store.Page[string]{Limit: math.MaxInt})
			})
		}
		f.Push(fakefleet.NewSite("quiet", nodes, "schedule: {interval: 10s}\n"))
		f.Apply()
		time.Sleep(30 * 10 * time.Second) // Until the file has the free pages that commits need.
		before, earlier := measure()
		time.Sleep(rounds * 10 * time.Second)
		after, rows := measure()

		runs := int64(len(rows) - len(earlier))
		f.Logf("%d runs added %d bytes each", runs, (after-before)/runs)
		if runs < nodes*(rounds-1) || after-before > 300*runs {
			f.Errorf("%d rows and %d bytes were added", runs, after-before)
		}
		for _, row := range rows[nodes : len(rows)-nodes] {
			report := fakefleet.Read(f, func(r store.Reader) (*suilv1.Report, error) {
				return history.FindReport(r, row.GetExternalRef(), row.GetNode())
			})
			if row.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED || report.GetCatalogDigest() != row.GetConfigRevision() {
				f.Fatalf("the row %v has the report %v", row, report)
			}
		}
	})
}
