package bolt

import (
	"bytes"
	"cmp"
	"iter"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store/internal/kv"
)

// appendFill is how full pages are packed when a key is added at the end of a table, as
// in those keyed by time. The default of a half leaves room that would never be used.
const appendFill = 0.9

// tables implements kv.Tables with the buckets in an account's bucket. Every call
// of bbolt is guarded: after a bad page, reads return nothing and the transaction fails.
type tables struct {
	tx      *bbolt.Tx
	account []byte
	store   *Store
}

func (s *Store) newTx(tx *bbolt.Tx, account uuid.UUID) *kv.Tx {
	return kv.NewTx(account, tables{tx, []byte(account.String()), s}, nil)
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
	t.store.guard(func() {
		if bucket := t.bucket(table); bucket != nil {
			for i, key := range keys {
				values[i] = bucket.Get(key)
				t.touch(values[i])
			}
		}
	})
	return values
}

func (t tables) Has(table string, key []byte) bool {
	return t.Get(table, key)[0] != nil
}

func (t tables) Scan(table string, from, to []byte, backwards bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var c *bbolt.Cursor
		move := func(step func() (key, value []byte)) (key, value []byte) {
			t.store.guard(func() { key, value = step() })
			return key, value
		}
		within := func(key []byte) bool { return key != nil && (to == nil || bytes.Compare(key, to) < 0) }
		first, value := move(func() (key, value []byte) {
			bucket := t.bucket(table)
			if bucket == nil {
				return nil, nil
			}
			c = bucket.Cursor()
			return c.Seek(from)
		})
		if !within(first) {
			return
		}
		if !backwards {
			for key := first; within(key) && yield(key, value); {
				key, value = move(c.Next)
			}
			return
		}
		key, value := move(func() (key, value []byte) { return lastBefore(c, to) })
		for key != nil && yield(key, value) && !bytes.Equal(key, first) {
			key, value = move(func() (key, value []byte) { return previous(c) })
		}
	}
}

// lastBefore returns the last entry below bound. There must be one.
func lastBefore(c *bbolt.Cursor, bound []byte) (key, value []byte) {
	if bound != nil {
		if key, _ := c.Seek(bound); key != nil {
			return previous(c)
		}
	}
	return c.Last()
}

// previous moves to the previous entry, which must exist. Prev alone returns nil at a
// page that this transaction has emptied.
func previous(c *bbolt.Cursor) (key, value []byte) {
	for key == nil {
		key, value = c.Prev()
	}
	return key, value
}

func (t tables) Put(table string, key, value []byte) (err error) {
	t.store.guard(func() { err = t.put(table, key, value) })
	return cmp.Or(t.store.damage(), err)
}

func (t tables) put(table string, key, value []byte) error {
	account, err := t.tx.CreateBucketIfNotExists(t.account)
	if err != nil {
		return err
	}
	bucket, err := account.CreateBucketIfNotExists([]byte(table))
	if err != nil {
		return err
	}
	if next, _ := bucket.Cursor().Seek(key); next == nil {
		bucket.FillPercent = appendFill
	}
	t.touch(value)
	return bucket.Put(key, value)
}

func (t tables) Delete(table string, key []byte) (err error) {
	t.store.guard(func() {
		if bucket := t.bucket(table); bucket != nil {
			err = bucket.Delete(key)
		}
	})
	return cmp.Or(t.store.damage(), err)
}
