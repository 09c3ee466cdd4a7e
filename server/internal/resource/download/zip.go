package download

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"suil.dev/suil/internal/fault"
)

// readZip reads from a copy, because a zip's index is at its end.
func (u *unpacker) readZip() error {
	content, err := u.archive.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	copied := filepath.Join(u.dir, "zip")
	if _, _, err := save(copied, content, maxSize); err != nil {
		return err
	}
	defer os.Remove(copied)
	archive, err := zip.OpenReader(copied)
	if err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	defer archive.Close()
	for method, f := range map[uint16]format{12: formatBzip2, 93: formatZstd, 95: formatXZ} {
		archive.RegisterDecompressor(method, zipDecompressor(f))
	}
	var total totals
	for _, f := range archive.File {
		if err := total.add(f.UncompressedSize64); err != nil {
			return err
		}
	}
	for _, f := range archive.File {
		if err := u.addZipEntry(f); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipEntry(f *zip.File) error {
	const encrypted = 1
	name := zipName(f)
	if f.Flags&encrypted != 0 {
		return fault.Errorf("%q is encrypted", name).Hint("make the zip without a password")
	}
	content, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		method := cmp.Or(map[uint16]string{6: "Implode", 9: "Deflate64", 14: "LZMA", 98: "PPMd"}[f.Method], fmt.Sprint("method ", f.Method))
		return fault.Errorf("%q is compressed with %s, which Suil does not read", name, method).Hint("make the zip with Deflate, the usual method")
	} else if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	return errors.Join(u.add(name, zipMode(f, name), f.Modified, content), content.Close())
}

func zipDecompressor(f format) zip.Decompressor {
	return func(r io.Reader) io.ReadCloser {
		plain, err := decompress(f, r)
		if err != nil {
			plain = failedReader{err}
		}
		return io.NopCloser(plain)
	}
}

// failedReader holds an error until the first read, since a zip.Decompressor cannot return one.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

func fromUnix(f *zip.File) bool {
	const unix, macOS = 3, 19
	system := f.CreatorVersion >> 8
	return system == unix || system == macOS
}

// zipMode returns the mode that the zip records, or else the usual one.
func zipMode(f *zip.File, name string) fs.FileMode {
	const dosReadOnly, dosDirectory = 0x01, 0x10
	switch {
	case fromUnix(f) && f.ExternalAttrs>>16 != 0:
		return f.Mode() &^ 0o022 // Some programs mark everything as writable by all.
	case strings.HasSuffix(name, "/") || f.ExternalAttrs&dosDirectory != 0:
		return fs.ModeDir | 0o755
	case f.ExternalAttrs&dosReadOnly != 0:
		return 0o444
	}
	return 0o644
}

// zipName reads a name as the system that made the zip meant it.
func zipName(f *zip.File) string {
	name := f.Name
	if !fromUnix(f) {
		name = strings.ReplaceAll(name, `\`, "/")
		if !utf8.ValidString(name) {
			name, _ = charmap.CodePage437.NewDecoder().String(name) // It has every byte.
		}
	}
	return name
}
