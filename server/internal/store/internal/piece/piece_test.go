package piece

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAnEditLeavesMostPiecesAsTheyWere(t *testing.T) {
	var data []byte
	for i := range 20_000 {
		data = fmt.Appendf(data, "10.0.%d.%d\n", i/256, i%256)
	}
	known := map[string]bool{}
	for piece := range cut(data) {
		known[string(piece)] = true
	}
	random := rand.New(rand.NewPCG(1, 2))
	const edits = 20
	var fresh int
	for range edits {
		at := random.IntN(len(data) - 20)
		edited := slices.Concat(data[:at], []byte("an edit"), data[at+random.IntN(20):])
		var compressed [][]byte
		for piece := range cut(edited) {
			if !known[string(piece)] {
				fresh += len(piece)
			}
			compressed = append(compressed, compress(piece))
		}
		if whole, err := Join(compressed); err != nil || !bytes.Equal(whole, edited) {
			t.Fatalf("after an edit at %d, the pieces do not add up to the data (%v)", at, err)
		}
		if _, err := Join(append(compressed, nil)); err == nil {
			t.Fatal("a missing piece went unnoticed")
		}
	}
	if fresh/edits > len(data)/10 {
		t.Errorf("an edit makes %d new bytes of %d, on average", fresh/edits, len(data))
	}
}
