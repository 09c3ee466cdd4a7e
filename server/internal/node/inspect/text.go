package inspect

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	whySecret      = "it holds a password hash or a private key"
	whyUnprintable = "it has a name or value that is not printable text"
)

// secretPattern matches the hashes of crypt(5), Apache and LDAP, and private keys of PEM, OpenPGP and age.
var secretPattern = regexp.MustCompile(
	`\$(1|2[abxy]?|5|6|7|g?y|apr1|md5|sha1|argon2(i|d|id)|pbkdf2[a-z0-9-]*)\$[A-Za-z0-9./=,+$-]*[A-Za-z0-9./+]{20}` +
		`|\{(S?SHA(256|512)?|S?MD5|CRYPT)\}[A-Za-z0-9./+]{12}|grub\.pbkdf2\.sha512\.\d` +
		`|-----BEGIN [A-Z0-9 ]*PRIVATE KEY|AGE-SECRET-KEY-`)

// holdsSecret reports whether text has something that is a secret even where every user can read it.
func holdsSecret(text string) bool { return secretPattern.MatchString(text) }

// isLine reports whether text is one line of UTF-8 that a terminal shows as it is.
func isLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) })
}

// asLine returns text as it is if it is a line, and otherwise with escapes.
func asLine(text string) string {
	if isLine(text) {
		return text
	}
	quoted := strconv.QuoteToGraphic(text)
	return quoted[1 : len(quoted)-1]
}
