package disk

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/executor/internal/accounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/exclusion"
	"suil.dev/suil/internal/stdio"
)

const (
	// diffBudget limits the file content that one exchange sends only for showing diffs.
	diffBudget = 16 << 20
	// listBudget is how many bytes of entries fit in one observation.
	listBudget = stdio.MaxMessageSize - 1<<20
)

// Observer answers the probes of one exchange. It is not safe for concurrent use.
type Observer struct {
	disk          *Disk
	users, groups map[uint32]string
	closedDirs    map[string]bool
	sentForDiffs  int
}

// Observer returns a new observer. It caches the names of users and groups.
func (d *Disk) Observer() *Observer {
	return &Observer{disk: d, users: make(map[uint32]string), groups: make(map[uint32]string), closedDirs: make(map[string]bool)}
}

// Path describes what is at a path.
func (o *Observer) Path(ctx context.Context, probe *executorv1.PathProbe) (*executorv1.PathState, error) {
	name := probe.GetPath()
	if probe.GetHomeOf() != "" {
		user, err := accounts.LookupUser(ctx, probe.GetHomeOf())
		if errors.Is(err, accounts.ErrUnknown) {
			return new(executorv1.PathState), nil
		} else if err != nil {
			return nil, err
		}
		name = path.Join(user.Home, name)
	}
	p, err := locate(name, flagIf(probe.GetFollow(), followLast))
	if err != nil {
		return nil, err
	}
	defer p.close()

	state := o.describe(ctx, p)
	state.Via = p.via
	if target := probe.GetWantedTarget(); target != "" {
		_, state.WantedTargetLoops = p.leadsTo(target)
	}
	switch p.found.typ {
	case typeFile:
		state.InPrivateFolder = o.closed(path.Dir(state.GetPath()))
		err = o.content(p.found, probe, state)
	case typeSymlink:
		if state.Target, err = p.found.target(); err == nil {
			state.FinalTarget, _ = p.leadsTo(state.Target)
		}
	case typeDirectory:
		if probe.GetListing() != executorv1.Listing_LISTING_UNSPECIFIED {
			l := newLister(probe, p.found.path)
			err = l.list(p.found, "")
			state.Entries = l.entries
		}
	}
	return state, err
}

func (o *Observer) describe(ctx context.Context, p *place) *executorv1.PathState {
	e := p.found
	if e.typ == typeAbsent {
		return &executorv1.PathState{Path: e.path}
	}
	if _, ok := o.users[e.stat.Uid]; !ok {
		o.users[e.stat.Uid] = accounts.UserName(ctx, e.stat.Uid)
	}
	if _, ok := o.groups[e.stat.Gid]; !ok {
		o.groups[e.stat.Gid] = accounts.GroupName(ctx, e.stat.Gid)
	}
	return &executorv1.PathState{
		Path: e.path, Type: e.typ, Mode: e.stat.Mode & modeBits,
		Uid: e.stat.Uid, Owner: o.users[e.stat.Uid],
		Gid: e.stat.Gid, Group: o.groups[e.stat.Gid],
		Size: e.stat.Size, Ctime: e.stat.Ctim.Nano(), Links: uint32(e.stat.Nlink), Inode: e.stat.Ino, MountPoint: e.isMountPoint(p.dir),
	}
}

func (o *Observer) content(file *entry, probe *executorv1.PathProbe, state *executorv1.PathState) (err error) {
	if probe.GetPart() {
		state.Content, err = file.readPart(probe.GetOffset(), probe.GetContentLimit())
		state.HasContent = true
		if probe.GetHash() {
			state.Sha256, state.Content, state.HasContent = hashOf(state.Content), nil, false
		}
		return err
	}
	if probe.GetContentLimit() > 0 {
		if state.Content, state.HasContent, err = file.read(probe.GetContentLimit()); err != nil {
			return err
		}
	}
	if !state.HasContent {
		if probe.GetHash() || probe.GetWantedSha256() != "" {
			state.Sha256, err = o.disk.hash(file)
		}
		return err
	}
	state.Sha256 = hashOf(state.Content)
	if wanted := probe.GetWantedSha256(); wanted != "" {
		if wanted == state.Sha256 || o.sentForDiffs > diffBudget {
			state.Content, state.HasContent = nil, false
		}
		o.sentForDiffs += len(state.Content)
	}
	return nil
}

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
