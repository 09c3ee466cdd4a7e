package yamltree

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Suil reads three things that the parser refuses: !ENC[...], a lone "-" between brackets, and
// JSON's surrogate pairs. Each of their punctuation marks is replaced by one Unicode
// noncharacter. The parser then reads them as plain text, and no column moves.
const (
	maskedBang = '\uFDD0' + iota
	maskedOpen
	maskedClose
	maskedComma
	maskedDash
	maskedBackslash
)

var (
	secretPattern      = regexp.MustCompile(`!?\bENC\[(AGE,)?[A-Za-z0-9+/=\s]*\]`)
	loneDashPattern    = regexp.MustCompile(`[\s\[{,](-[,\]}])+`)
	escapePattern      = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\\\`)
	maskedPairPattern  = regexp.MustCompile(`(` + string(maskedBackslash) + `u[[:xdigit:]]{4}){2}`)
	tabbedBlankPattern = regexp.MustCompile(`(?m)^\t[ \t]*(#|\r?$)`)
	versionPattern     = regexp.MustCompile(`\A((?:\s|#.*)*%YAML[ \t]+1\.)2`)

	masker   = strings.NewReplacer("!", string(maskedBang), "[", string(maskedOpen), "]", string(maskedClose), ",", string(maskedComma))
	unmasker = strings.NewReplacer(string(maskedBang), "!", string(maskedOpen), "[", string(maskedClose), "]", string(maskedComma), ",",
		string(maskedDash), "-", string(maskedBackslash), `\`)
)

func mask(text string) string {
	if strings.Contains(text, "ENC[") {
		text = secretPattern.ReplaceAllStringFunc(text, masker.Replace)
	}
	if strings.Contains(text, "-,") || strings.Contains(text, "-]") || strings.Contains(text, "-}") {
		text = loneDashPattern.ReplaceAllStringFunc(text, func(dashes string) string {
			return strings.ReplaceAll(dashes, "-", string(maskedDash))
		})
	}
	if strings.Contains(text, `\u`) {
		text = escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
			return strings.ReplaceAll(escape, `\u`, string(maskedBackslash)+"u")
		})
	}
	if strings.Contains(text, "\n\t") {
		// In a block of text, the parser refuses a tab even on a line that is otherwise blank.
		text = tabbedBlankPattern.ReplaceAllString(text, "$1")
	}
	// The parser accepts only the directive for 1.1, whose syntax is the same.
	return versionPattern.ReplaceAllString(text, "${1}1")
}

func isMask(r rune) bool { return maskedBang <= r && r <= maskedBackslash }

func unmask(text string) string {
	if !strings.ContainsFunc(text, isMask) {
		return text
	}
	return unmasker.Replace(text)
}

// joinSurrogates decodes the masked surrogate pairs that stand between double quotes. Anywhere
// else a backslash is just a backslash.
func joinSurrogates(n *yaml.Node) {
	if n.Style&yaml.DoubleQuotedStyle != 0 && strings.ContainsRune(n.Value, maskedBackslash) {
		n.Value = maskedPairPattern.ReplaceAllStringFunc(n.Value, func(pair string) (decoded string) {
			_ = json.Unmarshal([]byte(`"`+unmask(pair)+`"`), &decoded) // The pattern admits only valid escapes.
			return decoded
		})
	}
	for _, child := range n.Content {
		joinSurrogates(child)
	}
}
