package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/command"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// errChanged is the error for a path that is not as the server saw it.
var errChanged = errors.New("it changed after it was observed")

// PartialError is the error of a change that failed after it had altered the path.
type PartialError struct{ error }

func (e PartialError) Unwrap() error { return e.error }

// Change carries out an operation on a path. A file's content is read from
// content, and its validator prints to output. The notes are for the operator.
// A new file is sure to survive a power cut only after Flush.
// Unless the error is a [PartialError], a change that fails leaves the path as it was.
func (d *Disk) Change(ctx context.Context, op *executorv1.ChangePath, content io.Reader, output io.Writer) (notes []string, err error) {
	p, err := locate(op.GetPath(), flagIf(op.GetBecomes() != nil && !op.GetAbsent(), makeParents))
	if err != nil {
		return nil, err
	}
	defer p.close()
	defer func() {
		if err != nil && p.changed {
			err = PartialError{err}
		}
	}()
	if err := label(ctx, p.made...); err != nil {
		return nil, err
	}
	if inode := op.GetExpect().GetInode(); inode != 0 && p.found.typ == typeAbsent {
		return nil, nil
	} else if inode != 0 && p.diverted(inode) {
		return nil, p.found.fail("change", errChanged)
	}
	if err := d.expect(p.found, op); err != nil {
		return nil, err
	}

	switch becomes := op.GetBecomes().(type) {
	case *executorv1.ChangePath_Absent:
		return nil, remove(p)
	case *executorv1.ChangePath_File:
		notes, err = d.changeFile(ctx, p, op, content, output)
	case *executorv1.ChangePath_Symlink:
		err = d.writeSymlink(p, becomes.Symlink, metadata{uid: unchanged, gid: unchanged}.with(op.GetMetadata()))
	case *executorv1.ChangePath_Directory:
		err = ensureDirectory(p, op.GetMetadata())
	default:
		err = changeMetadata(p, op.GetMetadata())
	}
	if err == nil && !keepsLabel(p.found, op) {
		err = label(ctx, p.found.path)
	}
	return notes, err
}

// diverted reports whether a link, symbolic or hard, has come to lead from a resolved path to something
// else than an inode. Other changes of inode are no harm, and some file systems do not keep the numbers.
func (p *place) diverted(inode uint64) bool {
	return len(p.via) > 0 || p.found.typ == typeFile && p.found.stat.Nlink > 1 && p.found.stat.Ino != inode
}

// expect returns an error if the path is no longer as the server observed it.
func (d *Disk) expect(found *entry, op *executorv1.ChangePath) error {
	switch want := op.GetExpect(); {
	case op.GetAbsent() && found.typ == typeAbsent:
	case op.GetDirectory() && found.typ == typeDirectory: // Made meanwhile, as something's parent.
	case found.typ != want.GetType():
		return found.fail("change", errChanged)
	case op.GetFile() != nil && want.GetSha256() != "":
		sum, err := d.hash(found)
		if err == nil && sum != want.GetSha256() {
			err = found.fail("change", errChanged)
		}
		return err
	}
	return nil
}

func (d *Disk) changeFile(ctx context.Context, p *place, op *executorv1.ChangePath, content io.Reader, output io.Writer) (notes []string, err error) {
	m := metadata{uid: unchanged, gid: unchanged, mode: 0o644}
	if p.found.typ == typeFile {
		if m, err = metadataOf(p.found); err != nil {
			return nil, err
		}
	}
	staged, err := d.stage(p, content, op.GetFile().GetSha256(), m.with(op.GetMetadata()))
	if err != nil {
		return nil, err
	}
	defer staged.discard()
	if validator := op.GetFile().GetValidator(); validator != nil {
		if err := validate(ctx, staged, validator, output); err != nil {
			return nil, err
		}
	}
	// Staging can take long enough for someone else to edit the file.
	if err := p.stillAsFound(); err != nil {
		return nil, err
	}
	atomic, err := staged.install()
	if err != nil {
		return nil, err
	}
	if !atomic {
		notes = append(notes, p.found.path+" is a mount point, so it was written in place and not atomically")
	}
	return notes, d.flushLater(p.dir)
}

