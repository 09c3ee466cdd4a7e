package download

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"suil.dev/suil/server/internal/resource/kind"
)

// manyMembers is the number from which it is cheaper to read a tar archive twice than to store members in vain.
const manyMembers = 1000

// The types of GNU tar that package tar has no names for.
const (
	typeDumpDir   = 'D' // a directory of an incremental archive, whose content lists its names
	typeContinued = 'M' // the rest of a file that began in another volume
	typeLabel     = 'V'
)

func (u *unpacker) readTar(plain io.Reader) error {
	archive := tar.NewReader(plain)
	for total := new(totals); ; {
		header, err := archive.Next()
		if err == nil {
			err = total.add(uint64(header.Size))
		}
		if err == nil && total.members == manyMembers {
			err = checkTar(u.archive)
		}
		switch {
		case errors.Is(err, errDamaged):
		case errors.Is(err, io.EOF):
			return checkEnd(plain)
		case total.members == 0 && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return errNotArchive
		case err == nil:
			err = u.addTarEntry(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) addTarEntry(h *tar.Header, content io.Reader) error {
	if h.Typeflag == typeContinued || h.PAXRecords["GNU.volume.filename"] != "" {
		return errors.New("it is one of several volumes, and starts in the middle of a file")
	}
	mode := h.FileInfo().Mode()
	switch h.Typeflag {
	case tar.TypeXGlobalHeader, typeLabel:
		return nil
	case tar.TypeLink:
		return u.addCopy(h.Name, h.Linkname)
	case tar.TypeSymlink:
		mode, content = fs.ModeSymlink, strings.NewReader(h.Linkname)
	case tar.TypeDir, typeDumpDir:
		mode |= fs.ModeDir
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		if strings.HasSuffix(h.Name, "/") { // Old programs mark a directory only so.
			mode |= fs.ModeDir
		}
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo: // add refuses them.
	default:
		return fmt.Errorf("%q has the tar type %q, which Suil does not read", h.Name, h.Typeflag)
	}
	return u.add(h.Name, mode, h.ModTime, content)
}

// checkEnd reads on to the checksum of a compressed stream, which comes after tar's end mark.
// As gzip does, it lets padding follow.
func checkEnd(plain io.Reader) error {
	switch n, err := io.Copy(io.Discard, io.LimitReader(plain, maxSize)); {
	case n == maxSize:
		return errTooLarge
	case !errors.Is(err, gzip.ErrHeader):
		return err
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
	r := bufio.NewReader(content)
	plain, err := decompress(detect(r), r)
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
