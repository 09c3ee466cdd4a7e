package kv

import (
	"crypto/sha256"
	"math"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// A path can be longer than PostgreSQL lets a key be, so the key has its hash.
const originals table = "original" // node, SHA-256 of the path, number

func originalsKey(node, path string) key {
	sum := sha256.Sum256([]byte(path))
	return append(text(node), sum[:]...)
}

func originalKey(node string, o *storev1.Original) key {
	return originalsKey(node, o.GetInfo().GetPath()).number(int64(o.GetInfo().GetNumber()))
}

func (t *Tx) Originals(node string) ([]*storev1.Original, error) {
	return list[storev1.Original](t.ascending(originals, text(node), nil), math.MaxInt)
}

func (t *Tx) OriginalsOf(node, path string) ([]*storev1.Original, error) {
	return list[storev1.Original](t.ascending(originals, originalsKey(node, path), nil), math.MaxInt)
}

func (t *Tx) PutOriginal(node string, o *storev1.Original) error {
	return t.put(originals, originalKey(node, o), o)
}

func (t *Tx) DeleteOriginal(node string, o *storev1.Original) error {
	return t.delete(originals, originalKey(node, o))
}