func (p *place) stillAsFound() error {
	now, err := p.dir.child(p.name())
	if err != nil {
		return err
	}
	defer now.close()
	if was := p.found.stat; now.stat.Ino != was.Ino || now.stat.Mtim != was.Mtim || now.stat.Size != was.Size {
		return now.fail("change", errChanged)
	}
	return nil
}

func validate(ctx context.Context, staged *stagedFile, validator *executorv1.Command, output io.Writer) error {
	path, err := staged.path()
	if err != nil {
		return err
	}
	argv := make([]string, len(validator.GetArgv()))
	for i, arg := range validator.GetArgv() {
		argv[i] = strings.ReplaceAll(arg, "%s", path)
	}
	if err := command.Run(ctx, &executorv1.Command{Argv: argv}, output); err != nil {
		return fmt.Errorf("validate refused the new content, so nothing was changed: %w", err)
	}
	return nil
}

func changeMetadata(p *place, managed *executorv1.Metadata) error {
	e := p.found
	if e.typ != typeFile && e.typ != typeDirectory {
		return e.fail("change", errChanged)
	}
	m, err := metadataOf(e)
	if err != nil {
		return err
	}
	err = m.with(managed).apply(e.fd)
	var now unix.Stat_t // The owner may have been set before the mode was refused.
	p.changed = err == nil || unix.Fstat(e.fd, &now) != nil || now.Uid != e.stat.Uid || now.Gid != e.stat.Gid || now.Mode != e.stat.Mode
	return e.fail("change", err)
}

func ensureDirectory(p *place, managed *executorv1.Metadata) error {
	if p.found.typ == typeDirectory {
		return changeMetadata(p, managed)
	}
	if err := remove(p); err != nil {
		return err
	}
	dir, err := makeDirectory(p, managed)
	if err == nil {
		dir.close()
	}
	return err
}

func makeDirectory(p *place, managed *executorv1.Metadata) (*entry, error) {
	m := metadata{uid: unchanged, gid: unchanged, mode: 0o755 | p.dir.stat.Mode&unix.S_ISGID}.with(managed)
	if err := unix.Mkdirat(p.dir.fd, p.name(), m.mode); err != nil {
		return nil, p.found.fail("make directory", err)
	}
	p.changed = true
	dir, err := p.dir.child(p.name())
	if err != nil {
		return nil, err
	}
	if dir.typ != typeDirectory {
		err = errChanged
	} else if err = m.apply(dir.fd); err == nil {
		err = p.dir.sync()
	}
	if err != nil {
		dir.close()
		return nil, dir.fail("make directory", err)
	}
	return dir, nil
}

func (d *Disk) writeSymlink(p *place, target string, m metadata) error {
	d.sweep(p.dir)
	staged := stagedName(p.name())
	if err := unix.Symlinkat(target, p.dir.fd, staged); err != nil {
		return p.found.fail("link", err)
	}
	err := unix.Fchownat(p.dir.fd, staged, m.uid, m.gid, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil {
		err = unix.Renameat(p.dir.fd, staged, p.dir.fd, p.name())
	}
	if err != nil {
		return errors.Join(p.found.fail("link", err), unix.Unlinkat(p.dir.fd, staged, 0))
	}
	p.changed = true
	return p.dir.sync()
}

// remove removes one directory entry. It is never recursive, so a directory must be empty.
func remove(p *place) error {
	flags := 0
	switch p.found.typ {
	case typeAbsent:
		return nil
	case typeDirectory:
		flags = unix.AT_REMOVEDIR
	}
	if err := unix.Unlinkat(p.dir.fd, p.name(), flags); err != nil {
		return p.found.fail("remove", err)
	}
	p.changed = true
	return p.dir.sync()
}
