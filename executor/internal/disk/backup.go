package disk

import (
	"bytes"
	"context"
	"fmt"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxKept is the size of the largest file whose content is kept in memory.
const maxKept = 32 << 20

// Backup is what was at a path. It lives in memory only.
type Backup struct {
	disk     *Disk
	path     string
	typ      executorv1.PathType
	metadata metadata
	// replaced says that more than the metadata is about to change.
	replaced bool
	content  []byte
	target   string
}

// Backup saves what an operation is about to change.
func (d *Disk) Backup(op *executorv1.ChangePath) (*Backup, error) {
	p, err := locate(op.GetPath(), 0)
	if err != nil {
		return nil, err
	}
	defer p.close()
	b := &Backup{disk: d, path: p.found.path, typ: p.found.typ, replaced: op.GetBecomes() != nil}
	switch {
	case b.typ == typeAbsent:
		return b, nil
	case b.typ == typeSpecial:
		err = fmt.Errorf("%s is a special file, which could not be put back", b.path)
	case b.typ == typeSymlink:
		b.target, err = p.found.target()
	case b.typ == typeFile && b.replaced:
		b.content, err = keepContent(p.found)
	}
	if err != nil {
		return nil, err
	}
	b.metadata, err = metadataOf(p.found)
	return b, err
}

func keepContent(file *entry) ([]byte, error) {
	content, whole, err := file.read(maxKept)
	if err == nil && !whole {
		err = fmt.Errorf("%s is too large to keep a copy of: the limit is %d MiB", file.path, maxKept>>20)
	}
	return content, err
}

// Restore puts back what was there.
func (b *Backup) Restore(context.Context) error {
	p, err := locate(b.path, flagIf(b.typ != typeAbsent, makeParents))
	if err != nil {
		return err
	}
	defer p.close()
	switch {
	case b.typ == typeAbsent:
		return remove(p)
	case p.found.typ == b.typ && (b.typ == typeDirectory || !b.replaced):
		return p.found.fail("restore", b.metadata.apply(p.found.fd))
	case !b.replaced:
		return p.found.fail("restore", errChanged)
	case b.typ == typeDirectory:
		return b.restoreDirectory(p)
	case p.found.typ == typeDirectory:
		if err := remove(p); err != nil {
			return err
		}
	}
	if b.typ == typeSymlink {
		return b.disk.writeSymlink(p, b.target, b.metadata)
	}
	staged, err := b.disk.stage(p, bytes.NewReader(b.content), hashOf(b.content), b.metadata)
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
	if err := remove(p); err != nil {
		return err
	}
	dir, err := makeDirectory(p, nil)
	if err != nil {
		return err
	}
	defer dir.close()
	return dir.fail("restore", b.metadata.apply(dir.fd))
}
