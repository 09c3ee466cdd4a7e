// Package piece cuts content into compressed pieces, so that a store can keep once
// what several contents have in common.
package piece

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"iter"
	"math/rand/v2"
	"sync"
)

const (
	minPiece, maxPiece = 4 << 10, 64 << 10
	// A cut is made where the top cutBits of the hash are zero, which happens about every 4 KiB.
	cutBits = 12
)

// Piece is a part of some content.
type Piece struct {
	Sum [sha256.Size]byte
	// Compressed does its work at the first call.
	Compressed func() []byte
}

// Split returns the pieces of data, in order.
func Split(data []byte) (pieces []Piece) {
	for part := range cut(data) {
		pieces = append(pieces, Piece{sha256.Sum256(part), sync.OnceValue(func() []byte { return compress(part) })})
	}
	return pieces
}

// cut splits data by content-defined chunking. A rolling hash of the last 64 bytes
// chooses the cuts, so bytes that two contents share are cut at the same places,
// whatever their offset. Changing the cuts would lose sharing, but not data.
func cut(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := data; len(rest) > 0; {
			n := firstCut(rest[:min(len(rest), maxPiece)])
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func firstCut(data []byte) int {
	var hash uint64
	weights := byteWeights()
	for i := minPiece - 64; i < len(data); i++ {
		if hash = hash<<1 + weights[data[i]]; i >= minPiece && hash>>(64-cutBits) == 0 {
			return i
		}
	}
	return len(data)
}

var byteWeights = sync.OnceValue(func() *[256]uint64 {
	var weights [256]uint64
	fixed := rand.NewPCG(1, 1)
	for i := range weights {
		weights[i] = fixed.Uint64()
	}
	return &weights
})

var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return w
}}

func compress(piece []byte) []byte {
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	var compressed bytes.Buffer
	w.Reset(&compressed)
	_, _ = w.Write(piece) // Writing to a buffer cannot fail.
	_ = w.Close()
	return compressed.Bytes()
}

// Join joins compressed pieces. A missing (nil) piece is an error.
func Join(compressed [][]byte) ([]byte, error) {
	var data bytes.Buffer
	r := flate.NewReader(nil)
	for _, piece := range compressed {
		if err := r.(flate.Resetter).Reset(bytes.NewReader(piece), nil); err != nil {
			return nil, err
		}
		if _, err := data.ReadFrom(r); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}
