package download

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"golang.org/x/text/encoding/charmap"

	"suil.dev/suil/server/internal/resource/kind"
)

const (
	maxMembers = 200_000
	// manyMembers is the number from which it is cheaper to read a tar archive twice than to store members in vain.
	manyMembers = 1000
	// maxDictionary is the memory that an xz stream may ask for. `xz -9` takes 64 MiB.
	maxDictionary = 256 << 20
	// maxTarget is the kernel's limit on a link's target.
	maxTarget = 4096
	// indexName is the file of an unpacked archive that lists its members. The
	// other files are their contents, named by hash.
	indexName = "index"
)

var errTooMany = fmt.Errorf("it has more than %d members", maxMembers)

// member is a kind.Member as the index stores it.
type member struct {
	Name, Target, SHA256 string
	Mode                 kind.Mode
	Size                 int64
	Modified             time.Time
}

// Unpack implements kind.Fetcher. Members keep their permission bits, but never
// set-ID bits, and a hard link becomes a copy.
func (c *Cache) Unpack(ctx context.Context, archive *kind.Blob) ([]kind.Member, error) {
	dir, err := c.entry(ctx, archive.SHA256+".members", func(_ context.Context, dir string) error {
		return unpack(archive, dir)
	})
	if err != nil {
		return nil, fmt.Errorf("unpack the archive: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(dir, indexName))
	if err != nil {
		return nil, err
	}
	var index []member
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&index); err != nil {
		return nil, fmt.Errorf("read the index in %s: %w", dir, err)
	}
	members := make([]kind.Member, len(index))
	for i, m := range index {
		members[i] = kind.Member{Name: m.Name, Mode: m.Mode, Modified: m.Modified, Target: m.Target}
		if m.SHA256 != "" {
			members[i].Content = blobAt(filepath.Join(dir, m.SHA256), m.SHA256, m.Size)
		}
	}
	return members, nil
}

// unpacker stores members by hash, so that no name in an archive ever reaches
// the server's file system.
type unpacker struct {
	archive *kind.Blob
	dir     string
	members []member
	// files finds the file that a hard link names.
	files map[string]member
	size  int64
}

func unpack(archive *kind.Blob, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	content, err := archive.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	u := &unpacker{archive: archive, dir: dir, files: make(map[string]member)}
	if err := u.read(bufio.NewReader(content)); err != nil {
		return err
	}
	var index bytes.Buffer
	if err := gob.NewEncoder(&index).Encode(u.members); err != nil {
		return err
	}
	_, _, err = save(filepath.Join(dir, indexName), &index, maxSize)
	return err
}

// read detects the format from the first bytes, since URLs often do not show it.
func (u *unpacker) read(r *bufio.Reader) error {
	if head, _ := r.Peek(4); string(head) == "PK\x03\x04" {
		return u.readZip(r)
	}
	plain, err := decompress(r)
	if err == nil {
		err = u.readTar(tar.NewReader(plain))
	}
	if err != nil {
		return err
	}
	// The checksum of a compressed stream comes after tar's end mark. As gzip does, this lets padding follow it.
	switch n, err := io.Copy(io.Discard, io.LimitReader(plain, maxSize)); {
	case n == maxSize:
		return errTooLarge
	case err != nil && !errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

func decompress(r *bufio.Reader) (io.Reader, error) {
	head, _ := r.Peek(6) // A short file fails as a tar archive.
	var plain io.Reader = r
	var err error
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		plain, err = gzip.NewReader(r)
	case bytes.HasPrefix(head, []byte("BZh")):
		plain = bzip2.NewReader(r)
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		plain, err = xz.NewReader(r, maxDictionary)
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		// Without concurrency the decoder starts nothing that needs closing.
		plain, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	return plain, err
}

// totals adds up an archive's members from their headers.
type totals struct{ members, size uint64 }

func (t *totals) add(size uint64) error {
	t.members, t.size = t.members+1, t.size+min(size, maxSize+1)
	switch {
	case t.members > maxMembers:
		return errTooMany
	case t.size > maxSize:
		return errTooLarge
	}
	return nil
}

// checkTar returns an error if a tar archive, which has no index, is over a limit. It stores nothing.
func checkTar(blob *kind.Blob) error {
	content, err := blob.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	plain, err := decompress(bufio.NewReader(content))
	archive := tar.NewReader(plain)
	for total := new(totals); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil {
			err = total.add(uint64(header.Size))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (u *unpacker) readTar(archive *tar.Reader) error {
	for total := new(totals); ; {
		header, err := archive.Next()
		if err == nil {
			err = total.add(uint64(header.Size))
		}
		if err == nil && total.members == manyMembers {
			err = checkTar(u.archive)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && total.members == 0:
			return fmt.Errorf("it is not a zip or tar archive: %w", err)
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag == tar.TypeLink:
			err = u.addCopy(header.Name, header.Linkname)
		case header.Typeflag == tar.TypeSymlink:
			err = u.add(header.Name, fs.ModeSymlink, header.ModTime, bytes.NewBufferString(header.Linkname))
		default:
			err = u.add(header.Name, header.FileInfo().Mode(), header.ModTime, archive)
		}
		if err != nil {
			return err
		}
	}
}

// readZip reads from a copy, because a zip's index is at its end.
func (u *unpacker) readZip(r io.Reader) error {
	copied := filepath.Join(u.dir, "zip")
	if _, _, err := save(copied, r, maxSize); err != nil {
		return err
	}
	defer os.Remove(copied)
	archive, err := zip.OpenReader(copied)
	if err != nil {
		return err
	}
	defer archive.Close()
	var total totals
	for _, f := range archive.File {
		if err := total.add(f.UncompressedSize64); err != nil {
			return err
		}
	}
	for _, f := range archive.File {
		content, err := f.Open()
		if err != nil {
			return err
		}
		f.Name = zipName(f) // Its mode depends on a final slash.
		// A zip made on Windows marks everything as writable by all.
		if err := errors.Join(u.add(f.Name, f.Mode()&^0o022, f.Modified, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// zipName reads a name as the system that made the zip meant it.
func zipName(f *zip.File) string {
	const unix, macOS = 3, 19
	name := f.Name
	if system := f.CreatorVersion >> 8; system != unix && system != macOS {
		name = strings.ReplaceAll(name, `\`, "/")
		if !utf8.ValidString(name) {
			name, _ = charmap.CodePage437.NewDecoder().String(name) // It has every byte.
		}
	}
	return name
}

func (u *unpacker) add(name string, mode fs.FileMode, modified time.Time, content io.Reader) error {
	m := member{Name: name, Mode: kind.Mode(mode.Perm()), Modified: modified.UTC()}
	switch mode.Type() {
	case fs.ModeDir:
		m.Mode |= 0o700 // Otherwise only root could fill it.
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxTarget))
		if err != nil || len(target) == 0 {
			return errors.Join(fmt.Errorf("the link %q has no readable target", name), err)
		}
		m.Target = string(target)
	case 0:
		var err error
		if m.SHA256, m.Size, err = u.store(content); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		u.files[path.Clean(name)] = m
	default:
		return fmt.Errorf("%q is a device, socket or pipe", name)
	}
	u.members = append(u.members, m)
	return nil
}

func (u *unpacker) addCopy(name, original string) error {
	m, ok := u.files[path.Clean(original)]
	if !ok {
		return fmt.Errorf("%q is a hard link to %q, which is not an earlier file of the archive", name, original)
	}
	m.Name = name
	u.members = append(u.members, m)
	return nil
}

func (u *unpacker) store(content io.Reader) (sha256 string, size int64, err error) {
	staged := filepath.Join(u.dir, "member")
	if sha256, size, err = save(staged, content, maxSize-u.size); err != nil {
		return "", 0, err
	}
	u.size += size
	return sha256, size, os.Rename(staged, filepath.Join(u.dir, sha256))
}
