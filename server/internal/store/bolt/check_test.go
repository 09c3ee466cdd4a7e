package bolt

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store"
)

func TestCheckFindsARecordThatDoesNotDecode(t *testing.T) {
	for _, table := range []string{"run", "machine", "token", "packed row", "piece", "content"} {
		s := filledStore(t)
		must(t, s.update(func(tx *bbolt.Tx) error {
			return tables{tx, []byte(uuid.Nil.String()), s}.Put(table, []byte("key"), make([]byte, 32))
		}))
		must(t, s.Close())
		wantDamage(t, table, s.path, CheckFile(s.path))
	}
}

func TestAFileWhoseBytesChangedIsNeitherReadNorPassed(t *testing.T) {
	for _, size := range []int{10, store.ChunkSize, store.ChunkSize + 10} {
		s, data := filledStore(t), bytes.Repeat([]byte("a"), size)
		sum, loader := fmt.Sprintf("%x", sha256.Sum256(data)), store.NewLoader(s)
		must(t, loader.Add(t.Context(), sum, int64(size), bytes.NewReader(data)))
		must(t, loader.Flush(t.Context(), func(tx store.Tx) error {
			return tx.PutChunk(strings.Repeat("0", len(sum)), 0, make([]byte, store.ChunkSize)) // An upload that did not end.
		}))
		must(t, s.Check())

		data[0] = 'b'
		must(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.PutChunk(sum, 0, data[:min(size, store.ChunkSize)]) }))
		if got, err := io.ReadAll(store.OpenFile(s, sum, int64(size))); err == nil || !strings.Contains(err.Error(), "damaged") || len(got) == size {
			t.Errorf("read %d of %d bytes, with the error %v", len(got), size, err)
		}
		if n, err := store.OpenFile(s, sum, int64(size)).ReadAt(make([]byte, 1), 0); err == nil || n > 0 {
			t.Errorf("read the first of %d bytes, with the error %v", size, err)
		}
		must(t, s.Close())
		wantDamage(t, fmt.Sprint(size, " bytes"), s.path, CheckFile(s.path))
	}
}
