package kv

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/piece"
)

// Content is cut into compressed pieces, and equal pieces are stored once. So data that
// is in every node's catalogue, such as a lookup of the whole fleet, takes space once,
// and a catalogue that differs from the last in one file adds about that file's size.
const (
	contents    table = "content"     // sum -> the SHA-256 of each piece
	contentUses table = "content use" // sum
	pieces      table = "piece"       // SHA-256 -> DEFLATE
	pieceUses   table = "piece use"   // SHA-256
)

func (t *Tx) Content(sum string) ([]byte, error) {
	sums, err := t.getBytes(contents, key(sum))
	if err != nil {
		return nil, err
	}
	data, err := piece.Join(t.tables.Get(string(pieces), splitSums(sums)...))
	if err != nil {
		return nil, fmt.Errorf("the store holds damaged content %s: %w", sum, err)
	}
	return data, nil
}

func (t *Tx) PrepareContent(c store.Content) {
	if t.has(contents, key(c.Sum)) {
		return
	}
	for i, uses := range t.tables.Get(string(pieceUses), splitSums(joinSums(c.Pieces()))...) {
		if uses == nil {
			c.Pieces()[i].Compressed()
		}
	}
}

func (t *Tx) PutContent(c store.Content) error {
	if added, err := t.count(contentUses, [][]byte{key(c.Sum)}, +1); len(added) == 0 {
		return err
	}
	bySum := map[[sha256.Size]byte]piece.Piece{}
	for _, p := range c.Pieces() {
		bySum[p.Sum] = p
	}
	sums := joinSums(c.Pieces())
	added, err := t.count(pieceUses, distinct(splitSums(sums)), +1)
	for _, sum := range added {
		err = errors.Join(err, t.putBytes(pieces, sum, bySum[[sha256.Size]byte(sum)].Compressed()))
	}
	return errors.Join(err, t.putBytes(contents, key(c.Sum), sums))
}

func (t *Tx) RetainContent(sum string) error {
	if !t.has(contents, key(sum)) {
		return fmt.Errorf("%s %w", contents, store.ErrNotFound)
	}
	_, err := t.count(contentUses, [][]byte{key(sum)}, +1)
	return err
}

func (t *Tx) ReleaseContent(sum string) error {
	if unused, err := t.count(contentUses, [][]byte{key(sum)}, -1); len(unused) == 0 {
		return err
	}
	unused, err := t.count(pieceUses, distinct(splitSums(t.peek(contents, key(sum)))), -1)
	for _, sum := range unused {
		err = errors.Join(err, t.delete(pieces, sum))
	}
	return errors.Join(err, t.delete(contents, key(sum)))
}

func joinSums(all []piece.Piece) (sums []byte) {
	for _, p := range all {
		sums = append(sums, p.Sum[:]...)
	}
	return sums
}

func splitSums(sums []byte) [][]byte { return slices.Collect(slices.Chunk(sums, sha256.Size)) }

func distinct(sums [][]byte) [][]byte {
	slices.SortFunc(sums, bytes.Compare)
	return slices.CompactFunc(sums, bytes.Equal)
}

// count adds step to the use count of each key, and returns the keys that were unused
// and are now used, or the reverse. The keys must be distinct.
func (t *Tx) count(name table, keys [][]byte, step int64) (flipped [][]byte, _ error) {
	for i, value := range t.tables.Get(string(name), keys...) {
		stored, err := decode[wrapperspb.Int64Value](value)
		if err != nil {
			return nil, err
		}
		before, after := stored.GetValue(), max(0, stored.GetValue()+step)
		if after == 0 {
			err = t.delete(name, keys[i])
		} else {
			err = t.put(name, keys[i], wrapperspb.Int64(after))
		}
		if err != nil {
			return nil, err
		}
		if (before == 0) != (after == 0) {
			flipped = append(flipped, keys[i])
		}
	}
	return flipped, nil
}
