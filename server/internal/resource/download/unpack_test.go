package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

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

func TestFormatsAreDetectedByTheirContent(t *testing.T) {
	compressed := func(w io.WriteCloser, err error) error {
		return errors.Join(err, writeTar(w, &tar.Header{Name: "d/f", Mode: 0o644}, "text"), w.Close())
	}
	for format, write := range map[string]func(io.Writer) error{
		"tar":  func(w io.Writer) error { return writeTar(w, &tar.Header{Name: "d/f", Mode: 0o644}, "text") },
		"gzip": func(w io.Writer) error { return compressed(gzip.NewWriter(w), nil) },
		"xz":   func(w io.Writer) error { return compressed(xz.NewWriter(w)) },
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
