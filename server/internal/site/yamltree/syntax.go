package yamltree

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
)

// !ENC[...] is not YAML, so each of its punctuation marks is replaced by one Unicode
// noncharacter. The parser then reads it as plain text, and no column moves.
const (
	maskedBang = '\uFDD0' + iota
	maskedOpen
	maskedClose
	maskedComma
)

var (
	secretPattern      = regexp.MustCompile(`!?\bENC\[(AGE,)?[A-Za-z0-9+/=\s]*\]`)
	tabbedBlankPattern = regexp.MustCompile(`(?m)^\t[ \t]*(#|\r?$)`)
	versionPattern     = regexp.MustCompile(`\A((?:\s|#.*)*%YAML[ \t]+1\.)2`)

	masker   = strings.NewReplacer("!", string(maskedBang), "[", string(maskedOpen), "]", string(maskedClose), ",", string(maskedComma))
	unmasker = strings.NewReplacer(string(maskedBang), "!", string(maskedOpen), "[", string(maskedClose), "]", string(maskedComma), ",")
)

func mask(text string) string {
	if strings.Contains(text, "ENC[") {
		text = secretPattern.ReplaceAllStringFunc(text, masker.Replace)
	}
	if strings.Contains(text, "\n\t") {
		// In a block of text, the parser refuses a tab even on a line that is otherwise blank.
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

// joinSurrogates rewrites the one escape of JSON that YAML lacks: a surrogate pair, which
// programs such as a classifier print.
func joinSurrogates(text string) string {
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
	text = mask(joinSurrogates(text))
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
