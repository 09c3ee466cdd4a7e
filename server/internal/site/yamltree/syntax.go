package yamltree

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"suil.dev/suil/server/internal/problem"
)

// The YAML parser cannot tell where !ENC[...] or a lone !delete ends inside {...} or [...]. So
// each of their punctuation marks is replaced by one Unicode noncharacter. The parser then
// reads them as plain text, and no column moves.
const (
	maskedBang = '\uFDD0' + iota
	maskedOpen
	maskedClose
	maskedComma
)

var (
	secretPattern      = regexp.MustCompile(`!?\bENC\[(AGE,)?[A-Za-z0-9+/=\s]*\]`)
	flowDeletePattern  = regexp.MustCompile(`!(delete[,\]}])`)
	tabbedBlankPattern = regexp.MustCompile(`(?m)^\t[ \t]*(#|\r?$)`)
	versionPattern     = regexp.MustCompile(`\A((?:\s|#.*)*%YAML[ \t]+1\.)2`)

	masker   = strings.NewReplacer("!", string(maskedBang), "[", string(maskedOpen), "]", string(maskedClose), ",", string(maskedComma))
	unmasker = strings.NewReplacer(string(maskedBang), "!", string(maskedOpen), "[", string(maskedClose), "]", string(maskedComma), ",")
)

func mask(text string) string {
	if strings.Contains(text, "ENC[") {
		text = secretPattern.ReplaceAllStringFunc(text, masker.Replace)
	}
	text = flowDeletePattern.ReplaceAllString(text, string(maskedBang)+"$1")
	if strings.Contains(text, "\n\t") {
		// The parser refuses a tab even where it indents nothing, or only a comment.
		text = tabbedBlankPattern.ReplaceAllString(text, "$1")
	}
	// The parser accepts only the directive for 1.1, whose syntax is the same.
	return versionPattern.ReplaceAllString(text, "${1}1")
}

func unmask(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return maskedBang <= r && r <= maskedComma }) {
		return text
	}
	return unmasker.Replace(text)
}

var jsonEscapePattern = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\.`)

// convertJSONEscapes rewrites the two escapes of JSON that the YAML parser lacks: "\/"
// and a surrogate pair. Programs, such as a classifier, print both.
func convertJSONEscapes(text string) string {
	if !strings.Contains(text, `\`) || !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		var decoded string
		if json.Unmarshal([]byte(`"`+escape+`"`), &decoded) != nil {
			return escape
		}
		return strings.TrimSuffix(strconv.QuoteToASCII(decoded)[1:], `"`)
	})
}

// parseDocument returns the one document of a file, or nil if it has none.
func parseDocument(file, text string) (*yaml.Node, error) {
	text = mask(convertJSONEscapes(text))
	documents, err := parseDocuments(text)
	switch {
	case err != nil:
		return nil, syntaxError(file, text, err)
	case len(documents) > 1:
		return nil, problem.Errorf(problem.Pos{File: file, Line: documents[1].Line, Column: 1}, "a second document starts here").
			Hint(`a file holds one document: remove the "---", or split the file`)
	case len(documents) == 0:
		return nil, nil
	}
	return documents[0].Content[0], nil
}

// parseDocuments returns the first two documents that are not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*yaml.Node
	for len(documents) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, &document)
		}
	}
	return documents, nil
}

var (
	errorPrefix     = regexp.MustCompile(`^yaml: (line \d+: )?`)
	conflictPattern = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`)
)

func syntaxError(file, text string, err error) error {
	message := errorPrefix.ReplaceAllString(err.Error(), "")
	if strings.Contains(message, "exceeded max depth") {
		return tooDeep(problem.Pos{File: file})
	}
	if match := noBreakSpacePattern.FindStringIndex(text); match != nil {
		return noBreakSpaceError(position(file, text, match[1]-len(noBreakSpace)))
	}
	if match := conflictPattern.FindStringIndex(text); match != nil {
		return problem.Errorf(position(file, text, match[0]), "a merge conflict is left in the file")
	}
	number, line := failingLine(text)
	content := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(content)]
	pos := problem.Pos{File: file, Line: number, Column: len(indent) + 1}
	if tab := strings.IndexByte(indent, '\t'); tab >= 0 {
		pos.Column = tab + 1
		return problem.Errorf(pos, "a tab indents this line").Hint("YAML is indented with spaces only")
	}
	if strings.HasPrefix(content, "```") {
		return problem.Errorf(pos, "a Markdown fence is left in the file")
	}
	return problem.Errorf(pos, "invalid YAML: %s", message).Hint("%s", syntaxHint(message))
}

// Text pasted from a web page has no-break spaces, which to YAML are letters.
const noBreakSpace = "\u00A0"

var noBreakSpacePattern = regexp.MustCompile(`(?m)^[ -]*([\w.-]+:|-)?` + noBreakSpace)

func noBreakSpaceError(pos problem.Pos) error {
	return problem.Errorf(pos, "a no-break space (U+00A0) stands where YAML needs a plain one").Hint("retype the space")
}

// failingLine finds the line at which text stops being YAML. The parser names
// the start of the enclosing block instead, so this looks for the fewest lines
// that fail as the whole does.
func failingLine(text string) (number int, line string) {
	starts := append(lineStarts(text), len(text))
	failure := func(lines int) string {
		// With a line put first, the message always names the block's start.
		if _, err := parseDocuments("\n" + text[:starts[lines]]); err != nil {
			return err.Error()
		}
		return ""
	}
	whole := failure(len(starts) - 1)
	i := sort.Search(len(starts)-2, func(i int) bool { return failure(i+1) == whole })
	return i + 1, text[starts[i]:starts[i+1]]
}

func syntaxHint(message string) string {
	switch {
	case strings.Contains(message, "mapping values are not allowed"):
		return `check the indentation and the line above, and quote text that holds ": "`
	case strings.Contains(message, "expected key"), strings.Contains(message, "expected '-'"):
		return `indent the line like its neighbours, and quote the whole of any text that starts with a quote, "[" or "{"`
	case strings.Contains(message, "expected ':'"):
		return "a key is followed by a colon and a space"
	case strings.Contains(message, "expected ','"):
		return "close the bracket; inside brackets, quote text that holds any of [ ] { } ,"
	case strings.Contains(message, "expected whitespace"):
		return `put a space after a tag, and quote text that starts with "!"`
	case strings.Contains(message, "end of stream"):
		return "a quote is not closed"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "alphabetic or numeric"),
		strings.Contains(message, "unknown anchor"):
		return "quote text that starts with one of * & @ % `"
	case strings.Contains(message, "unknown escape"):
		return "between single quotes, a backslash is just a backslash"
	}
	return ""
}
