package keyfile

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	postgresqlString = regexp.MustCompile(`^'([^'\\]|\\.|'')*'`)
	postgresqlEscape = regexp.MustCompile(`''|\\[0-7]{1,3}|\\.`)
	escapePostgreSQL = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`)
)

func readPostgreSQL(text string) reading {
	line := firstLine(text)
	if !strings.HasPrefix(line, "'") {
		value, _, _ := strings.Cut(line, "#")
		return verbatim(value)
	}
	written := postgresqlString.FindString(line)
	if rest := strings.TrimLeft(line[len(written):], blanks); rest != "" && rest[0] != '#' {
		return reading{length: len(line), unclosed: true}
	}
	value := postgresqlEscape.ReplaceAllStringFunc(written[1:len(written)-1], func(escape string) string {
		if code, err := strconv.ParseUint(escape[1:], 8, 16); err == nil {
			return string([]byte{byte(code)})
		} else if i := strings.Index("bfnrt", escape[1:]); i >= 0 {
			return "\b\f\n\r\t"[i : i+1]
		}
		return escape[1:]
	})
	return reading{length: len(written), text: value, mark: '\''}
}

func quotePostgreSQL(text string, _ byte) string { return "'" + escapePostgreSQL.Replace(text) + "'" }
