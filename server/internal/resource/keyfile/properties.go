package keyfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	propertyBlanks = " \t\f"
	// propertyFold matches the end of a line that is continued, and the next one's indentation.
	propertyFold = `\\\r?\n[ \t\f]*`
	propertyGap  = `(?:[ \t\f]|` + propertyFold + `)*`
)

var (
	// propertyLine has the groups indentation, key, separator and value.
	propertyLine = regexp.MustCompile(`^([ \t\f]*)((?:` + propertyFold + `|\\.|[^\\=:\s])*)(` + propertyGap + `[=:]?` + propertyGap + `)` +
		`((?:` + propertyFold + `|\\.?|[^\\\r\n])*)`)
	// propertyEscape takes a run of code units as one, since two may make a character.
	propertyEscape = regexp.MustCompile(propertyFold + `|(?:\\u[[:xdigit:]]{4})+|\\.?`)
)

// parseProperties reads a file as java.util.Properties does, to which every line is valid.
func (f *lineFile) parseProperties() {
	for at := 0; at < len(f.text); {
		next := nextLine(f.text, at)
		switch line := strings.TrimLeft(f.text[at:next], propertyBlanks); {
		case strings.Trim(line, "\r\n") == "":
		case line[0] == '#' || line[0] == '!':
			// Without a sign, a sentence that starts with the key would pass for an example.
			if e := readProperty(f.text[:next], next-len(line)+1); strings.ContainsAny(e.separator, "=:") {
				e.prefix, e.lines.start = "", at
				f.examples = append(f.examples, e)
			}
		default:
			e := readProperty(f.text, at)
			f.entries, next = append(f.entries, e), e.lines.end
		}
		at = next
	}
}

func readProperty(text string, at int) entry {
	parts := propertyLine.FindStringSubmatch(text[at:])
	end, written := at+len(parts[0]), parts[4]
	return entry{
		key: unescapeProperty(parts[2]), prefix: parts[1], separator: parts[3],
		lines: span{at, nextLine(text, end)}, value: span{end - len(written), end},
		reading: reading{length: len(written), text: unescapeProperty(written)},
	}
}

func unescapeProperty(written string) string {
	return propertyEscape.ReplaceAllStringFunc(written, func(escape string) string {
		switch rest := escape[1:]; {
		case rest == "", rest[0] == '\r', rest[0] == '\n':
			return ""
		case rest[0] == 'u' && len(rest) > 1:
			var units []uint16
			for digits := range strings.SplitSeq(rest[1:], `\u`) {
				unit, _ := strconv.ParseUint(digits, 16, 16) // The pattern has checked them.
				units = append(units, uint16(unit))
			}
			return string(utf16.Decode(units))
		default:
			if i := strings.Index("fnrt", rest); i >= 0 {
				return "\f\n\r\t"[i : i+1]
			}
			return rest
		}
	})
}

// escapeProperty writes only ASCII, since some programs read the file as Latin-1 and others as UTF-8.
func escapeProperty(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch control := strings.IndexRune("\f\n\r\t", r); {
		case control >= 0:
			b.WriteString(`\` + "fnrt"[control:control+1])
		case r < ' ', r >= utf8.RuneSelf, r == ' ' && i == len(text)-1:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04X`, unit)
			}
		case r == '\\', i == 0 && strings.ContainsRune(" =:!", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

var escapeSeparators = strings.NewReplacer(`\:`, `\:`, `\\`, `\\`, ":", `\:`, " ", `\ `)

func escapePropertyKey(key string) string { return escapeSeparators.Replace(escapeProperty(key)) }
