package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// The word "text", compressed.
const (
	textInBzip2 = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xcb\x28\xd3\x2d\x00\x00\x00\x81\x80\x02\x00\x04\x40\x20\x00\x21\x98\x19\x83\x2c\x2e\xe4\x8a\x70\xa1\x21\x96\x51\xa6\x5a"
	textInXZ    = "\xfd\x37\x7a\x58\x5a\x00\x00\x00\xff\x12\xd9\x41\x02\x00\x21\x01\x0c\x00\x00\x00\x8f\x98\x41\x9c\x01\x00\x03\x74\x65\x78\x74\x00\x00\x01\x14\x04\x67\xa6\x45\x09\x06\x72\x9e\x7a\x01\x00\x00\x00\x00\x00\x59\x5a"
)

func tarEntry(t *testing.T, name string, typeflag byte, content string) string {
	t.Helper()
	var archive bytes.Buffer
	if err := writeTar(&archive, &tar.Header{Name: name, Typeflag: typeflag, Mode: 0o750}, content); err != nil {
		t.Fatal(err)
	}
	const endMark = 1024
	return archive.String()[:archive.Len()-endMark]
}

// zipOfOne returns a zip whose one member holds "text" as packed, or is a directory if packed is empty.
func zipOfOne(t *testing.T, header zip.FileHeader, packed string) string {
	t.Helper()
	if packed != "" {
		header.CRC32, header.UncompressedSize64, header.CompressedSize64 = crc32.ChecksumIEEE([]byte("text")), 4, uint64(len(packed))
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	f, err := w.CreateRaw(&header)
	if err != nil {
		t.Fatal(err)
	}
	_, err = f.Write([]byte(packed))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestArchivesOfOtherProgramsUnpackAsThoseMeantThem(t *testing.T) {
	const unix, ntfs = 3 << 8, 10 << 8
	file := tarEntry(t, "f", tar.TypeReg, "text")
	inZstd := func(plain string) string { return string(zstd.EncodeTo(nil, []byte(plain))) }
	for name, c := range map[string]struct{ data, want string }{
		"a jar's directory":        {zipOfOne(t, zip.FileHeader{Name: "d/"}, ""), "d/ 755 directory"},
		"a zip with no modes":      {zipOfOne(t, zip.FileHeader{Name: "f", CreatorVersion: unix}, "text"), "f 644 4 bytes"},
		"a read-only file of NTFS": {zipOfOne(t, zip.FileHeader{Name: "f", CreatorVersion: ntfs, ExternalAttrs: 1}, "text"), "f 444 4 bytes"},
		"a private directory":      {zipOfOne(t, zip.FileHeader{Name: "d/", CreatorVersion: unix, ExternalAttrs: 0o40700 << 16}, ""), "d/ 700 directory"},
		"a zip behind a script":    {"#!/bin/sh\nexit\n" + zipOfOne(t, zip.FileHeader{Name: "f"}, "text"), "f 644 4 bytes"},
		"bzip2 in a zip":           {zipOfOne(t, zip.FileHeader{Name: "f", Method: 12}, textInBzip2), "f 644 4 bytes"},
		"zstd in a zip":            {zipOfOne(t, zip.FileHeader{Name: "f", Method: 93}, inZstd("text")), "f 644 4 bytes"},
		"xz in a zip":              {zipOfOne(t, zip.FileHeader{Name: "f", Method: 95}, textInXZ), "f 644 4 bytes"},
		"a volume label":           {tarEntry(t, "label", typeLabel, "") + file, "f 750 4 bytes"},
		"an incremental directory": {tarEntry(t, "d/", typeDumpDir, "Yf\x00\x00"), "d/ 750 directory"},
		"a skippable frame first":  {"\x50\x2a\x4d\x18\x01\x00\x00\x00x" + inZstd(file), "f 750 4 bytes"},
	} {
		members, err := unpackBytes(t, []byte(c.data))
		if err != nil || len(members) != 1 {
			t.Errorf("%s: got %+v, %v", name, members, err)
			continue
		}
		m, content := members[0], "directory"
		if m.Content != nil {
			content = fmt.Sprint(m.Content.Size, " bytes")
		}
		if got := fmt.Sprintf("%s %o %s", m.Name, uint32(m.Mode), content); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	plainZip := zipOfOne(t, zip.FileHeader{Name: "f"}, "text")
	for want, data := range map[string]string{
		`"f" is encrypted`:         zipOfOne(t, zip.FileHeader{Name: "f", Flags: 1}, "text"),
		"compressed with LZMA":     zipOfOne(t, zip.FileHeader{Name: "f", Method: 14}, "text"),
		`"f": it is damaged`:       zipOfOne(t, zip.FileHeader{Name: "f", Method: 95}, "this is not an xz stream"),
		"damaged: zip":             plainZip[:len(plainZip)-10],
		"zstd window is larger":    "\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00",
		"its format is 7z":         "7z\xbc\xaf\x27\x1c" + plainZip,
		"one of several volumes":   tarEntry(t, "f", typeContinued, "rest"),
		"has the tar type 'N'":     tarEntry(t, "f", 'N', "names"),
		"not a zip or tar archive": "X" + tarEntry(t, "damaged", tar.TypeReg, plainZip)[1:],
	} {
		if _, err := unpackBytes(t, []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
