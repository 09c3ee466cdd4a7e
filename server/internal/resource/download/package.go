package download

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"suil.dev/suil/server/internal/resource/kind"
)

// maxDescription is the size of the largest description that is sent to a node, where several share one message.
const maxDescription = 1 << 20

// ReadPackage implements kind.Fetcher. It reads only the start of the file.
func (*Cache) ReadPackage(blob *kind.Blob) (*kind.PackageFile, error) {
	content, err := blob.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	var file *kind.PackageFile
	switch r := bufio.NewReader(content); detect(r) {
	case formatDeb:
		file, err = readDeb(r, blob.Size)
	case formatRPM:
		file, err = readRPM(r)
	default:
		return nil, errors.New("the file is neither a .deb nor an .rpm")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	if err != nil {
		return nil, fmt.Errorf("read the package's file: %w", err)
	}
	return file, nil
}

var errCutShort = errors.New("it is cut short")
