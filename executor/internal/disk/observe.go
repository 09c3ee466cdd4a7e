package disk

import (
	"context"
	"errors"
	"path"

	"suil.dev/suil/executor/internal/accounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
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
