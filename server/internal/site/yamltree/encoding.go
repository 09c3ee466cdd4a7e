package yamltree

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"suil.dev/suil/server/internal/problem"
)

const byteOrderMark = "\uFEFF"

// Encoding is how a file was saved.
type Encoding struct {
	wide   binary.AppendByteOrder // nil for UTF-8
	marked bool
}

// Decode returns the text of a file saved as UTF-8 or UTF-16, with or without a
// byte order mark.
func Decode(file string, data []byte) (string, Encoding, error) {
	var enc Encoding
	var text string
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), len(data) >= 2 && data[0] != 0 && data[1] == 0:
		enc.wide, text = binary.LittleEndian, decodeWide(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), len(data) >= 2 && data[0] == 0 && data[1] != 0:
		enc.wide, text = binary.BigEndian, decodeWide(data, binary.BigEndian)
	default:
		text = string(data)
	}
	if enc.wide != nil && !bytes.Equal(enc.Encode(text), data) {
		return "", enc, problem.Errorf(problem.Pos{File: file}, "the file starts as UTF-16, but is damaged or cut short")
	}
	text, enc.marked = strings.CutPrefix(text, byteOrderMark)
	return text, enc, checkCharacters(file, text)
}

func decodeWide(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// Encode is the reverse of [Decode].
func (e Encoding) Encode(text string) []byte {
	if e.marked {
		text = byteOrderMark + text
	}
	if e.wide == nil {
		return []byte(text)
	}
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = e.wide.AppendUint16(data, unit)
	}
	return data
}

// checkCharacters finds what YAML forbids, which the parser would report with no place.
func checkCharacters(file, text string) error {
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return problem.Errorf(position(file, text, i), "byte 0x%02X is not UTF-8", text[i]).
				Hint("save the file as UTF-8")
		case forbidden(r):
			return problem.Errorf(position(file, text, i), "character %U cannot stand in YAML", r).
				Hint(`remove it, or write it as \u%04X between double quotes`, r)
		}
	}
	return nil
}

func forbidden(r rune) bool {
	if r < ' ' {
		return r != '\t' && r != '\n' && r != '\r'
	}
	// The parser takes U+0085, U+2028 and U+2029 for line ends, which no editor shows as such.
	return 0x7F <= r && r <= 0x9F || r == 0x2028 || r == 0x2029 ||
		r == 0xFEFF || r == 0xFFFE || r == 0xFFFF || maskedBang <= r && r <= maskedComma
}

// lineStarts returns the offset of each line. A line ends with LF, CRLF or CR.
func lineStarts(text string) []int {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i:], "\r\n") {
			starts = append(starts, i+1)
		}
	}
	return starts
}

func position(file, text string, offset int) problem.Pos {
	starts := lineStarts(text[:offset])
	column := 1 + utf8.RuneCountInString(text[starts[len(starts)-1]:offset])
	return problem.Pos{File: file, Line: len(starts), Column: column}
}
