package keyfile

import (
	"slices"
	"strings"
)

// addition returns the splice that adds a line for each value, after the entries that the key has.
func (f *lineFile) addition(own []entry, values []Value) splice {
	var like *entry
	var at int
	var lines []string
	if anchors := slices.Concat(f.own(f.examples), own); len(anchors) > 0 {
		like = &anchors[len(anchors)-1]
		at = like.lines.end
	} else {
		at, lines = f.endOfSection()
	}
	if len(f.scopes) > 0 && at > f.scopes[0].line.start && !phpScope.MatchString(f.section()) {
		at, lines = f.beforeComments(f.scopes[0].line.start), nil // Further down, it would count only for one path or host.
	}
	model := f.neighbour(at)
	if like != nil && model.key == "" {
		model = *like
	} else if like != nil && strings.Contains(like.separator, "=") {
		model.separator, model.length = like.separator, like.length
	}
	name := f.name()
	switch f.dialect {
	case shell:
		model.prefix = indentOf(model.prefix) + f.export(like)
	case properties:
		name = escapePropertyKey(name)
	}
	for _, v := range values {
		lines = append(lines, strings.TrimRight(model.prefix+name+f.separatorOf(model)+f.write(v, like), blanks))
	}
	return insertLines(f.text, at, lines...)
}

// export returns "export " if a new variable's example has that, or else if most of the file's variables do.
func (f *lineFile) export(like *entry) string {
	models := f.entries
	if like != nil {
		models = []entry{*like}
	}
	lead := 0
	for _, e := range models {
		if strings.TrimSpace(e.prefix) == "export" {
			lead++
		} else if e.obstacle == "" {
			lead--
		}
	}
	if lead > 0 {
		return "export "
	}
	return ""
}

// endOfSection returns where a key goes that has no example, and the lines that start its section if that is new.
func (f *lineFile) endOfSection() (at int, opening []string) {
	i, hasHeader := f.lastHeader()
	switch {
	case hasHeader:
		at = f.headers[i].line.end
	case f.section() != "":
		if f.text != "" && strings.TrimSpace(f.text[lineStart(f.text, len(f.text)-1):]) != "" {
			opening = append(opening, "")
		}
		return len(f.text), append(opening, "["+f.section()+"]")
	case len(f.headers) == 0:
		return len(f.text), nil
	case len(f.entries) == 0 || f.entries[0].section != "":
		return f.beforeComments(f.headers[0].line.start), nil
	}
	for _, e := range f.entries {
		if e.section == f.section() {
			at = max(at, e.lines.end)
		}
	}
	return at, nil
}

// beforeComments returns the start of the comments just above a line, unless they are the head of the file.
func (f *lineFile) beforeComments(line int) int {
	for at := line; at > 0; at = lineStart(f.text, at-1) {
		if !isComment(f.text[lineStart(f.text, at-1):]) {
			return at
		}
	}
	return line
}

// neighbour returns the entry whose layout a line at an offset copies: the nearest, and best one of the same section.
func (f *lineFile) neighbour(at int) (nearest entry) {
	for _, e := range f.entries {
		if e.separator == "" || e.crowded || strings.Contains(e.separator, "\n") {
			continue
		}
		same, nearestSame := e.section == f.section(), nearest.section == f.section()
		if nearest.key == "" || same && !nearestSame || same == nearestSame && e.lines.start < at {
			nearest = e
		}
	}
	// Blanks that line up a column of values fit only keys of the same length.
	if sign := strings.TrimLeft(nearest.separator, " "); len(nearest.separator)-len(sign) > 1 {
		column := len(nearest.key) + len(nearest.separator) - len(sign)
		nearest.separator = strings.Repeat(" ", max(column-len(f.name()), 1)) + sign
	}
	return nearest
}

// separatorOf returns an entry's separator, completed if the entry has no value.
func (f *lineFile) separatorOf(e entry) string {
	switch {
	case e.separator == "" && f.dialect.folded && f.Format == KeyValue && f.count(f.text).spaced == 0:
		return "="
	case e.separator == "":
		return f.dialect.separator
	case f.dialect == shell:
		return "="
	case e.length == 0 && (strings.HasSuffix(e.separator, " =") || strings.HasSuffix(e.separator, ":")):
		return e.separator + " "
	}
	return e.separator
}
