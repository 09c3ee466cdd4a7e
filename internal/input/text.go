// Package input reads what people type and save: text files, .env files,
// durations and flags. Every part of Suil uses it, so that all accept the same.
package input

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"suil.dev/suil/internal/fault"
)

var (
	errNUL     = fault.Errorf("the file has NUL bytes: it is binary, or UTF-16 with no byte order mark").Hint("save it as UTF-8")
	errDamaged = fault.Errorf("the file starts as UTF-16, but is damaged or cut short")
)

// Text decodes a file by its byte order mark, and drops the mark. A file with no mark
// is returned as it is, so a parser can still point at a byte that is not UTF-8.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	switch {
	case err != nil || !bytes.Equal(EncodeLike(data, text), data): // the decoder hides damage behind U+FFFD
		return nil, errDamaged
	case bytes.IndexByte(text, 0) >= 0:
		return nil, errNUL
	}
	return text, nil
}

// EncodeLike is the reverse of [Text]. It returns text with the encoding and the
// byte order mark of the file original.
func EncodeLike(original, text []byte) []byte {
	for mark, order := range map[string]unicode.Endianness{"\xFF\xFE": unicode.LittleEndian, "\xFE\xFF": unicode.BigEndian} {
		if bytes.HasPrefix(original, []byte(mark)) {
			wide, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(text) // UTF-16 has every character
			return append([]byte(mark), wide...)
		}
	}
	if mark := []byte("\uFEFF"); bytes.HasPrefix(original, mark) {
		return append(mark, text...)
	}
	return text
}
