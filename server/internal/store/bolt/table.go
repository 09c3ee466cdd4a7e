package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"suil.dev/suil/server/internal/store"
)

// tx implements store.Tx, and store.Reader if its transaction is read-only.
type tx struct {
	bolt    *bbolt.Tx
	account uuid.UUID
	topics  []string
	jobs    []store.Job
}

func (t *tx) Account() uuid.UUID { return t.account }

// A table names a bucket of an account. The name is also the word for one of
// its records in errors. A table is made by its first write.
type table string

// key is a record's key. Keys sort as their parts do.
type key []byte

// text returns a key that starts with s. The length keeps "a" from being a
// prefix of "ab", whatever bytes they hold.
func text(s string) key {
	return append(binary.AppendUvarint(nil, uint64(len(s))), s...)
}

// number extends a key by an integer.
func (k key) number(n int64) key {
	return binary.BigEndian.AppendUint64(slices.Clip(k), uint64(n)^1<<63)
}

// finalNumber returns the integer that a key ends with.
func (k key) finalNumber() int64 {
	return int64(binary.BigEndian.Uint64(k[len(k)-8:]) ^ 1<<63)
}

// last extends a key by its final part.
func (k key) last(s string) key {
	return append(slices.Clip(k), s...)
}

// after returns where a page of string keys under prefix starts: nil for the first.
func (k key) after(s string) key {
	if s == "" {
		return nil
	}
	return k.last(s)
}

func (t *tx) bucket(name table) *bbolt.Bucket {
	account := t.bolt.Bucket([]byte(t.account.String()))
	if account == nil {
		return nil
	}
	return account.Bucket([]byte(name))
}

// peek returns a value that is valid only in the transaction, or nil.
func (t *tx) peek(name table, k key) []byte {
	if bucket := t.bucket(name); bucket != nil {
		return bucket.Get(k)
	}
	return nil
}

func (t *tx) getBytes(name table, k key) ([]byte, error) {
	value := t.peek(name, k)
	if value == nil {
		return nil, fmt.Errorf("%s %w", name, store.ErrNotFound)
	}
	return bytes.Clone(value), nil
}

func (t *tx) getString(name table, k key) (string, error) {
	value, err := t.getBytes(name, k)
	return string(value), err
}

func (t *tx) putBytes(name table, k key, value []byte) error {
	account, err := t.bolt.CreateBucketIfNotExists([]byte(t.account.String()))
	if err != nil {
		return err
	}
	bucket, err := account.CreateBucketIfNotExists([]byte(name))
	if err != nil {
		return err
	}
	if value == nil {
		value = []byte{} // Until the commit, bbolt would read nil back as absent.
	}
	return bucket.Put(k, value)
}

func (t *tx) put(name table, k key, record proto.Message) error {
	value, err := proto.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	return t.putBytes(name, k, value)
}

func (t *tx) delete(name table, k key) error {
	if bucket := t.bucket(name); bucket != nil {
		return bucket.Delete(k)
	}
	return nil
}

// entries are keys and values that are valid only in the transaction.
type entries = iter.Seq2[key, []byte]

// rising yields the entries under prefix whose keys are above after.
func (t *tx) rising(name table, prefix, after key) entries {
	return func(yield func(key, []byte) bool) {
		bucket := t.bucket(name)
		if bucket == nil {
			return
		}
		start := prefix
		if after != nil {
			start = after.last("\x00")
		}
		c := bucket.Cursor()
		k, v := c.Seek(start)
		for k != nil && bytes.HasPrefix(k, prefix) && yield(k, v) {
			k, v = c.Next()
		}
	}
}

// falling yields, last first, the entries under prefix whose keys are below
// before, or all of them if it is nil. Tables that it reads have no deletions,
// which bbolt's Prev can stumble on within a transaction.
func (t *tx) falling(name table, prefix, before key) entries {
	return func(yield func(key, []byte) bool) {
		bucket := t.bucket(name)
		if bucket == nil {
			return
		}
		if before == nil {
			before = prefix.last("\xff") // No UUID, and no number in use, starts so high.
		}
		c := bucket.Cursor()
		k, v := c.Seek(before)
		if k == nil {
			k, v = c.Last()
		} else {
			k, v = c.Prev()
		}
		for k != nil && bytes.HasPrefix(k, prefix) && yield(k, v) {
			k, v = c.Prev()
		}
	}
}

// through replaces each value of an index by the record that it is the key of.
func (t *tx) through(index entries, records table) entries {
	return func(yield func(key, []byte) bool) {
		for _, k := range index {
			if !yield(k, t.peek(records, k)) {
				return
			}
		}
	}
}

// message is a pointer to a generated message.
type message[M any] interface {
	*M
	proto.Message
}

func decode[M any, P message[M]](value []byte) (P, error) {
	record := P(new(M))
	if err := proto.Unmarshal(value, record); err != nil {
		return nil, fmt.Errorf("the store holds a damaged %s: %w", proto.MessageName(record), err)
	}
	return record, nil
}

func get[M any, P message[M]](t *tx, name table, k key) (P, error) {
	value := t.peek(name, k)
	if value == nil {
		return nil, fmt.Errorf("%s %w", name, store.ErrNotFound)
	}
	return decode[M, P](value)
}

func list[M any, P message[M]](from entries, limit int) ([]P, error) {
	var records []P
	for _, value := range from {
		if len(records) >= limit {
			break
		}
		record, err := decode[M, P](value)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}
