package kind

import (
	"path"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// compareBelow gives the directory's owner and modes to those of its entries that stay.
func (r *Directory) compareBelow(d *Diff, dir *executorv1.PathState, in Input) error {
	others, goes := in.Scope.inside(ID{"directory", r.Path}, dir.GetPath()), make(map[string]bool)
	for _, p := range d.Removes() {
		goes[p] = true
	}
	var entries []*executorv1.PathState
	names := make(map[fileID]uint32) // How many of a file's names are this directory's to change.
	for _, e := range dir.GetEntries() {
		found := entryState(e)
		found.Path = path.Join(dir.GetPath(), e.GetPath())
		if !goes[found.GetPath()] && isPlain(e) && !in.Scope.holdsKeys(found.GetPath()) {
			entries = append(entries, found)
			if len(others["/"+e.GetPath()]) == 0 {
				names[idOfFile(found)]++
			}
		}
	}

	changed := summary{most: maxNamed}
	var linked []string
	for _, found := range entries {
		want, err := r.metadata(in.Observed[1].GetOwner(), nil)
		if err != nil {
			return err
		}
		r.chooseMode(found, want, strings.TrimPrefix(found.GetPath(), dir.GetPath()), others)
		if d.revives(r.Path+strings.TrimPrefix(found.GetPath(), dir.GetPath()), found, want) {
			continue
		}
		first := len(d.Changes)
		switch d.compareMetadata(found, r.Ownership, want); {
		case len(d.Changes) == first:
		case found.GetType() == typeFile && found.GetLinks() > max(names[idOfFile(found)], 1):
			d.Changes, linked = d.Changes[:first], append(linked, found.GetPath())
		default:
			d.changePath(found, want).Expect.Inode = found.GetInode()
			changed.add(d, first, found)
		}
	}
	changed.finish(d, "entries")
	if len(linked) > 0 {
		d.note("left alone for having a hard link elsewhere: %s", firstFew(linked, ", "))
	}
	return nil
}

// isPlain reports whether an entry is a file or a directory of the same mount.
func isPlain(e *executorv1.DirectoryEntry) bool {
	return (e.GetType() == typeFile || e.GetType() == typeDirectory) && !e.GetMountPoint()
}

// fileID is what all the names of a file have in common. An inode's number is not enough, since subvolumes reuse them.
type fileID struct {
	inode uint64
	ctime int64
}

func idOfFile(found *executorv1.PathState) fileID { return fileID{found.GetInode(), found.GetCtime()} }

// chooseMode adds an entry's mode to its wanted owner, and drops what other resources decide.
func (r *Directory) chooseMode(found *executorv1.PathState, want *executorv1.Metadata, name string, others inside) {
	others.yieldMetadata(name, found, want) // The mode depends on whether the owner changes.
	if found.GetType() == typeDirectory {
		want.Mode = (*uint32)(r.Mode.of(found, typeDirectory, 0))
	} else {
		want.Mode = new(uint32(r.modeOfFile(modeAfterChown(found, want))))
	}
	others.yieldMetadata(name, found, want)
	if want.Mode == nil && found.GetType() == typeFile {
		want.Mode = new(uint32(modeAfterChown(found, want)))
	}
}

// modeOfFile returns what a file below the directory gets in place of a mode.
func (r *Directory) modeOfFile(m Mode) Mode {
	switch {
	case r.FileMode != nil:
		return r.FileMode.apply(m, false)
	case r.Mode == nil:
		return m
	}
	// On a file these bits mean something else than on a directory, so it does not gain them.
	notGained := (setIDBits | stickyBit) &^ m
	if r.Mode.actions == nil && m&enterBits == 0 {
		notGained |= enterBits
	}
	return r.Mode.apply(m, false) &^ notGained
}

// modeAfterChown returns a file's mode once it has an owner and a group. As with chown,
// a program that changes hands no longer runs with the rights of either.
func modeAfterChown(file *executorv1.PathState, to *executorv1.Metadata) Mode {
	if to.Uid != nil && to.GetUid() != file.GetUid() || to.Gid != nil && to.GetGid() != file.GetGid() {
		return Mode(file.GetMode()) &^ setIDBits
	}
	return Mode(file.GetMode())
}

// Covers returns the resolved directory in which r sets the owner and mode of whatever later resources make, or "".
func Covers(r Resource, observed []*executorv1.Observation) string {
	if isDeep(r) {
		return observed[0].GetPath().GetPath()
	}
	return ""
}
