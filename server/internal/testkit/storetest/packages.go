package storetest

import (
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func (s *suite) packages() {
	empty, full := new(storev1.PackageShard), &storev1.PackageShard{Packages: []*suilv1.InstalledPackage{{Name: "vim"}}}
	sums, shards := [][]byte{{0}, {1}, {0}}, list(empty, full, empty)
	read := func(r store.Reader) ([]*storev1.PackageShard, error) { return r.PackageShards(sums) }
	shared := &storev1.PackageList{Shards: sums}
	s.update(func(tx store.Tx) error {
		return errors.Join(tx.PutPackageList("a", shared, shards), tx.PutPackageList("b", shared, shards), tx.PutPackageList("b", shared, nil), tx.DeletePackageList("a"))
	})
	expect(s, shards, read)
	expect(s, map[string]*storev1.PackageList{"b": shared}, func(r store.Reader) (map[string]*storev1.PackageList, error) {
		return r.PackageListsOf([]string{"a", "b"})
	})
	s.update(func(tx store.Tx) error {
		return tx.PutPackageList("b", &storev1.PackageList{Shards: sums[:1]}, shards[:1])
	})
	if _, err := store.Get(s.Context(), s.store, read); err == nil {
		s.Error("a shard has outlived the last list that had it")
	}
}
