package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"sync"

	"suil.dev/suil/internal/fault"
)

// ChunkSize is the size of each chunk of a stored file but the last, which is
// shorter and may be empty. A file is named by its sum, the hex SHA-256 of its
// bytes, so equal files are stored once. The last chunk is written last: where
// it is there, all are.
const ChunkSize = 1 << 20

// FileReader reads the files of revisions, a chunk at a time.
type FileReader interface {
	Chunk(sum string, index int) ([]byte, error)
	HasChunk(sum string, index int) (bool, error)
}

// FileTx also writes them.
type FileTx interface {
	FileReader
	PutChunk(sum string, index int, data []byte) error
}

// HasFile reports whether a file of that sum and size is stored whole.
func HasFile(r FileReader, sum string, size int64) (bool, error) {
	return r.HasChunk(sum, int(size/ChunkSize))
}

// A Loader stores files of any size and number, in transactions of bounded size.
type Loader struct {
	store  Store
	chunks []chunk
	size   int
}

type chunk struct {
	sum   string
	index int
	data  []byte
}

// NewLoader returns a Loader that writes to s.
func NewLoader(s Store) *Loader {
	return &Loader{store: s}
}

// Add reads a file, which must have the given sum and size. It is stored by the
// next Flush at the latest.
func (l *Loader) Add(ctx context.Context, sum string, size int64, file io.Reader) error {
	const flushAt = 2 * ChunkSize // A commit holds several copies of what it writes.
	hasher := sha256.New()
	for start := int64(0); start <= size; start += ChunkSize {
		data := make([]byte, min(ChunkSize, size-start))
		if _, err := io.ReadFull(file, data); err != nil {
			return err
		}
		hasher.Write(data)
		if len(data) < ChunkSize && !hasSum(hasher, sum) {
			return fmt.Errorf("the content does not have the sum %s", sum)
		}
		l.chunks = append(l.chunks, chunk{sum, int(start / ChunkSize), data})
		if l.size += len(data); l.size >= flushAt {
			if err := l.Flush(ctx, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush stores what has been added. If also is not nil, it runs in the same transaction.
func (l *Loader) Flush(ctx context.Context, also func(Tx) error) error {
	chunks := l.chunks
	l.chunks, l.size = nil, 0
	return l.store.Update(ctx, func(tx Tx) error {
		for _, c := range chunks {
			if err := tx.PutChunk(c.sum, c.index, c.data); err != nil {
				return err
			}
		}
		if also == nil {
			return nil
		}
		return also(tx)
	})
}

func hasSum(hasher hash.Hash, sum string) bool { return hex.EncodeToString(hasher.Sum(nil)) == sum }

// A File reads stored content at any offset, holding no transaction between reads.
// If the content does not have its sum, Read fails in place of the last chunk, and ReadAt at once.
type File struct {
	store Store
	sum   string
	size  int64

	offset int64
	unread []byte    // the rest of the chunk that offset is in
	hasher hash.Hash // of the chunks that Read has fetched
	// verify reads all of the content, at the first call.
	verify func() error
}

// OpenFile returns the content with that sum and size.
func OpenFile(s Store, sum string, size int64) *File {
	return &File{store: s, sum: sum, size: size, hasher: sha256.New(), verify: sync.OnceValue(func() error {
		_, err := io.Copy(io.Discard, OpenFile(s, sum, size))
		return err
	})}
}

// Read implements io.Reader.
func (f *File) Read(p []byte) (n int, err error) {
	if len(f.unread) == 0 {
		data, err := f.from(f.offset)
		if err != nil {
			return 0, err
		}
		f.hasher.Write(data)
		if f.offset+int64(len(data)) >= f.size && !hasSum(f.hasher, f.sum) {
			return 0, fault.Errorf("the store is damaged: its copy of a site's file no longer has the SHA-256 %s", f.sum).
				Hint("restore a backup; or change that file, so that a push stores it anew")
		}
		f.unread = data
	}
	n = copy(p, f.unread)
	f.unread, f.offset = f.unread[n:], f.offset+int64(n)
	return n, nil
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	if err := f.verify(); err != nil {
		return 0, err
	}
	for n < len(p) {
		data, err := f.from(offset + int64(n))
		if err != nil {
			return n, err
		}
		n += copy(p[n:], data)
	}
	return n, nil
}

// Close implements io.Closer.
func (f *File) Close() error { return nil }

// from returns the bytes from offset to the end of its chunk.
func (f *File) from(offset int64) ([]byte, error) {
	if offset < 0 || offset >= f.size {
		return nil, io.EOF
	}
	data, err := Get(context.Background(), f.store, func(r Reader) ([]byte, error) {
		return r.Chunk(f.sum, int(offset/ChunkSize))
	})
	if err != nil {
		return nil, err
	}
	if int64(len(data)) <= offset%ChunkSize {
		return nil, fmt.Errorf("stored content %s: %w", f.sum, io.ErrUnexpectedEOF)
	}
	return data[offset%ChunkSize:], nil
}
