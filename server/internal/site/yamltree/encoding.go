package yamltree

import (
	"strings"
	"unicode/utf8"

	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
)

// Decode returns the text of a YAML file, and refuses characters that YAML forbids.
func Decode(file string, data []byte) (string, error) {
	decoded, err := input.Text(data)
	if err != nil {
		return "", problem.Errorf(problem.Pos{File: file}, "%w", err)
	}
	text := string(decoded)
	return text, checkCharacters(file, text)
}

// checkCharacters refuses characters that YAML forbids. The parser would too, but with no position.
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
		r == 0xFEFF || r == 0xFFFE || r == 0xFFFF || isMask(r)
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
