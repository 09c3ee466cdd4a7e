package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
)

// This file reads bbolt's file format, with plain reads and checked bounds. Bbolt
// itself trusts every page, also in its own check: a bad one can end the process
// with a memory fault or an endless recursion.

// The kinds of page.
const (
	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freelistPage = 0x10
)

const (
	headerSize  = 16 // of a page, and of a bucket
	elementSize = 16
	bucketFlag  = 0x01           // marks a leaf element whose value is a bucket
	longCount   = 0xffff         // says that a freelist's count is its first element
	noFreelist  = math.MaxUint64 // in place of the freelist's page
)

// page is a page with its overflow pages. Its header has an id, a kind, a count of
// elements and a count of overflow pages.
type page []byte

func (p page) uint32(at uint64) uint64 { return uint64(binary.NativeEndian.Uint32(p[at:])) }
func (p page) uint64(at uint64) uint64 { return binary.NativeEndian.Uint64(p[at:]) }
func (p page) size() uint64            { return uint64(len(p)) }
func (p page) id() uint64              { return p.uint64(0) }
func (p page) kind() uint16            { return binary.NativeEndian.Uint16(p[8:]) }
func (p page) count() uint64           { return uint64(binary.NativeEndian.Uint16(p[10:])) }
func (p page) overflow() uint64        { return p.uint32(12) }

// meta is the content of the first two pages. The one with the later transaction counts.
type meta struct {
	Magic, Version, PageSize, Flags                        uint32
	Root, Sequence, Freelist, Pages, Transaction, Checksum uint64
}

// pageChecker walks the pages of a file, breadth first.
type pageChecker struct {
	file     io.ReaderAt
	pageSize uint64
	seen     []bool   // by id
	waiting  []uint64 // the ids of pages that are still to be read
	read     uint64   // how many pages have been
	buffer   page
}

// checkPages returns what is wrong with a file that nothing is writing to. It reads
// the freelist, and then about limit pages, those nearest to the root first.
func checkPages(file io.ReaderAt, size, pageSize, limit uint64) error {
	c := &pageChecker{file: file, pageSize: pageSize}
	m, err := c.latestMeta()
	if err != nil {
		return err
	}
	if size/pageSize < m.Pages {
		return fmt.Errorf("it is cut short: it has %d bytes of %d", size, m.Pages*pageSize)
	}
	c.seen = make([]bool, m.Pages)
	if m.Freelist != noFreelist {
		if err := c.check(m.Freelist, c.checkFreelist); err != nil {
			return err
		}
	}
	for c.read, c.waiting = 0, []uint64{m.Root}; len(c.waiting) > 0 && c.read < limit; c.waiting = c.waiting[1:] {
		if err := c.check(c.waiting[0], c.checkElements); err != nil {
			return err
		}
	}
	return nil
}

// latestMeta needs both pages to be sound. Bbolt would use the other one, and so
// might silently undo the last commit.
func (c *pageChecker) latestMeta() (latest meta, _ error) {
	for id := range uint64(2) {
		p, err := c.load(id, 1)
		if err != nil {
			return latest, fmt.Errorf("page %d: %w", id, err)
		}
		var m meta
		n, err := binary.Decode(p[headerSize:], binary.NativeEndian, &m)
		if err != nil {
			return latest, err
		}
		sum := fnv.New64a()
		sum.Write(p[headerSize : headerSize+n-8])
		if p.id() != id || p.kind() != metaPage || sum.Sum64() != m.Checksum {
			return latest, fmt.Errorf("page %d: its header is wrong", id)
		}
		if id == 0 || m.Transaction > latest.Transaction {
			latest = m
		}
	}
	return latest, nil
}

// load reads n pages, which are valid until the next load.
func (c *pageChecker) load(id, n uint64) (page, error) {
	if c.buffer.size() < n*c.pageSize {
		c.buffer = make(page, n*c.pageSize)
	}
	c.read += n
	p := c.buffer[:n*c.pageSize]
	_, err := c.file.ReadAt(p, int64(id*c.pageSize))
	return p, err
}

// claim notes a use of a page. Each page has only one.
func (c *pageChecker) claim(id uint64) error {
	if id < 2 || id >= uint64(len(c.seen)) || c.seen[id] {
		return errors.New("a page is out of range, or used twice")
	}
	c.seen[id] = true
	return nil
}

// check reads a page with its overflow, and gives it to checkContent.
func (c *pageChecker) check(id uint64, checkContent func(page) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("page %d: %w", id, err)
		}
	}()
	if err := c.claim(id); err != nil {
		return err
	}
	p, err := c.load(id, 1)
	if err != nil {
		return err
	}
	if p.id() != id {
		return errors.New("its header is wrong")
	}
	for i := range p.overflow() {
		if err := c.claim(id + 1 + i); err != nil {
			return err
		}
	}
	if p.overflow() > 0 {
		if p, err = c.load(id, 1+p.overflow()); err != nil {
			return err
		}
	}
	return checkContent(p)
}

func (c *pageChecker) checkFreelist(p page) error {
	start, count := uint64(headerSize), p.count()
	if count == longCount {
		start, count = start+8, p.uint64(start)
	}
	if p.kind() != freelistPage || count > (p.size()-start)/8 {
		return errors.New("it is not a list of free pages")
	}
	for i := range count {
		if err := c.claim(p.uint64(start + 8*i)); err != nil {
			return err
		}
	}
	return nil
}

// checkElements checks a branch or a leaf, and queues the pages that it refers to.
func (c *pageChecker) checkElements(p page) error {
	isBranch := p.kind() == branchPage && p.count() > 0
	if !isBranch && p.kind() != leafPage || headerSize+p.count()*elementSize > p.size() {
		return errors.New("its header is wrong")
	}
	var previous []byte
	for i := range p.count() {
		// A leaf's element has flags, the key's offset and size, and the value's size.
		// A branch's has the key's offset and size, and a page's id.
		at := headerSize + i*elementSize
		flags, offset, keySize, valueSize := p.uint32(at), p.uint32(at+4), p.uint32(at+8), p.uint32(at+12)
		if isBranch {
			flags, offset, keySize, valueSize = 0, p.uint32(at), p.uint32(at+4), 0
			c.waiting = append(c.waiting, p.uint64(at+8))
		}
		if at+offset+keySize+valueSize > p.size() {
			return errors.New("a record lies outside it")
		}
		key, value := p[at+offset:][:keySize], p[at+offset+keySize:][:valueSize]
		if bytes.Compare(previous, key) >= 0 {
			return errors.New("its keys are out of order")
		}
		previous = key
		if flags&bucketFlag != 0 {
			if err := c.checkBucket(value); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkBucket checks a bucket's header. It has the id of the root page, or zero if that page follows it.
func (c *pageChecker) checkBucket(bucket page) error {
	switch {
	case bucket.size() >= headerSize && bucket.id() != 0:
		c.waiting = append(c.waiting, bucket.id())
		return nil
	case bucket.size() >= 2*headerSize && bucket[headerSize:].kind() == leafPage:
		return c.checkElements(bucket[headerSize:])
	}
	return errors.New("a table's header is wrong")
}
