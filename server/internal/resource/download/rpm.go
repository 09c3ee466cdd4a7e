package download

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// An RPM is a lead, a header of signatures, the header that describes the package, and the payload.
const (
	rpmLeadSize    = 96
	rpmHeaderMagic = 0x8eade801
	// rpm itself reads no header with more entries or data.
	maxRPMEntries = 0xffff
	maxRPMData    = 256 << 20

	rpmTagName    = 1000
	rpmTagVersion = 1001
	rpmTagRelease = 1002
	rpmTagEpoch   = 1003
)

func readRPM(content io.Reader) (*kind.PackageFile, error) {
	var start bytes.Buffer
	r := io.TeeReader(content, &start)
	if _, err := io.CopyN(io.Discard, r, rpmLeadSize); err != nil {
		return nil, err
	}
	if _, err := readRPMHeader(r); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, int64(-start.Len()&7)); err != nil { // The next header is aligned to 8 bytes.
		return nil, err
	}
	header, err := readRPMHeader(r)
	if err != nil {
		return nil, err
	}

	file := &kind.PackageFile{
		Manager: executorv1.PackageManager_PACKAGE_MANAGER_DNF,
		Name:    header.text(rpmTagName),
		Version: header.text(rpmTagVersion) + "-" + header.text(rpmTagRelease),
	}
	if epoch := header[rpmTagEpoch]; len(epoch) >= 4 && binary.BigEndian.Uint32(epoch) != 0 {
		file.Version = fmt.Sprintf("%d:%s", binary.BigEndian.Uint32(epoch), file.Version)
	}
	if start.Len() <= maxDescription {
		file.Description = start.Bytes()
	}
	const sourceType = 1 // in the lead, after the magic number and the format's version
	switch {
	case file.Name == "":
		return nil, errDamaged
	case binary.BigEndian.Uint16(start.Bytes()[6:]) == sourceType:
		return nil, errors.New("it is a source package")
	}
	return file, nil
}

// rpmHeader holds, for each tag, the header's data from where its value starts.
type rpmHeader map[uint32][]byte

func (h rpmHeader) text(tag uint32) string {
	text, _, _ := bytes.Cut(h[tag], []byte{0})
	return string(text)
}

func readRPMHeader(r io.Reader) (rpmHeader, error) {
	var intro struct{ Magic, _, Entries, Size uint32 }
	if err := binary.Read(r, binary.BigEndian, &intro); err != nil {
		return nil, err
	}
	if intro.Magic != rpmHeaderMagic || intro.Entries > maxRPMEntries || intro.Size > maxRPMData {
		return nil, errDamaged
	}
	entries := make([]struct{ Tag, _, Offset, _ uint32 }, intro.Entries)
	if err := binary.Read(r, binary.BigEndian, entries); err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, int64(intro.Size)); err != nil {
		return nil, err
	}
	header := make(rpmHeader)
	for _, entry := range entries {
		if entry.Offset > intro.Size {
			return nil, errDamaged
		}
		header[entry.Tag] = data.Bytes()[entry.Offset:]
	}
	return header, nil
}
