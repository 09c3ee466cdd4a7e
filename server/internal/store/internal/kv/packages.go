package kv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

// Shards are not stored as content, since a query reads thousands of them, and must do so in a few round trips.
const (
	packageLists     table = "package list"      // node
	packageShards    table = "package shard"     // sum
	packageShardUses table = "package shard use" // sum
)

func (t *Tx) PackageListsOf(nodes []string) (map[string]*storev1.PackageList, error) {
	return byName[storev1.PackageList](t.named(packageLists, nodes))
}

func (t *Tx) PackageShards(sums [][]byte) (_ []*storev1.PackageShard, err error) {
	if len(sums) == 0 {
		return nil, nil
	}
	shards := make([]*storev1.PackageShard, len(sums))
	for i, value := range t.tables.Get(string(packageShards), sums...) {
		if value == nil {
			return nil, fmt.Errorf("the store has lost the %s %x", packageShards, sums[i])
		}
		if shards[i], err = decode[storev1.PackageShard](value); err != nil {
			return nil, err
		}
	}
	return shards, nil
}

func (t *Tx) PutPackageList(node string, list *storev1.PackageList, shards []*storev1.PackageShard) error {
	stored, err := store.Optional(get[storev1.PackageList](t, packageLists, key(node)))
	if err != nil {
		return err
	}
	added, err := t.count(packageShardUses, without(list.GetShards(), stored.GetShards()), +1)
	for _, sum := range added {
		err = errors.Join(err, t.put(packageShards, sum, shards[indexOf(list.GetShards(), sum)]))
	}
	return errors.Join(err, t.releaseShards(without(stored.GetShards(), list.GetShards())), t.put(packageLists, key(node), list))
}

func (t *Tx) DeletePackageList(node string) error {
	stored, err := store.Optional(get[storev1.PackageList](t, packageLists, key(node)))
	if stored == nil {
		return err
	}
	return errors.Join(t.releaseShards(distinct(stored.GetShards())), t.delete(packageLists, key(node)))
}

func (t *Tx) releaseShards(sums [][]byte) error {
	unused, err := t.count(packageShardUses, sums, -1)
	for _, sum := range unused {
		err = errors.Join(err, t.delete(packageShards, sum))
	}
	return err
}

// without returns, once each, the sums that are not among the others.
func without(sums, others [][]byte) [][]byte {
	return distinct(slices.DeleteFunc(slices.Clone(sums), func(sum []byte) bool { return indexOf(others, sum) >= 0 }))
}

func indexOf(sums [][]byte, sum []byte) int {
	return slices.IndexFunc(sums, func(other []byte) bool { return bytes.Equal(other, sum) })
}
