package keyfile

import (
	"encoding/hex"
	"regexp"
	"strings"
)

var (
	redisWords = regexp.MustCompile(`^[^\s"'#][^\s"']*( [^\s"'#][^\s"']*)*$`)
	// redisString matches the keys that take one string, where a space must not start another.
	redisString = regexp.MustCompile(`(?i)(pass|auth|file|filename|dir|dirname|template)$`)
	redisEscape = regexp.MustCompile(`\\x[[:xdigit:]]{2}|\\.`)
	escapeRedis = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
)

func bareRedis(key, text string) bool {
	return redisWords.MatchString(text) && (!strings.Contains(text, " ") || !redisString.MatchString(key))
}

// readRedis reads words up to a comment. They stand for themselves, with one space between them.
func readRedis(text string) (r reading) {
	line := firstLine(text)
	var words []string
	for rest := line; rest != "" && rest[0] != '#'; rest = strings.TrimLeft(line[r.length:], blanks) {
		n := strings.IndexAny(rest+" ", blanks)
		word := rest[:n]
		if startsQuoted(rest) {
			if n = closing(rest, true); n == 0 {
				return reading{length: len(line), unclosed: true}
			}
			word = unquoteRedis(rest[:n])
		}
		words, r.length = append(words, word), len(line)-len(rest)+n
	}
	if r.text = strings.Join(words, " "); len(words) == 1 && startsQuoted(line) {
		r.mark = line[0]
	}
	return r
}

func unquoteRedis(word string) string {
	inner := word[1 : len(word)-1]
	if word[0] == '\'' {
		return strings.ReplaceAll(inner, `\'`, `'`)
	}
	return redisEscape.ReplaceAllStringFunc(inner, func(escape string) string {
		if code, err := hex.DecodeString(escape[2:]); err == nil && escape[1] == 'x' && len(code) == 1 {
			return string(code)
		} else if i := strings.Index("abnrt", escape[1:]); i >= 0 {
			return "\a\b\n\r\t"[i : i+1]
		}
		return escape[1:]
	})
}

func quoteRedis(text string, mark byte) string {
	if mark == '\'' && !strings.ContainsAny(text, "'\\\r\n") {
		return "'" + text + "'"
	}
	return `"` + escapeRedis.Replace(text) + `"`
}
