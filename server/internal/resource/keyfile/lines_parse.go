package keyfile

import (
	"regexp"
	"strings"
)

// lineFile is an ini or keyvalue file, and one key of it.
type lineFile struct {
	Key
	text    string
	dialect *dialect
	entries []entry
	// examples are the settings that are commented out.
	examples []entry
	headers  []header
	// headings says that the sections mean nothing, except for those in scopes.
	headings bool
	scopes   []header
}

// entry is one setting of a key.
type entry struct {
	section, key string
	// lines covers its whole lines, with the last one's ending.
	lines span
	// prefix is what precedes the key on its line, and separator what follows it up to the value.
	prefix, separator string
	value             span
	reading
	// crowded says that something else is on its line.
	crowded bool
	// obstacle says why it cannot be edited, if that is so.
	obstacle string
}

// header is the line that starts a section.
type header struct {
	name string
	line span
}

var (
	headerLine = regexp.MustCompile(`^\[\s*(.*?)\s*\]\s*([#;].*)?$`)
	// flagLine matches a key that has no value.
	flagLine = regexp.MustCompile(`^([\w.-]+)(\s+[#;].*)?$`)
	// blockLine matches the start of a part of a file in which keys mean something else.
	blockLine = regexp.MustCompile(`^[<\[{]|^(Match|Host)\s+[^=\s]|\s\{$`)
)

func parseLines(text string, k Key, d *dialect) (*lineFile, error) {
	f := &lineFile{Key: k, text: text, dialect: d, headings: k.inPHPIni(d, text)}
	if i := strings.IndexByte(text, '\r'); i >= 0 && i+1 < len(text) && !strings.Contains(text, "\n") {
		return nil, errorAt(text, i, "its lines end in CR alone")
	} else if d == shell {
		return f, f.parseShell()
	} else if d == properties {
		f.parseProperties()
		return f, nil
	}
	// An example belongs to the header above it, even if that is a comment too.
	var section, exampleSection string
	for next := 0; next < len(text); {
		at := next
		next = nextLine(text, at)
		line := strings.TrimLeft(firstLine(text[at:]), blanks)
		switch {
		case line == "", strings.HasPrefix(line, "!"), strings.HasPrefix(line, ".include "):
		case isComment(line):
			if name, ok := f.headerName(strings.TrimLeft(line, blanks+"#;")); ok {
				exampleSection = name
			} else if exampleSection == section {
				f.addExample(at, section)
			}
		case f.continuesLast(at, line):
			last := &f.entries[len(f.entries)-1]
			last.lines.end, last.computed, last.obstacle = next, true, "the value goes on over several lines"
		case k.Format == INI && line[0] == '[':
			name, ok := f.headerName(line)
			if !ok {
				return nil, errorAt(text, at, `a section's name must be between "[" and "]", on a line of its own`)
			}
			section, exampleSection, f.headers = name, name, append(f.headers, header{name, span{at, next}})
			if f.headings && phpScope.MatchString(name) {
				f.scopes = append(f.scopes, header{name, span{at, next}})
			}
		case k.Format == KeyValue && blockLine.MatchString(line):
			return nil, errorAt(text, at, "a section or a block starts here, and the format keyvalue has none")
		default:
			e, ok := f.readEntry(at, at+len(indentOf(text[at:])))
			if !ok {
				return nil, errorAt(text, at, "it is neither a setting nor a comment")
			} else if e.unclosed {
				return nil, errorAt(text, at, "a quotation mark is not closed")
			}
			e.section, exampleSection, next = section, section, e.lines.end
			f.entries = append(f.entries, e)
		}
	}
	return f, nil
}

func (f *lineFile) headerName(line string) (name string, ok bool) {
	if f.Format != INI || !strings.HasPrefix(line, "[") {
		return "", false
	} else if parts := headerLine.FindStringSubmatch(line); parts != nil && parts[1] != "" {
		return parts[1], true
	}
	return "", false
}

