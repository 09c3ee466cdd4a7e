package helpers

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"regexp"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

func b64encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func b64decode(unpack unpacker) (starlark.Value, error) {
	s, err := unpack.only()
	if err != nil {
		return nil, err
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "=\r\n"))
	return starlark.String(decoded), err
}

func hashed(start func() hash.Hash) helper {
	return onText(func(s string) string {
		h := start()
		h.Write([]byte(s))
		return hex.EncodeToString(h.Sum(nil))
	})
}

var shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quote quotes text as one word for sh, or a list as a command line.
func quote(unpack unpacker) (starlark.Value, error) {
	var v starlark.Value
	if err := unpack("text", &v); err != nil {
		return nil, err
	}
	var words []string
	for item := range starlark.Elements(asSequence(v)) {
		var word text
		if err := word.Unpack(item); err != nil {
			return nil, err
		}
		if !shellWord.MatchString(string(word)) {
			word = text("'" + strings.ReplaceAll(string(word), "'", `'"'"'`) + "'")
		}
		words = append(words, string(word))
	}
	return starlark.String(strings.Join(words, " ")), nil
}

func plainLines(s string) []string { return strings.Split(s, "\n") }

var pythonLineEnd = regexp.MustCompile(sandbox.PythonLineEnd)

// pythonLines splits text as Jinja's indent does, at every kind of line ending.
func pythonLines(s string) []string {
	lines := pythonLineEnd.Split(s+"\n", -1)
	return lines[:len(lines)-1]
}

func indenter(split func(string) []string) helper {
	return func(unpack unpacker) (starlark.Value, error) { return indent(unpack, split) }
}

func indent(unpack unpacker, split func(string) []string) (starlark.Value, error) {
	var s text
	var width starlark.Value = starlark.MakeInt(4)
	var first, blank bool
	if err := unpack("text", &s, "width?", &width, "first?", &first, "blank?", &blank); err != nil {
		return nil, err
	}
	prefix, isText := starlark.AsString(width)
	if !isText {
		var n uint8
		if err := starlark.AsInt(width, &n); err != nil {
			return nil, errors.New("the width is text, or a number from 0 to 255")
		}
		prefix = strings.Repeat(" ", int(n))
	}
	lines := split(string(s))
	if len(lines)*len(prefix) > sandbox.MaxText {
		return nil, sandbox.ErrText
	}
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = prefix + line
		}
	}
	return starlark.String(strings.Join(lines, "\n")), nil
}

func comment(unpack unpacker) (starlark.Value, error) {
	var s text
	prefix := "# "
	if err := unpack("text", &s, "prefix?", &prefix); err != nil {
		return nil, err
	}
	var out strings.Builder
	for line := range strings.Lines(string(s)) {
		if line == "\n" {
			out.WriteString(strings.TrimRight(prefix, " ") + line)
		} else {
			out.WriteString(prefix + line)
		}
		if out.Len() > sandbox.MaxText {
			return nil, sandbox.ErrText
		}
	}
	return starlark.String(out.String()), nil
}

func basename(s string) string { return s[strings.LastIndex(s, "/")+1:] }

func dirname(s string) string {
	head := s[:strings.LastIndex(s, "/")+1]
	return cmp.Or(strings.TrimRight(head, "/"), head)
}
