package bolt

import (
	"bytes"
	"iter"
	"sync/atomic"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store/records"
)

// tables implements records.Tables with the buckets in an account's bucket.
type tables struct {
	tx      *bbolt.Tx
	account []byte
	touched *atomic.Int64
}

func (s *Store) newTx(tx *bbolt.Tx, account uuid.UUID) *records.Tx {
	return records.NewTx(account, tables{tx, []byte(account.String()), &s.touched}, nil)
}

func (t tables) bucket(table string) *bbolt.Bucket {
	account := t.tx.Bucket(t.account)
	if account == nil {
		return nil
	}
	return account.Bucket([]byte(table))
}

func (t tables) Get(table string, keys ...[]byte) [][]byte {
	values := make([][]byte, len(keys))
	if bucket := t.bucket(table); bucket != nil {
		for i, key := range keys {
			values[i] = bucket.Get(key)
			t.touch(values[i])
		}
	}
	return values
}

func (t tables) Has(table string, key []byte) bool {
	return t.Get(table, key)[0] != nil
}

// Scan must not go backwards over what its own transaction deleted: bbolt's Prev
// stops at an emptied page.
func (t tables) Scan(table string, from, to []byte, backwards bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		bucket := t.bucket(table)
		if bucket == nil {
			return
		}
		c := bucket.Cursor()
		key, value := c.Seek(from)
		step := c.Next
		if backwards {
			key, value = lastBefore(c, to)
			step = c.Prev
		}
		for key != nil && bytes.Compare(key, from) >= 0 && (to == nil || bytes.Compare(key, to) < 0) && yield(key, value) {
			key, value = step()
		}
	}
}

func lastBefore(c *bbolt.Cursor, bound []byte) (key, value []byte) {
	if bound != nil {
		if key, _ := c.Seek(bound); key != nil {
			return c.Prev()
		}
	}
	return c.Last()
}

func (t tables) Put(table string, key, value []byte) error {
	account, err := t.tx.CreateBucketIfNotExists(t.account)
	if err != nil {
		return err
	}
	bucket, err := account.CreateBucketIfNotExists([]byte(table))
	if err != nil {
		return err
	}
	t.touch(value)
	return bucket.Put(key, value)
}

func (t tables) Delete(table string, key []byte) error {
	if bucket := t.bucket(table); bucket != nil {
		return bucket.Delete(key)
	}
	return nil
}
