package disk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxKept is the size of the largest file whose content is kept in memory.
const maxKept = 32 << 20

// Backup is what was at a path. The old inode is kept under another name, so that
// putting it back takes neither space nor memory. It must be restored or discarded.
type Backup struct {
	disk     *Disk
	path     string
	typ      executorv1.PathType
	metadata metadata
	// replaced says that more than the metadata is about to change.
	replaced bool
	// missing holds the directories above the path that the change may make, deepest first.
	missing []string
	spare   *spare
	// Without a spare, as on a file system that has no hard links, these are copied back.
	content io.ReadSeeker
	target  string
	ended   bool
}

// Backup saves what an operation is about to change. On a full disk, the old file stays in its own
// directory. That would be in the way of clearing the disk, so a removal does it only if it is vital.
func (d *Disk) Backup(op *executorv1.ChangePath, vital bool) (*Backup, error) {
	p, err := locate(op.GetPath(), 0)
	if err != nil {
		return nil, err
	}
	defer p.close()
	b := &Backup{disk: d, path: p.found.path, typ: p.found.typ}
	if b.typ == typeAbsent {
		b.missing = missingParents(p)
		return b, nil
	}
	if b.metadata, err = metadataOf(p.found); err != nil {
		return nil, err
	}
	b.replaced = op.GetBecomes() != nil && (b.typ != typeDirectory || !op.GetDirectory())
	switch {
	case !b.replaced:
		return b, nil
	case b.typ == typeDirectory: // It is empty, so a new one is as good.
		b.spare = d.setAside(p, func(dirfd int, name string) error { return unix.Mkdirat(dirfd, name, 0o700) })
		return b, nil
	case b.typ == typeFile && p.found.isMountPoint(p.dir): // It will be written in place.
		content, err := keepContent(p.found)
		b.content = bytes.NewReader(content)
		return b, err
	}

	link := func(dirfd int, name string) error { return unix.Linkat(p.dir.fd, p.name(), dirfd, name, 0) }
	if b.spare = d.setAside(p, link); b.spare == nil && (vital || !op.GetAbsent()) {
		b.spare = d.setBeside(p, link)
	}
	switch {
	case b.spare != nil:
	case b.typ == typeSymlink:
		b.target, err = p.found.target()
	case b.typ == typeFile:
		// If it cannot be opened, only the undo fails.
		if old, err := p.found.open(unix.O_RDONLY); err == nil {
			b.content = old
		}
	}
	return b, err
}

func missingParents(p *place) (missing []string) {
	if p.dir.typ != typeAbsent {
		return nil
	}
	for dir := p.dir.path; ; dir = path.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, os.ErrNotExist) {
			return missing
		}
		missing = append(missing, dir)
	}
}

func keepContent(file *entry) ([]byte, error) {
	content, whole, err := file.read(maxKept)
	if err == nil && !whole {
		err = fmt.Errorf("%s is too large to keep a copy of: the limit is %d MiB", file.path, maxKept>>20)
	}
	return content, err
}

// Discard gives up what was there. After Restore it does nothing.
func (b *Backup) Discard() {
	if !b.ended && b.spare != nil {
		b.spare.discard()
	}
	b.end()
}

func (b *Backup) end() {
	if old, ok := b.content.(*os.File); ok {
		_ = old.Close() // It was only read.
	}
	b.content, b.ended = nil, true
}

// Restore puts back what was there, the first time that it is called. If it
// fails, the old file stays where the error says.
func (b *Backup) Restore(context.Context) error {
	if b.ended {
		return nil
	}
	defer b.end()
	p, err := locate(b.path, flagIf(b.typ != typeAbsent, makeParents))
	if err != nil {
		return err
	}
	defer p.close()
	switch {
	case b.typ == typeAbsent:
		defer b.removeParents()
		return remove(p)
	case !b.replaced && p.found.typ != b.typ:
		return p.found.fail("restore", errChanged)
	case !b.replaced:
		return p.found.fail("restore", b.metadata.apply(p.found.fd))
	case b.typ == typeDirectory:
		return b.restoreDirectory(p)
	case p.found.typ == typeDirectory:
		if err := remove(p); err != nil {
			return err
		}
	}
	switch {
	case b.spare != nil:
		return b.spare.moveTo(p)
	case b.typ == typeSymlink:
		return b.disk.writeSymlink(p, b.target, b.metadata)
	case b.content == nil:
		return p.found.fail("restore", errors.New("it could not be kept"))
	}
	return b.copyBack(p)
}

// removeParents removes the directories that the change made, unless they now hold something else.
func (b *Backup) removeParents() {
	for _, dir := range b.missing {
		if p, err := locate(dir, 0); err == nil {
			_ = unix.Unlinkat(p.dir.fd, p.name(), unix.AT_REMOVEDIR)
			p.close()
		}
	}
}

func (b *Backup) copyBack(p *place) error {
	sum, err := copyHashing(io.Discard, b.content)
	if err != nil {
		return err
	}
	if _, err := b.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	staged, err := b.disk.stage(p, b.content, sum, b.metadata)
	if err != nil {
		return err
	}
	defer staged.discard()
	if _, err := staged.install(); err != nil {
		return err
	}
	return p.dir.sync()
}

func (b *Backup) restoreDirectory(p *place) error {
	if b.spare != nil {
		defer b.spare.discard()
	}
	if p.found.typ != typeDirectory {
		if err := remove(p); err != nil {
			return err
		}
		if b.spare == nil || b.spare.moveTo(p) != nil {
			if err := unix.Mkdirat(p.dir.fd, p.name(), 0o700); err != nil {
				return p.found.fail("restore", err)
			}
		}
	}
	dir, err := p.dir.child(p.name())
	if err != nil {
		return err
	}
	defer dir.close()
	if dir.typ != typeDirectory {
		return dir.fail("restore", errChanged)
	}
	return dir.fail("restore", b.metadata.apply(dir.fd))
}
