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

var errNUL = fault.Errorf("the file has NUL bytes: it is binary, or UTF-16 with no byte order mark").Hint("save it as UTF-8")

// Text decodes a file by its byte order mark, and drops the mark. A file with no mark
// is returned as it is, so a parser can still point at a byte that is not UTF-8.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		return nil, errNUL
	}
	return text, err
}
