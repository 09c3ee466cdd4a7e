package keyfile

import (
	"slices"
	"strconv"
	"strings"
)

// booleans has the ways to spell true and false.
var booleans = [][2]string{
	{"true", "false"}, {"True", "False"}, {"TRUE", "FALSE"},
	{"yes", "no"}, {"Yes", "No"}, {"YES", "NO"},
	{"on", "off"}, {"On", "Off"}, {"ON", "OFF"},
	{"1", "0"},
}

// booleanOf returns the pair that a word is one of.
func booleanOf(word string) (pair [2]string, found bool) {
	if i := slices.IndexFunc(booleans, func(pair [2]string) bool { return word == pair[0] || word == pair[1] }); i >= 0 {
		return booleans[i], true
	}
	return pair, false
}

// means reports whether an entry gives its key a value.
func (f *lineFile) means(e entry, v Value) bool {
	switch {
	case e.obstacle != "":
		return false
	case isFalse(f.Quote) && v.Kind == String:
		return e.value.of(f.text) == v.Text
	case e.computed, f.Quote != nil && *f.Quote != (e.mark != 0), e.mark != 0 && f.isCode(v):
		return false
	case v.Kind == Bool && e.separator == "" && f.dialect != properties:
		return v.Text == "true"
	case v.Kind == Bool:
		pair, found := booleanOf(e.text)
		return found && v.Text == strconv.FormatBool(e.text == pair[0])
	case v.Kind == Number && !f.dialect.textual:
		return sameNumber(e.text, v.Text)
	}
	return e.text == v.Text
}

func (f *lineFile) isCode(v Value) bool {
	return f.Quote == nil && f.dialect.code != nil && f.dialect.code.MatchString(v.Text)
}

// write returns a value in the style of the entry that it replaces or follows, or else in that of the file.
func (f *lineFile) write(v Value, like *entry) string {
	text, d := v.Text, f.dialect
	if v.Kind == Bool {
		if pair := f.booleans(like); v.Text == "true" {
			text = pair[0]
		} else {
			text = pair[1]
		}
	}
	if d == properties && !isFalse(f.Quote) {
		return escapeProperty(text)
	}
	var mark byte
	if like != nil {
		mark = like.mark
	} else if v.Kind == String {
		mark = f.usualMark()
	}
	if d == redis && d.bare(f.name(), text) && strings.Contains(text, " ") {
		mark = 0 // Quotes would make one word of several.
	}
	needed := mark != 0 || !d.bare(f.name(), text)
	if d.quote == nil || isFalse(f.Quote) || f.isCode(v) || !needed && f.Quote == nil {
		return text
	}
	return d.quote(text, mark)
}

// booleans returns how an entry spells true and false, or else how the file does.
func (f *lineFile) booleans(like *entry) [2]string {
	if like != nil {
		if pair, found := booleanOf(like.text); found {
			return pair
		}
	}
	for _, e := range f.entries {
		if pair, found := booleanOf(e.text); found && pair[0] != "1" {
			return pair
		}
	}
	return [2]string{f.dialect.yes, f.dialect.no}
}

// usualMark returns the quotation mark that most of the file's strings have, if they have one.
func (f *lineFile) usualMark() byte {
	count := make(map[byte]int)
	for _, e := range f.entries {
		if _, isBoolean := booleanOf(e.text); e.mark != 0 || e.length > 0 && !isBoolean && !decimal.MatchString(e.text) {
			count[e.mark]++
		}
	}
	var usual byte
	for _, mark := range []byte{'"', '\''} {
		if count[mark] > count[usual] {
			usual = mark
		}
	}
	return usual
}
