package keyfile

import (
	"regexp"
	"strings"
)

var (
	// phpLevels matches an expression of error levels, such as E_ALL & ~E_NOTICE.
	phpLevels = regexp.MustCompile(`^[~( ]*E_[A-Z_]+([ )]*[&|^][~( ]*E_[A-Z_]+)*[ )]*$`)
	phpWord   = regexp.MustCompile(`^[\w./:@,+*%-]*$`)

	escapePHP   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `${`, `\${`)
	unescapePHP = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`)
	dropEscapes = strings.NewReplacer(`\\`, " ", `\$`, " ")
)

// barePHP leaves out the words that PHP reads as an empty string, and that do not mean false.
func barePHP(_, text string) bool {
	return phpWord.MatchString(text) && !strings.EqualFold(text, "none") && !strings.EqualFold(text, "null")
}

func readPHP(text string) reading {
	end := 0
	for end < len(text) && !strings.ContainsRune(";\r\n", rune(text[end])) {
		n := 1
		if startsQuoted(text[end:]) {
			n = closingPHP(text[end:])
		}
		if n == 0 {
			return reading{length: len(firstLine(text)), unclosed: true}
		}
		end += n
	}
	r := verbatim(text[:end])
	if !startsQuoted(r.text) || closingPHP(text) != r.length {
		r.computed = strings.ContainsAny(r.text, `"'`) || strings.Contains(r.text, "${")
		return r
	}
	if r.mark, r.text = text[0], text[1:r.length-1]; r.mark == '"' {
		r.computed, r.text = strings.Contains(dropEscapes.Replace(r.text), "${"), unescapePHP.Replace(r.text)
	}
	return r
}

// closingPHP is closing, except that \" closes a string at the end of a line, as in "C:\temp\".
func closingPHP(text string) int {
	line := firstLine(text)
	if text[0] == '"' && closing(line, true) == 0 && strings.HasSuffix(line, `\"`) {
		return len(line)
	}
	return closing(text, text[0] == '"')
}

func quotePHP(text string, mark byte) string {
	if mark == '\'' && text != "" && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return `"` + escapePHP.Replace(text) + `"`
}
