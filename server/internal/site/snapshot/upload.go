package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"path"
	"strings"
)

// Upload gathers pushed files into a snapshot. They are appended to one unnamed temporary
// file, so no pushed path ever reaches the file system.
type Upload struct {
	spool *os.File
	size  int64
	blobs map[string]blob

	// The file that is being received.
	path       string
	start      int64
	hash       hash.Hash
	executable bool
}

// NewUpload starts an upload that is spooled in spoolDir, or else in the
// temporary folder.
func NewUpload(spoolDir string) (*Upload, error) {
	spool, err := anonymousFile(spoolDir)
	if err != nil {
		return nil, fmt.Errorf("starting an upload: %w", err)
	}
	return &Upload{spool: spool, blobs: map[string]blob{}, hash: sha256.New()}, nil
}

// anonymousFile returns a file that is deleted when it is closed or the process dies.
func anonymousFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "suil-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Write appends to a file. The pieces of one file must follow each other.
func (u *Upload) Write(name string, data []byte) error {
	if name != u.path || name == "" {
		if err := u.begin(name); err != nil {
			return err
		}
	}
	if u.size += int64(len(data)); u.size > maxSize {
		return errTooBig
	}
	u.hash.Write(data)
	if _, err := u.spool.Write(data); err != nil {
		return fmt.Errorf("receiving %s: %w", name, err)
	}
	return nil
}

// MarkExecutable says that the file of the latest Write is executable.
func (u *Upload) MarkExecutable() { u.executable = true }

func (u *Upload) begin(name string) error {
	u.finish()
	if err := checkPath(name); err != nil {
		return err
	}
	isAnswer := path.Dir(name) == ClassifierDir && path.Ext(name) == ".yaml"
	if !isAnswer && (!belongs(name) || path.Ext(name) == "" && !strings.Contains(name, "/")) {
		return fmt.Errorf("%w: %q is not one of a site's own files", ErrInvalid, name)
	}
	if _, again := u.blobs[name]; again {
		return fmt.Errorf("%w: %q is given twice", ErrInvalid, name)
	}
	if len(u.blobs) == maxFiles {
		return errTooMany
	}
	u.path, u.start, u.executable = name, u.size, false
	u.hash.Reset()
	return nil
}

func (u *Upload) finish() {
	if u.path == "" {
		return
	}
	start, size := u.start, u.size-u.start
	open := func() (Content, error) { return section(u.spool, start, size), nil }
	u.blobs[u.path], u.path = blob{size, hex.EncodeToString(u.hash.Sum(nil)), open, u.executable}, ""
}

// Snapshot ends the upload. The files can be read until Close.
func (u *Upload) Snapshot(commit string) (*Snapshot, error) {
	u.finish()
	return fromBlobs(u.blobs, commit)
}

// Close frees the spool.
func (u *Upload) Close() error { return u.spool.Close() }
