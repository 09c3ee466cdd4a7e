package keyfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// repeated returns the value for each line that a key is to have.
func repeated(v Value) []Value {
	if v.Kind == List {
		return v.Items
	}
	return []Value{v}
}

func (f *lineFile) find() (found Found) {
	for _, e := range f.own(f.entries) {
		found.Depth, found.Written = len(f.Path), append(found.Written, e.value.of(f.text))
	}
	if _, has := f.lastHeader(); has && found.Depth == 0 {
		found.Depth = 1
	}
	return found
}

// lastHeader returns the index of the last header of the key's section.
func (f *lineFile) lastHeader() (index int, found bool) {
	for i, h := range slices.Backward(f.headers) {
		if h.name == f.section() {
			return i, true
		}
	}
	return 0, false
}

// counting returns the entries that decide whether the key has a value: all for a list, and otherwise the last.
func (f *lineFile) counting(v Value) []entry {
	own := f.own(f.entries)
	if v.Kind == List {
		return own
	}
	return own[max(len(own)-1, 0):]
}

func (f *lineFile) holds(v Value) bool { return slices.EqualFunc(f.counting(v), repeated(v), f.means) }

func (f *lineFile) set(v Value) (string, error) {
	if f.holds(v) {
		return f.text, nil
	}
	entries, values := f.counting(v), repeated(v)
	if err := f.checkSettable(entries); err != nil {
		return "", err
	}
	if v.Kind != List {
		if err := f.checkSingle(); err != nil {
			return "", err
		}
	}
	kept := min(len(entries), len(values))
	splices, err := f.deletions(entries[kept:])
	if err != nil {
		return "", err
	}
	for i, e := range entries[:kept] {
		if !f.means(e, values[i]) {
			splices = append(splices, f.replacement(e, values[i]))
		}
	}
	if len(values) > kept {
		splices = append(splices, f.addition(entries, values[kept:]))
	}
	after, err := parseLines(spliced(f.text, splices...), f.Key, f.dialect)
	if err != nil || !after.holds(v) || !slices.Equal(f.others(), after.others()) {
		return "", f.unwritable(splices[0].start, values)
	}
	return after.text, nil
}

func (f *lineFile) checkSettable(entries []entry) error {
	if d := f.dialect; len(entries) == 0 && d.keys != nil && !d.keys.MatchString(f.name()) {
		return fmt.Errorf("%q cannot be a key in the dialect %s; if the file has another, name that", f.name(), d.name)
	} else if isTrue(f.Quote) && d.quote == nil {
		return fmt.Errorf("the dialect %s has no quotes", d.name)
	} else if d == properties && f.section() != "" {
		return errors.New("the dialect properties has no sections; if the file has another, name that")
	}
	for _, e := range entries {
		if e.obstacle != "" {
			return errorAt(f.text, e.lines.start, "%s", e.obstacle)
		}
	}
	// A line before the first section would not override that one.
	if i := slices.IndexFunc(f.entries, func(e entry) bool { return e.key == f.name() && e.section != "" }); i >= 0 && f.dialect == php && !f.headings && f.section() == "" {
		return errorAt(f.text, f.entries[i].lines.start, "the key is in a section: give it as [%q, %q]", f.entries[i].section, f.name())
	}
	return nil
}

// others returns every other setting, as it is written.
func (f *lineFile) others() (all [][3]string) {
	own := f.own(f.entries)
	for _, e := range f.entries {
		if len(own) > 0 && own[0] == e {
			own = own[1:]
		} else {
			all = append(all, [3]string{e.section, e.key, e.value.of(f.text)})
		}
	}
	return all
}

// unwritable returns the error for an edit that would not be read back as it was meant.
func (f *lineFile) unwritable(at int, values []Value) error {
	reason := "the setting would not be read back as it is given"
	switch {
	case isFalse(f.Quote):
		reason += ", without quotes"
	case slices.ContainsFunc(values, func(v Value) bool { return strings.ContainsAny(v.Text, "\r\n") }):
		reason = "a value in this file cannot have a line break"
	case f.dialect == undecided:
		reason += `, and nothing shows whether the file takes quotes: name its dialect, "quoted" or "plain"`
	}
	if f.text == "" {
		return errors.New(reason)
	}
	return errorAt(f.text, min(at, len(f.text)-1), "%s", reason)
}

// replacement returns the splice that gives an entry another value.
func (f *lineFile) replacement(e entry, v Value) splice {
	written := f.write(v, &e)
	if e.length == 0 && written != "" {
		written = f.separatorOf(e)[len(e.separator):] + written
		if isComment(f.text[e.value.end:]) {
			written += " "
		}
	}
	return splice{e.value, written}
}

func (f *lineFile) delete() (string, error) {
	own := f.own(f.entries)
	splices, err := f.deletions(own)
	if err != nil || len(own) == 0 {
		return f.text, err
	}
	return spliced(f.text, splices...), nil
}

func (f *lineFile) deletions(entries []entry) (splices []splice, err error) {
	for _, e := range entries {
		if e.obstacle != "" {
			return nil, errorAt(f.text, e.lines.start, "%s", e.obstacle)
		} else if e.crowded {
			return nil, errorAt(f.text, e.lines.start, "the key shares its line with something else")
		}
		splices = append(splices, splice{span: e.lines})
	}
	return splices, nil
}

func (f *lineFile) deleteEmpty(keep int) (string, error) {
	i, found := f.lastHeader()
	if !found || keep > 0 {
		return f.text, nil
	}
	line, end := f.headers[i].line, len(f.text)
	if i+1 < len(f.headers) {
		end = f.headers[i+1].line.start
	}
	if strings.TrimSpace(f.text[line.end:end]) != "" || !strings.HasSuffix(firstLine(line.of(f.text)), "]") {
		return f.text, nil
	}
	// One of the blank lines around the section goes with it.
	if ending := endingOf(f.text); strings.HasSuffix(f.text[:line.start], "\n"+ending) {
		line.start -= len(ending)
	} else if line.start == 0 {
		line.end = end
	}
	return spliced(f.text, splice{span: line}), nil
}
