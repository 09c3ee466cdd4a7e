package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
)

// Small files are held in memory, so that a later edit of the folder cannot affect them.
const (
	maxHeldFile = 1 << 20
	maxHeld     = 32 << 20
)

// blob is a file's content, wherever it is kept.
type blob struct {
	size       int64
	sum        string
	open       func() (Content, error)
	executable bool
}

func heldBlob(data []byte) blob {
	sum, size := sha256.Sum256(data), int64(len(data))
	return blob{size: size, sum: hex.EncodeToString(sum[:]), open: func() (Content, error) { return section(bytes.NewReader(data), 0, size), nil }}
}

func sumOf(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// budget counts the bytes that a snapshot holds in memory.
type budget int64

// take reports whether a file of this size is to be held, and counts it if so.
func (b *budget) take(size int64) bool {
	if size > maxHeldFile || int64(*b)+size > maxHeld {
		return false
	}
	*b += budget(size)
	return true
}

func fromBlobs(blobs map[string]blob, commit string) (*Snapshot, error) {
	files := make([]File, 0, len(blobs))
	for path, b := range blobs {
		files = append(files, File{path, b.size, b.sum, b.executable && isSource(path)})
	}
	return New(files, commit, func(f File) (Content, error) {
		b, ok := blobs[f.Path]
		if !ok {
			return nil, &fs.PathError{Op: "open", Path: f.Path, Err: fs.ErrNotExist}
		}
		return b.open()
	})
}
