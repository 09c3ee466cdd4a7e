package kv

import (
	"bytes"
	"compress/flate"
	"iter"
	"math/rand/v2"
	"sync"
)

const (
	minPiece, maxPiece = 4 << 10, 64 << 10
	// cutBits of the hash must be zero at a cut, which is so about every 4 KiB.
	cutBits = 12
)

// cut yields data in pieces. A rolling hash of the last 64 bytes chooses the cuts,
// so a stretch that two contents have is cut alike wherever it lies in them. Only
// the sharing depends on that: other cuts would be read as well.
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

var packers = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return w
}}

func pack(piece []byte) []byte {
	w := packers.Get().(*flate.Writer)
	defer packers.Put(w)
	var packed bytes.Buffer
	w.Reset(&packed)
	_, _ = w.Write(piece) // A buffer takes every write.
	_ = w.Close()
	return packed.Bytes()
}

// unpack joins packed pieces. One that is missing is an error, as if cut short.
func unpack(packed [][]byte) ([]byte, error) {
	var data bytes.Buffer
	r := flate.NewReader(nil)
	for _, piece := range packed {
		if err := r.(flate.Resetter).Reset(bytes.NewReader(piece), nil); err != nil {
			return nil, err
		}
		if _, err := data.ReadFrom(r); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}
