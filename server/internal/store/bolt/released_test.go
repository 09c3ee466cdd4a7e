package bolt_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// The tests in test/upgrade cannot see this, since they have no secret of the release's tokens.
func TestAReleasedIdempotencyKeyStaysWithItsActor(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	packed, err := os.Open("../../../../test/upgrade/testdata/267261a/bolt.db.gz")
	check(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(err)
	data, err := io.ReadAll(unpacked)
	check(err)
	path := filepath.Join(t.TempDir(), "store.db")
	check(os.WriteFile(path, data, 0o600))
	s, err := bolt.Open(path, ledgerrow.AccountID(ledgerrow.DefaultAccount))
	check(err)
	defer s.Close()

	run, err := store.Get(t.Context(), s, func(r store.Reader) (*storev1.Run, error) {
		request, err := r.Request("user:admin deploy-2")
		if err != nil {
			return nil, err
		}
		return r.Run(request.GetRunId())
	})
	if err != nil || run.GetInfo().GetTriggeredBy() != "user:admin" {
		t.Errorf("got %v, %v", run, err)
	}
}
