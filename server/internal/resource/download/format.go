package download

import (
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"suil.dev/suil/internal/fault"
)

const (
	// maxDictionary is the memory that an xz stream may ask for. `xz -9` takes 64 MiB.
	maxDictionary = 256 << 20
	// maxWindow is the memory that a zstd stream may ask for. `zstd --long` takes 128 MiB.
	maxWindow = 512 << 20
)

// format is what a file's first bytes say that it is.
type format string

const (
	formatUnknown format = ""
	formatTar     format = "tar"
	formatZip     format = "zip"
	formatGzip    format = "gzip"
	formatBzip2   format = "bzip2"
	formatXZ      format = "xz"
	formatZstd    format = "zstd"
	formatDeb     format = "ar (.deb)"
	formatRPM     format = "RPM"
)

// detect goes by the content, since URLs often do not show the format. It also names some that cannot be read.
func detect(r *bufio.Reader) format {
	const tarMagic, tarMagicAt = "ustar", 257
	peeked, _ := r.Peek(tarMagicAt + len(tarMagic)) // Reading the file reports the error.
	head := string(peeked)
	for magic, f := range map[string]format{
		"PK\x03\x04": formatZip, "\x1f\x8b": formatGzip, "BZh": formatBzip2, "\xfd7zXZ\x00": formatXZ, "\x28\xb5\x2f\xfd": formatZstd,
		"7z\xbc\xaf\x27\x1c": "7z", "Rar!\x1a\x07": "RAR", "LZIP\x01": "lzip", "\x04\x22\x4d\x18": "LZ4",
		"\x5d\x00\x00\x80\x00": "LZMA", "\x1f\x9d": "compress (.Z)", "!<arch>\n": formatDeb, "\xed\xab\xee\xdb": formatRPM,
	} {
		if strings.HasPrefix(head, magic) {
			return f
		}
	}
	switch {
	case len(head) >= 4 && head[0]&0xf0 == 0x50 && head[1:4] == "\x2a\x4d\x18": // A skippable frame, which pzstd writes first.
		return formatZstd
	case len(head) > tarMagicAt && head[tarMagicAt:] == tarMagic:
		return formatTar
	}
	return formatUnknown
}

// read stores the members of the archive, whatever its format.
func (u *unpacker) read() error {
	content, err := u.archive.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	r := bufio.NewReader(content)
	f := detect(r)
	if f == formatZip {
		return u.readZip()
	}
	plain, err := decompress(f, r)
	if err == nil {
		err = u.readTar(plain)
	}
	// An old tar archive has no mark at its start. Nor has a zip that follows a program.
	if f == formatUnknown && errors.Is(err, errNotArchive) {
		if err = u.readZip(); errors.Is(err, zip.ErrFormat) {
			return errNotArchive
		}
	}
	return err
}

var errNotArchive = errors.New("it is not a zip or tar archive")

func decompress(f format, r io.Reader) (plain io.Reader, err error) {
	switch f {
	case formatTar, formatUnknown:
		return r, nil
	case formatGzip:
		plain, err = gzip.NewReader(r)
	case formatBzip2:
		plain = bzip2.NewReader(r)
	case formatXZ:
		plain, err = xz.NewReader(r, maxDictionary)
	case formatZstd:
		// Without concurrency the decoder starts nothing that needs closing.
		plain, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		return nil, fault.Errorf("its format is %s, which Suil does not read", f).
			Hint("use zip, or tar with gzip, bzip2, xz or zstd")
	}
	if err != nil {
		return nil, explain(err)
	}
	return decompressor{plain}, nil
}

// decompressor explains the errors of a compressed stream.
type decompressor struct{ plain io.Reader }

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.plain.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explain(err)
	}
	return n, err
}

func explain(err error) error {
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fault.Errorf("its zstd window is larger than the limit of %d MiB", maxWindow>>20).Hint("compress it with --long=29 or less")
	case errors.Is(err, xz.ErrMemlimit):
		return fault.Errorf("its xz dictionary is larger than the limit of %d MiB", maxDictionary>>20).Hint("compress it with a preset, such as -9")
	}
	return fmt.Errorf("%w: %w", errDamaged, err)
}

var errDamaged = errors.New("it is damaged")
