package storetest

import (
	"errors"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func (s *suite) originals() {
	long := "/" + strings.Repeat("directory/", 400)
	original := func(path string, number int32) *storev1.Original {
		return &storev1.Original{Info: &suilv1.Original{Path: path, Number: number}}
	}
	first, second, other := original(long, 1), original(long, 2), original(long+"x", 1)
	s.update(func(tx store.Tx) error {
		return errors.Join(tx.PutOriginal("a", second), tx.PutOriginal("a", first), tx.PutOriginal("a", other), tx.PutOriginal("ab", first))
	})
	expect(s, list(first, second), func(r store.Reader) ([]*storev1.Original, error) { return r.OriginalsOf("a", long) })
	s.update(func(tx store.Tx) error {
		return errors.Join(tx.DeleteOriginal("a", first), tx.DeleteOriginal("a", second))
	})
	expect(s, list(other), func(r store.Reader) ([]*storev1.Original, error) { return r.Originals("a") })
}
