package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"suil.dev/suil/internal/fault"
)

const (
	maxEnvSize = 1 << 20
	blanks     = " \t"
)

var namePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// ReadEnvFile returns the content of a .env file. A missing file has none. Nor has a
// folder, since a Python virtual environment is often called .env.
func ReadEnvFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && info.IsDir():
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxEnvSize:
		return nil, fmt.Errorf("%s: larger than 1 MiB", path)
	}
	return os.ReadFile(path)
}

// Env returns the variables that the content of a .env file sets. The file may have "export",
// quotes, comments and any line ending. Errors start with name.
//
// Nothing is expanded: "$HOME" is five characters. The values may be secrets, so no error repeats one.
func Env(name string, data []byte) (map[string]string, error) {
	data, err := Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: not text: %w", name, err)
	}
	if !utf8.Valid(data) {
		return nil, fault.Errorf("%s: not text", name).Hint("save it as UTF-8")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))

	values := map[string]string{}
	setOn := map[string]int{}
	for line := 1; text != ""; {
		key, value, rest, err := cutAssignment(text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		if first, ok := setOn[key]; ok && values[key] != value {
			return nil, fmt.Errorf("%s:%d: %s is already set on line %d", name, line, key, first)
		}
		if key != "" {
			values[key], setOn[key] = value, line
		}
		line += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return values, nil
}

// cutAssignment takes one assignment off the front of text. The key is empty
// for a blank line or a comment.
func cutAssignment(text string) (key, value, rest string, err error) {
	text = strings.TrimLeft(text, blanks)
	line, rest, _ := strings.Cut(text, "\n")
	if isBlank(line) {
		return "", "", rest, nil
	}
	left, right, found := strings.Cut(line, "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !found || len(words) != 1 || !namePattern.MatchString(words[0]) {
		return "", "", "", errors.New("expected NAME=value")
	}
	key = words[0]

	quoted := strings.TrimLeft(text[len(left)+1:], blanks)
	if !strings.HasPrefix(quoted, `"`) && !strings.HasPrefix(quoted, "'") {
		return key, withoutComment(right), rest, nil
	}
	value, rest, closed := cutQuoted(quoted)
	if !closed {
		return "", "", "", fmt.Errorf("%s: the quote is never closed", key)
	}
	tail, rest, _ := strings.Cut(rest, "\n")
	if !isBlank(tail) {
		return "", "", "", fmt.Errorf("%s: text follows the closing quote", key)
	}
	return key, value, rest, nil
}

// cutQuoted takes a quoted value, which may span lines, off the front of text. Backslash
// escapes work only between double quotes.
func cutQuoted(text string) (value, rest string, closed bool) {
	if text[0] == '\'' {
		return strings.Cut(text[1:], "'")
	}
	const escapes, meanings = `nrt"\$`, "\n\r\t\"\\$"
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			return b.String(), text[i+1:], true
		}
		if c == '\\' && i+1 < len(text) {
			if e := strings.IndexByte(escapes, text[i+1]); e >= 0 {
				c = meanings[e]
				i++
			}
		}
		b.WriteByte(c)
	}
	return "", "", false
}

// withoutComment trims a bare value. As in a shell, "#" starts a comment only
// after a blank, so that a password may hold one.
func withoutComment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, "\t#")
	return strings.Trim(value, blanks)
}

func isBlank(line string) bool {
	line = strings.TrimLeft(line, blanks)
	return line == "" || line[0] == '#'
}
