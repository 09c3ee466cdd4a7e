package kv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/server/internal/store"
)

// table is the name of one of an account's Tables. Errors use it too: "run not found".
type table string

// singleton is the key in a table that holds only one record.
const singleton = "own"

// key is a record's key, built from parts: text(run).number(position). Keys sort by their parts.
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

// after returns the key after which a page starts, or nil for the first page, where s is empty.
func (k key) after(s string) key {
	if s == "" {
		return nil
	}
	return k.last(s)
}

// end returns the first key past all that start with k, or nil if there is none.
func (k key) end() key {
	for i, b := range slices.Backward(k) {
		if b != 0xff {
			return append(slices.Clone(k[:i]), b+1)
		}
	}
	return nil
}

func (t *Tx) has(name table, k key) bool {
	return t.tables.Has(string(name), k)
}

// peek returns a value that is valid only in the transaction, or nil.
func (t *Tx) peek(name table, k key) []byte {
	return t.tables.Get(string(name), k)[0]
}

func (t *Tx) getBytes(name table, k key) ([]byte, error) {
	value := t.peek(name, k)
	if value == nil {
		return nil, fmt.Errorf("%s %w", name, store.ErrNotFound)
	}
	return bytes.Clone(value), nil
}

func (t *Tx) getString(name table, k key) (string, error) {
	value, err := t.getBytes(name, k)
	return string(value), err
}

func (t *Tx) putBytes(name table, k key, value []byte) error {
	if value == nil {
		value = []byte{}
	}
	return t.tables.Put(string(name), k, value)
}

func (t *Tx) put(name table, k key, record proto.Message) error {
	value, err := proto.Marshal(record)
	if err != nil {
		return fmt.Errorf("encode %s: %w", name, err)
	}
	return t.putBytes(name, k, value)
}

// indexIf adds an entry to an index if wanted is set, and otherwise removes it.
func (t *Tx) indexIf(name table, k, target key, wanted bool) error {
	if wanted {
		return t.putBytes(name, k, target)
	}
	return t.delete(name, k)
}

func (t *Tx) delete(name table, k key) error {
	return t.tables.Delete(string(name), k)
}

// entries are keys and values that are valid only in the transaction.
type entries = iter.Seq2[[]byte, []byte]

// ascending yields the entries under prefix whose keys are above after.
func (t *Tx) ascending(name table, prefix, after key) entries {
	from := prefix
	if after != nil {
		from = after.last("\x00")
	}
	return t.tables.Scan(string(name), from, prefix.end(), false)
}

// descending yields, last first, the entries under prefix whose keys are below
// before, or all of them if it is nil.
func (t *Tx) descending(name table, prefix, before key) entries {
	if before == nil {
		before = prefix.end()
	}
	return t.tables.Scan(string(name), prefix, before, true)
}

// through replaces each entry of an index by the record that it points to. It reads
// the records in growing batches, since each read may be a network round trip.
func (t *Tx) through(index entries, records table) entries {
	return func(yield func(k, value []byte) bool) {
		var keys [][]byte
		read := func() bool {
			for i, value := range t.tables.Get(string(records), keys...) {
				if !yield(keys[i], value) {
					return false
				}
			}
			return true
		}
		batch := 8
		for _, k := range index {
			if keys = append(keys, k); len(keys) == batch {
				if !read() {
					return
				}
				keys, batch = nil, min(4*batch, 512)
			}
		}
		if len(keys) > 0 {
			read()
		}
	}
}

// named yields the entries with these keys, and skips those that are absent.
func (t *Tx) named(name table, names []string) entries {
	keys := make([][]byte, len(names))
	for i, name := range names {
		keys[i] = key(name)
	}
	return func(yield func(k, value []byte) bool) {
		for i, value := range t.tables.Get(string(name), keys...) {
			if value != nil && !yield(keys[i], value) {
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

func get[M any, P message[M]](t *Tx, name table, k key) (P, error) {
	value := t.peek(name, k)
	if value == nil {
		return nil, fmt.Errorf("%s %w", name, store.ErrNotFound)
	}
	return decode[M, P](value)
}

// listKeys returns the keys of up to limit entries.
func listKeys(from entries, limit int) (found []string) {
	for k := range from {
		if len(found) == limit {
			break
		}
		found = append(found, string(k))
	}
	return found
}

// list decodes up to limit records.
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

func each[M any, P message[M]](from entries, use func(P) error) error {
	for _, value := range from {
		record, err := decode[M, P](value)
		if err != nil {
			return err
		}
		if err := use(record); err != nil {
			return err
		}
	}
	return nil
}

// byName returns the records of a table whose keys are names.
func byName[M any, P message[M]](from entries) (map[string]P, error) {
	all := map[string]P{}
	for name, value := range from {
		record, err := decode[M, P](value)
		if err != nil {
			return nil, err
		}
		all[string(name)] = record
	}
	return all, nil
}
