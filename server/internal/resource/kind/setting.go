package kind

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/resource/keyfile"
)

// Setting is one key of a configuration file.
type Setting struct {
	Name    string  `attr:"name,key" doc:"Any name."`
	Format  string  `attr:"format,meta" doc:"ini, keyvalue or json."`
	Key     KeyPath `attr:"key" doc:"The key, after the section or the objects that hold it. One string is one name, even if it has dots."`
	Value   *Datum  `attr:"value" doc:"In json, any value. Otherwise a string, a number or a boolean, or a list of those for a key that has a line for each."`
	Dialect string  `attr:"dialect,meta" doc:"How an ini or keyvalue file quotes its values. Left out, the file's name and text decide."`
	Quote   *bool   `attr:"quote,meta" doc:"True always puts the value in quotes. False writes it exactly as it is given, so it may have quotes or variables of its own. In json, False takes a string as JSON text."`
	Edit
}

func (s *Setting) key() keyfile.Key {
	return keyfile.Key{Format: keyfile.Format(s.Format), Path: s.Key, Dialect: s.Dialect, Quote: s.Quote, File: s.Path}
}

// value returns what a key that is present is set to. Validate has seen any error.
func (s *Setting) value() (Datum, error) {
	if s.key().Format == keyfile.JSON && isFalse(s.Quote) && s.Value.Kind == keyfile.String {
		return keyfile.ParseJSON(s.Value.Text)
	}
	return *s.Value, nil
}

// Validate implements Resource.
func (s *Setting) Validate() error {
	key := s.key()
	switch dialects := keyfile.Dialects(key.Format); {
	case !slices.Contains([]keyfile.Format{keyfile.INI, keyfile.KeyValue, keyfile.JSON}, key.Format):
		return invalid("format", `must be "ini", "keyvalue" or "json"`)
	case key.Format == keyfile.JSON && (s.Dialect != "" || isTrue(s.Quote)):
		return invalid("", "dialect and quote = True mean nothing in the format json")
	case s.Dialect != "" && !slices.Contains(dialects, s.Dialect):
		return invalid("dialect", "must be one of %s in the format %s", strings.Join(dialects, ", "), s.Format)
	case s.Value == nil && !s.absent():
		return invalid("value", `is required, unless state is "absent"`)
	}
	if err := key.CheckPath(); err != nil {
		return invalid("key", "%v", err)
	}
	if !s.absent() {
		value, err := s.value()
		if err := cmp.Or(err, key.CheckValue(value)); err != nil {
			return invalid("value", "%v", err)
		}
	}
	return s.validate()
}

// Diff implements Resource.
func (s *Setting) Diff(in Input) (Diff, error) { return s.diff(in, s.edit) }

func (s *Setting) edit(text lines) (lines, error) {
	var edited string
	var err error
	if s.absent() {
		edited, err = s.key().Delete(text.String())
	} else {
		value, _ := s.value()
		edited, err = s.key().Set(text.String(), value)
	}
	return splitLines(edited), inFile(s.Path, err)
}

// inFile puts a file's name in an error from keyfile.
func inFile(path string, err error) error {
	if placed, ok := errors.AsType[*keyfile.Error](err); ok {
		return fmt.Errorf("%s:%d: %s", path, placed.Line, placed.Reason)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Setting) shares(other Resource) bool {
	if other, ok := other.(*Setting); ok {
		return s.Format == other.Format && !s.undoes(other) && !other.undoes(s)
	}
	return s.coexists(other)
}

// undoes reports whether s decides on the other's key, and decides otherwise.
func (s *Setting) undoes(other *Setting) bool {
	same := s.key().Same(other.key())
	switch {
	case !same && (s.key().Format != keyfile.JSON || !other.Key.within(s.Key)):
		return false
	case s.absent():
		return !other.absent()
	case same && other.absent():
		return true
	case same:
		value, _ := s.value()
		otherValue, _ := other.value()
		return !value.Equal(otherValue)
	}
	text, err := s.edit(nil)
	edited, otherErr := other.edit(text)
	return cmp.Or(err, otherErr) != nil || !slices.Equal(text, edited)
}

// within reports whether p is the other path, or leads through it.
func (p KeyPath) within(other KeyPath) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// rivalSettings yields the pairs among one file's claims that are settings which may clash: those of
// two formats, and those of which one key is, or holds, the other.
func rivalSettings(all []Declared, claims []claim) iter.Seq2[claim, claim] {
	setting := func(c claim) *Setting {
		s, _ := all[c.owner].Resource.(*Setting)
		return s
	}
	claims = slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return setting(c) == nil })
	// The file has one name and one dialect, whichever of the settings gives them.
	var file keyfile.Key
	for _, c := range claims {
		key := setting(c).key()
		file = keyfile.Key{Format: key.Format, File: key.File, Dialect: cmp.Or(file.Dialect, key.Dialect)}
	}
	paths := make(map[int]KeyPath, len(claims))
	for _, c := range claims {
		file.Path = setting(c).Key
		paths[c.owner] = file.Canonical()
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return slices.Compare(paths[a.owner], paths[b.owner]) })
	return func(yield func(a, b claim) bool) {
		for i, c := range claims {
			if setting(c).Format != setting(claims[0]).Format && !yield(claims[0], c) {
				return
			}
			for j := i + 1; j < len(claims) && paths[claims[j].owner].within(paths[c.owner]); j++ {
				if !yield(c, claims[j]) {
					return
				}
			}
		}
	}
}

func (s *Setting) sensitive() []string  { return s.hides("value") }
func (*Setting) keepsPrivate() []string { return []string{"value"} }
