package disk

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/exclusion"
)

type lister struct {
	root           string
	deep, metadata bool
	unlisted       exclusion.List
	entries        []*executorv1.DirectoryEntry
	size           int
}

func newLister(probe *executorv1.PathProbe, root string) *lister {
	both := probe.GetListing() == executorv1.Listing_LISTING_TREE_METADATA
	return &lister{
		root: root, unlisted: exclusion.New(probe.GetUnlisted()),
		deep:     both || probe.GetListing() == executorv1.Listing_LISTING_TREE,
		metadata: both || probe.GetListing() == executorv1.Listing_LISTING_METADATA,
	}
}

func (l *lister) list(dir *entry, prefix string) error {
	names, err := dir.names()
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, isSpare)
	slices.Sort(names)
	for _, name := range names {
		if err := l.add(dir, name, prefix); err != nil {
			return err
		}
	}
	return nil
}

func (l *lister) add(dir *entry, name, prefix string) error {
	e, err := dir.child(name)
	if err != nil || e.typ == typeAbsent {
		return err
	}
	defer e.close()
	mounted := e.isMountPoint(dir)
	listed := &executorv1.DirectoryEntry{Path: prefix + name, Type: e.typ, MountPoint: mounted, Ctime: e.stat.Ctim.Nano()}
	if l.metadata {
		listed.Mode, listed.Uid, listed.Gid = e.stat.Mode&modeBits, e.stat.Uid, e.stat.Gid
		listed.Links, listed.Inode = uint32(e.stat.Nlink), e.stat.Ino
	}
	if l.size += proto.Size(listed) + framing; l.size > listBudget {
		return fmt.Errorf("%s holds too many entries to list: more than %d", l.root, len(l.entries))
	}
	l.entries = append(l.entries, listed)
	if l.deep && e.typ == typeDirectory && !mounted && !l.unlisted.Excludes(listed.Path, true) {
		return l.list(e, prefix+name+"/")
	}
	return nil
}

// framing is the most that an item of a list takes besides itself.
const framing = 4

// Glob lists the paths that match a pattern.
func Glob(probe *executorv1.GlobProbe) (*executorv1.GlobState, error) {
	paths, err := filepath.Glob(probe.GetPattern())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", probe.GetPattern(), err)
	}
	paths = slices.DeleteFunc(paths, func(p string) bool { return strings.Contains(p, "/"+undoName) })
	size := 0
	for _, p := range paths {
		size += len(p) + framing
	}
	if size > listBudget {
		return nil, fmt.Errorf("%s matches too many paths", probe.GetPattern())
	}
	slices.Sort(paths)
	return &executorv1.GlobState{Paths: paths}, nil
}
