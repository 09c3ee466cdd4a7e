package bolt

import (
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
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
