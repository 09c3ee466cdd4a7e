// Package packages keeps what each node has installed, and finds nodes by it.
//
// A node's list is cut into shards by a hash of each package's name, and equal shards are
// stored once. So similar nodes share nearly everything, and a query for one name reads
// only the few distinct shards that can hold it, however many nodes there are.
package packages

import (
	"bytes"
	"crypto/sha256"
	"hash/crc32"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/internal/wildcard"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/store"
)

const (
	// shardCount and shardOf are a part of the store's format.
	shardCount = 32
	// sumSize is half a SHA-256, since a query reads the sums of every node.
	sumSize = 16
)

func shardOf(name string) int { return int(crc32.ChecksumIEEE([]byte(name)) % shardCount) }

func stored(r store.NodeReader, node string) (*storev1.PackageList, error) {
	lists, err := r.PackageListsOf([]string{node})
	return lists[node], err
}

// Known returns the mark of a node's stored list, or the zero mark if it has none.
func Known(r store.NodeReader, node string) (installed.Mark, error) {
	list, err := stored(r, node)
	return installed.Mark{Stamp: list.GetStamp(), Digest: list.GetDigest()}, err
}

// An Update is what a run has learned of a node's packages, ready to be stored. All
// nodes' writes take turns, so it is made before the transaction.
type Update struct {
	node   string
	list   *storev1.PackageList // nil if the packages are not known
	shards []*storev1.PackageShard
}

// NewUpdate returns the update that makes list a node's. A nil list makes its packages unknown.
func NewUpdate(node string, list *installed.List) Update {
	u := Update{node: node}
	if list == nil {
		return u
	}
	u.list = &storev1.PackageList{Format: list.Format, Stamp: list.Stamp, Digest: list.Digest, ChangedAt: timestamppb.Now()}
	if list.Same {
		return u
	}
	for range shardCount {
		u.shards = append(u.shards, new(storev1.PackageShard))
	}
	for _, p := range list.Packages {
		shard := u.shards[shardOf(p.GetName())]
		shard.Packages = append(shard.Packages, p)
	}
	for _, shard := range u.shards {
		hash := sha256.New()
		for _, p := range shard.GetPackages() {
			hash.Write([]byte(Key(p) + "\n"))
		}
		u.list.Shards = append(u.list.Shards, hash.Sum(nil)[:sumSize])
	}
	return u
}

// Put stores the update.
func (u Update) Put(tx store.NodeTx) error {
	if u.shards != nil {
		return tx.PutPackageList(u.node, u.list, u.shards)
	}
	list, err := stored(tx, u.node)
	if list == nil {
		return err
	}
	if u.list == nil || !bytes.Equal(list.GetDigest(), u.list.GetDigest()) {
		return tx.DeletePackageList(u.node)
	}
	list.Stamp = u.list.GetStamp()
	return tx.PutPackageList(u.node, list, nil)
}

// List returns all of a node's packages, in the order of [Key].
func List(r store.NodeReader, node string) (*suilv1.ListPackagesResponse, error) {
	list, err := stored(r, node)
	if err != nil {
		return nil, err
	}
	if list == nil {
		return nil, fault.NotFound.Errorf("the packages of %s are not known", node).
			Hint("a plan or an apply records them, if the node has apt or dnf")
	}
	shards, err := r.PackageShards(list.GetShards())
	all := &suilv1.ListPackagesResponse{Format: list.GetFormat(), ChangedAt: list.GetChangedAt()}
	for _, shard := range shards {
		all.Packages = append(all.Packages, shard.GetPackages()...)
	}
	slices.SortFunc(all.GetPackages(), byKey)
	return all, err
}

// Named keeps the packages whose names fit a pattern, in which * stands for any text.
func Named(pattern string, all []*suilv1.InstalledPackage) []*suilv1.InstalledPackage {
	return slices.DeleteFunc(all, func(p *suilv1.InstalledPackage) bool { return !wildcard.Match(pattern, p.GetName()) })
}

// Key tells a package from the others on its node. Keys sort by name.
func Key(p *suilv1.InstalledPackage) string {
	return p.GetName() + " " + p.GetVersion() + " " + p.GetArchitecture()
}

func byKey(a, b *suilv1.InstalledPackage) int { return strings.Compare(Key(a), Key(b)) }
