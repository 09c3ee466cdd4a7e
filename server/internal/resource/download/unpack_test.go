package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"suil.dev/suil/server/internal/resource/kind"
)

func unpackBytes(t *testing.T, data []byte) ([]kind.Member, error) {
	t.Helper()
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return New(t.TempDir()).Unpack(t.Context(), &kind.Blob{SHA256: "archive", Open: open})
}

func writeTar(w io.Writer, header *tar.Header, content string) error {
	archive := tar.NewWriter(w)
	header.Size = int64(len(content))
	err := archive.WriteHeader(header)
	_, writeErr := io.WriteString(archive, content)
	return errors.Join(err, writeErr, archive.Close())
}

func throughXZ(w io.Writer, options ...string) error {
	var plain bytes.Buffer
	err := writeTar(&plain, &tar.Header{Name: "d/f", Mode: 0o644}, "text")
	cmd := exec.Command("xz", options...)
	cmd.Stdin, cmd.Stdout = &plain, w
	return errors.Join(err, cmd.Run())
}

func TestAnyDamageToACompressedArchiveIsNoticed(t *testing.T) {
	var archive bytes.Buffer
	w, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	if err := errors.Join(writeTar(w, &tar.Header{Name: "f"}, strings.Repeat("x", 4000)), w.Close()); err != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(archive.Bytes())
	flipped[2000] ^= 1
	for _, data := range [][]byte{flipped, archive.Bytes()[:archive.Len()-4]} {
		if _, err := unpackBytes(t, data); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("error = %v", err)
		}
	}
}

func TestAZipsNamesAreReadAsItsSystemMeantThem(t *testing.T) {
	const windows, unix = 0, 3 << 8
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, header := range []zip.FileHeader{{Name: `app\`}, {Name: "app\\caf\x82", CreatorVersion: windows}, {Name: `a\x2db.mount`, CreatorVersion: unix}} {
		if _, err := w.CreateHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	m, err := unpackBytes(t, archive.Bytes())
	if err != nil || m[0].Name != "app/" || m[0].Content != nil || m[1].Name != "app/café" || m[2].Name != `a\x2db.mount` {
		t.Errorf("members = %+v, %v", m, err)
	}
}

func TestFormatsAreDetectedByTheirContent(t *testing.T) {
	compressed := func(w io.WriteCloser, err error) error {
		return errors.Join(err, writeTar(w, &tar.Header{Name: "d/f", Mode: 0o644}, "text"), w.Close())
	}
	for format, write := range map[string]func(io.Writer) error{
		"tar":              func(w io.Writer) error { return writeTar(w, &tar.Header{Name: "d/f", Mode: 0o644}, "text") },
		"gzip":             func(w io.Writer) error { return compressed(gzip.NewWriter(w), nil) },
		"xz":               func(w io.Writer) error { return throughXZ(w) },
		"xz with a filter": func(w io.Writer) error { return throughXZ(w, "--x86", "--lzma2") },
		"gzip with padding": func(w io.Writer) error {
			err := compressed(gzip.NewWriter(w), nil)
			_, padErr := w.Write(make([]byte, 512))
			return errors.Join(err, padErr)
		},
		"zstd": func(w io.Writer) error { return compressed(zstd.NewWriter(w)) },
		"zip": func(w io.Writer) error {
			archive := zip.NewWriter(w)
			f, err := archive.Create("d/f")
			_, writeErr := io.WriteString(f, "text")
			return errors.Join(err, writeErr, archive.Close())
		},
	} {
		t.Run(format, func(t *testing.T) {
			var archive bytes.Buffer
			if err := write(&archive); err != nil {
				t.Fatal(err)
			}
			members, err := unpackBytes(t, archive.Bytes())
			if err != nil || len(members) != 1 || members[0].Name != "d/f" || members[0].Mode != 0o644 {
				t.Fatalf("members = %+v, %v", members, err)
			}
			f, err := members[0].Content.Open()
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if content, err := io.ReadAll(f); string(content) != "text" {
				t.Errorf("content = %q, %v", content, err)
			}
		})
	}
}

func TestBadArchivesAreRefusedByCause(t *testing.T) {
	tarOf := func(header *tar.Header, content string) []byte {
		var archive bytes.Buffer
		if err := writeTar(&archive, header, content); err != nil {
			t.Fatal(err)
		}
		return archive.Bytes()
	}
	for want, data := range map[string][]byte{
		"not a zip or tar archive": []byte("<html>Not found</html>"),
		"unexpected EOF":           tarOf(&tar.Header{Name: "f"}, strings.Repeat("x", 2000))[:1000],
		"is a device":              tarOf(&tar.Header{Name: "f", Typeflag: tar.TypeFifo}, ""),
		"not an earlier file":      tarOf(&tar.Header{Name: "f", Typeflag: tar.TypeLink, Linkname: "/elsewhere"}, ""),
	} {
		if _, err := unpackBytes(t, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
