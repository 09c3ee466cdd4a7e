package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/server/internal/resource/kind"
)

func TestAnArchiveOverALimitIsRefusedBeforeItIsStored(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests with very large inputs")
	}
	zipOf := func(members int, size uint64) func(io.Writer) error {
		return func(w io.Writer) error {
			z := zip.NewWriter(w)
			for i := range members {
				if _, err := z.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), UncompressedSize64: size}); err != nil {
					return err
				}
			}
			return z.Close()
		}
	}
	for name, c := range map[string]struct {
		write func(io.Writer) error
		want  error
	}{
		"a zip of many members":  {zipOf(maxMembers+1, 0), errTooMany},
		"a zip of large members": {zipOf(2, maxSize), errTooLarge},
		"a tar of a large member": {func(w io.Writer) error {
			return tar.NewWriter(w).WriteHeader(&tar.Header{Name: "a", Size: maxSize + 1})
		}, errTooLarge},
		"a tar of many members": {func(w io.Writer) error {
			// The file would be stored if the members before it were not counted first.
			archive := tar.NewWriter(w)
			for i := range maxMembers + 1 {
				header := &tar.Header{Name: "a", Typeflag: tar.TypeDir}
				if i == manyMembers {
					header.Typeflag = tar.TypeReg
				}
				if err := archive.WriteHeader(header); err != nil {
					return err
				}
			}
			return archive.Close()
		}, errTooMany},
	} {
		var data bytes.Buffer
		if err := c.write(&data); err != nil {
			t.Fatal(err)
		}
		dir := filepath.Join(t.TempDir(), "unpacked")
		err := unpack(&kind.Blob{Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data.Bytes())), nil }}, dir)
		if stored, _ := os.ReadDir(dir); !errors.Is(err, c.want) || len(stored) > 0 {
			t.Errorf("%s: got %v, and %d files stored", name, err, len(stored))
		}
	}
}