// continuesLast reports whether a line, which is given without its indentation, is more of the last
// setting's value. Programs differ on that, so a line that could be a setting in its own right is one.
func (f *lineFile) continuesLast(at int, line string) bool {
	if !f.dialect.folded || len(f.entries) == 0 {
		return false
	}
	last := f.entries[len(f.entries)-1]
	if len(f.headers) > 0 && f.headers[len(f.headers)-1].line.start > last.lines.start || last.separator == "" {
		return false
	}
	_, isHeader := f.headerName(line)
	deeper := len(indentOf(f.text[at:])) > len(last.prefix)
	standsAlone := isHeader || strings.Contains(line, "=")
	if last.lines.end == at && continues(strings.TrimRight(f.text[:at], "\r\n")) {
		return deeper || !standsAlone
	}
	return deeper && !isHeader && (!standsAlone || last.obstacle != "" || last.length == 0 && last.lines.end == at)
}

// readEntry reads the setting whose line and key start at these offsets.
func (f *lineFile) readEntry(start, keyAt int) (e entry, ok bool) {
	line := firstLine(f.text[keyAt:])
	keyEnd, valueAt := f.split(line)
	if keyEnd <= 0 {
		return e, false
	}
	e = entry{key: line[:keyEnd], prefix: f.text[start:keyAt], separator: line[keyEnd:valueAt]}
	from := keyAt + valueAt
	if e.separator != "" {
		gap := indentOf(f.text[from:])
		if e.reading = f.dialect.read(f.text[from+len(gap):]); e.length == 0 {
			gap = gap[:min(len(gap), 1)]
		}
		e.separator, from = e.separator+gap, from+len(gap)
	}
	e.value = span{from, from + e.length}
	e.lines = span{start, nextLine(f.text, e.value.end)}
	return e, true
}

// split returns where a line's key ends and where its separator does, or zeros if it has no key.
func (f *lineFile) split(line string) (keyEnd, separatorEnd int) {
	if f.dialect.spaced {
		keyEnd = strings.IndexAny(line+" ", blanks+"=")
		if rest := strings.TrimLeft(line[keyEnd:], blanks); strings.HasPrefix(rest, "=") && (f.dialect != redis || line[keyEnd] == '=') {
			return keyEnd, len(line) - len(rest) + 1
		}
		return keyEnd, min(keyEnd+1, len(line))
	}
	if flag := flagLine.FindStringSubmatch(line); flag != nil {
		return len(flag[1]), len(flag[1])
	}
	at := strings.IndexByte(line, '=')
	// A key may have a colon in it, as in Samba's "idmap config * : backend".
	if colon := strings.IndexByte(line, ':'); f.dialect.folded && colon > 0 && !strings.ContainsAny(line[:colon], `{"`) {
		if at < 0 || colon < at && line[colon-1] != ' ' && line[colon+1] == ' ' {
			at = colon
		}
	}
	if at < 0 {
		return 0, 0
	}
	return len(strings.TrimRight(line[:at], blanks)), at + 1
}

// addExample notes a comment, if it is a setting of the file's key.
func (f *lineFile) addExample(start int, section string) {
	line := firstLine(f.text[start:])
	setting := strings.TrimLeft(line, blanks+"#;")
	export := ""
	if f.dialect == shell && strings.HasPrefix(setting, "export ") {
		export, setting = "export ", setting[len("export "):]
	}
	if name, start := f.dialect.canonical(f.name()), f.dialect.canonical(setting); len(start) < len(name) || !strings.EqualFold(start[:len(name)], name) {
		return
	}
	e, ok := f.readEntry(start, start+len(line)-len(setting))
	// Without an "=", only its shortness tells a setting from a sentence.
	sentence := strings.TrimSpace(e.separator) == "" && (strings.Count(e.text, " ") > 3 || strings.HasSuffix(e.text, "."))
	if ok && !sentence {
		e.section, e.prefix, e.lines.end = section, export, nextLine(f.text, start)
		f.examples = append(f.examples, e)
	}
}
