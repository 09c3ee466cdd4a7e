package keyfile

import (
	"regexp"
	"strings"
)

// dialect is how one family of programs reads the lines of an ini or keyvalue file.
type dialect struct {
	name string
	// separator goes between a key and its value, if the file has no line to copy.
	separator string
	// keys matches the keys that the programs take. If it is nil, they take any.
	keys *regexp.Regexp
	// anyCase says that a key's case does not count, and spaced that a space may stand for "=".
	anyCase, spaced bool
	// folded says that an indented line may continue the one before.
	folded bool
	// textual says that the programs take values as text, so that 1.10 is not 1.1.
	textual bool
	// lists matches the keys whose lines add up, by their canonical names.
	lists *regexp.Regexp
	// yes and no spell a boolean, if the file has none to copy.
	yes, no string
	// read reads the value that a text starts with.
	read func(text string) reading
	// bare reports whether text stands for itself without quotes, as the value of a key.
	bare func(key, text string) bool
	// quote writes text in quotes, with the given mark if it can. It is nil if the dialect has no quotes.
	quote func(text string, mark byte) string
	// code matches the values that lose their meaning in quotes.
	code *regexp.Regexp
}

// reading is what a dialect makes of a value.
type reading struct {
	// length is how many bytes the value takes up.
	length int
	// text is what it stands for, unless it is computed, as from a variable.
	text     string
	computed bool
	// mark is the quotation mark around it, if it has one.
	mark byte
	// unclosed says that a quotation mark is not closed.
	unclosed bool
}

// Dialects returns the dialects that a format's files may have.
func Dialects(f Format) []string {
	switch f {
	case INI:
		return []string{"php", "systemd", "mysql", "properties", "quoted", "plain"}
	case KeyValue:
		return []string{"shell", "postgresql", "redis", "properties", "quoted", "plain"}
	}
	return nil
}

var (
	shell = &dialect{
		name: "shell", separator: "=", keys: regexp.MustCompile(`^[A-Za-z_]\w*$`), textual: true, yes: "true", no: "false",
		read: readShell, bare: matching(`^[\w@%+=:,./-]+$`), quote: quoteShell,
	}
	postgresql = &dialect{
		name: "postgresql", separator: " = ", keys: regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)?$`), anyCase: true, spaced: true, yes: "on", no: "off",
		read: readPostgreSQL, bare: matching(`^([A-Za-z_]\w*|-?\d+[A-Za-z]*|-?\d+\.\d+)$`), quote: quotePostgreSQL, lists: postgresqlLists,
	}
	redis = &dialect{
		name: "redis", separator: " ", keys: regexp.MustCompile(`^[\w.-]+$`), anyCase: true, spaced: true, yes: "yes", no: "no",
		read: readRedis, bare: bareRedis, quote: quoteRedis, lists: redisLists,
	}
	php = &dialect{
		name: "php", separator: " = ", yes: "On", no: "Off", code: phpLevels,
		read: readPHP, bare: barePHP, quote: quotePHP, lists: phpLists,
	}
	systemd = &dialect{name: "systemd", separator: "=", textual: true, yes: "yes", no: "no", read: readSystemd, bare: matching(``)}
	quoted  = &dialect{
		name: "quoted", separator: " = ", folded: true, yes: "true", no: "false",
		read: readQuoted, bare: matching(`^([^\s#;"'\\]([^#;"'\\]*[^\s#;"'\\])?)?$`), quote: quoteEscaped,
	}
	mysql = &dialect{
		name: "mysql", separator: " = ", folded: true, yes: "ON", no: "OFF",
		read: readQuoted, bare: quoted.bare, quote: quoteEscaped, lists: mysqlLists,
	}
	// properties has a parser of its own, and escapes in place of quotes.
	properties = &dialect{name: "properties", separator: "=", textual: true, yes: "true", no: "false", bare: matching(``)}
	plain      = &dialect{name: "plain", separator: " = ", folded: true, yes: "true", no: "false", read: readPlain, bare: matching(``)}
	// undecided is for a file that may be quoted or plain. It can hold only the values on which those agree.
	undecided = &dialect{separator: " = ", folded: true, yes: "true", no: "false", read: readUncommented, bare: matching(`^([^"']|$)`)}
)

func dialectNamed(name string) *dialect {
	for _, d := range []*dialect{shell, postgresql, redis, php, systemd, mysql, properties, quoted, plain} {
		if d.name == name {
			return d
		}
	}
	return nil
}

func matching(pattern string) func(key, text string) bool {
	re := regexp.MustCompile(pattern)
	return func(_, text string) bool { return re.MatchString(text) }
}

// closing returns the length of the quoted string that a text starts with, or 0 if it is not closed.
func closing(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		} else if escapes && text[i] == '\\' {
			i++
		}
	}
	return 0
}

func startsQuoted(text string) bool { return text != "" && (text[0] == '"' || text[0] == '\'') }

func verbatim(value string) reading {
	value = strings.TrimRight(value, blanks)
	return reading{length: len(value), text: value}
}

func readPlain(text string) reading { return verbatim(firstLine(text)) }

// inlineComment does not match a value such as #fff or a;b.
var inlineComment = regexp.MustCompile(`^[#;](\s|$)|\s[#;]`)

func readUncommented(text string) reading {
	line := firstLine(text)
	if at := inlineComment.FindStringIndex(line); at != nil {
		line = line[:at[0]]
	}
	return verbatim(line)
}

var (
	escapeQuotes   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescapeQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

func readQuoted(text string) reading {
	line := firstLine(text)
	if !startsQuoted(line) {
		return readUncommented(line)
	}
	n := closing(line, line[0] == '"')
	if n == 0 {
		return reading{length: len(line), unclosed: true}
	} else if rest := strings.TrimLeft(line[n:], blanks); rest != "" && rest[0] != '#' && rest[0] != ';' {
		return verbatim(line[:n+readUncommented(line[n:]).length])
	} else if line[0] == '"' {
		return reading{length: n, text: unescapeQuotes.Replace(line[1 : n-1]), mark: '"'}
	}
	return reading{length: n, text: line[1 : n-1], mark: '\''}
}

func quoteEscaped(text string, mark byte) string {
	if mark == '\'' && !strings.ContainsAny(text, `'\`) {
		return "'" + text + "'"
	}
	return `"` + escapeQuotes.Replace(text) + `"`
}

// readSystemd joins the lines that end in a backslash, and skips the comments among them.
func readSystemd(text string) (r reading) {
	var parts []string
	for at := 0; at < len(text); at = nextLine(text, at) {
		line := firstLine(text[at:])
		part := strings.TrimLeft(line, blanks)
		if at > 0 && isComment(part) {
			continue
		} else if part == "" {
			break
		}
		r.length = at + len(line)
		if !continues(part) {
			parts = append(parts, part)
			break
		}
		parts = append(parts, strings.TrimRight(part[:len(part)-1], blanks))
	}
	r.text = strings.TrimSpace(strings.Join(parts, " "))
	r.computed = continues(text[:r.length]) // It would take in a line that was added below.
	return r
}

// continues reports whether a line ends in a backslash that is not itself escaped.
func continues(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

func isComment(line string) bool { return line != "" && (line[0] == '#' || line[0] == ';') }
