package download

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// maxControlArchive bounds what is unpacked in search of the control file, which may follow long lists of checksums.
const maxControlArchive = 256 << 20

var errNoControl = errors.New("it has no control file")

// readDeb reads the format of deb(5): an ar archive, one of whose members is a tar archive with the control file.
func readDeb(r *bufio.Reader, size int64) (*kind.PackageFile, error) {
	if _, err := r.Discard(len("!<arch>\n")); err != nil {
		return nil, err
	}
	for {
		var header [60]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return nil, err
		}
		name := string(header[:16])
		length, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 63)
		switch {
		case err != nil:
			return nil, errDamaged
		case strings.HasPrefix(name, "data.tar"):
			return nil, errNoControl
		case strings.HasPrefix(name, "control.tar"):
			control, err := readControl(bufio.NewReader(io.LimitReader(r, int64(length))))
			if err != nil {
				return nil, err
			}
			return describeDeb(control, size)
		}
		if _, err := io.CopyN(io.Discard, r, int64(length+length%2)); err != nil {
			return nil, err
		}
	}
}

func readControl(member *bufio.Reader) (string, error) {
	plain, err := decompress(detect(member), member)
	if err != nil {
		return "", err
	}
	archive := tar.NewReader(io.LimitReader(plain, maxControlArchive))
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return "", errNoControl
		case err != nil:
			return "", err
		case path.Clean(header.Name) != "control":
		case header.Size > maxDescription:
			return "", fmt.Errorf("its control file is larger than %d KiB", maxDescription>>10)
		default:
			control, err := io.ReadAll(archive)
			return string(control), err
		}
	}
}

// describeDeb adds to a control file the fields without which apt ignores it in an index.
func describeDeb(control string, size int64) (*kind.PackageFile, error) {
	control, _, _ = strings.Cut(strings.TrimSpace(control), "\n\n")
	fields := make(map[string]string)
	for line := range strings.Lines(control) {
		name, value, _ := strings.Cut(line, ":")
		fields[strings.ToLower(name)] = strings.TrimSpace(value)
	}
	if fields["package"] == "" || fields["version"] == "" {
		return nil, errors.New("its control file lacks a name or a version")
	}
	return &kind.PackageFile{
		Manager:     executorv1.PackageManager_PACKAGE_MANAGER_APT,
		Name:        strings.ToLower(fields["package"]), // as dpkg records it
		Version:     strings.TrimPrefix(fields["version"], "0:"),
		Description: fmt.Appendf(nil, "%s\nFilename: package.deb\nSize: %d\n", control, size),
	}, nil
}
