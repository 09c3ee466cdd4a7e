package catalog

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxTagBytes = 128

// CheckTag says why a text cannot be a tag. Tags are listed on one line, with commas between them.
func CheckTag(tag string) error {
	switch {
	case tag == "":
		return errors.New("a tag may not be empty")
	case len(tag) > maxTagBytes:
		return fmt.Errorf("a tag may not be longer than %d bytes", maxTagBytes)
	case !utf8.ValidString(tag), strings.ContainsFunc(tag, func(r rune) bool { return r == ',' || !unicode.IsPrint(r) }):
		return fmt.Errorf("the tag %q must be printable text with no comma", tag)
	case strings.TrimSpace(tag) != tag:
		return fmt.Errorf("the tag %q may not start or end with a space", tag)
	}
	return nil
}
