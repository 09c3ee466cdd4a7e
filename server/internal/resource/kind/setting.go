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
	Quote   *bool   `attr:"quote,meta" doc:"True always puts the value in quotes. False writes it exactly as it is given, so it may have quotes or variables of its own."`
	Edit
}

func (s *Setting) key() keyfile.Key {
	return keyfile.Key{Format: keyfile.Format(s.Format), Path: s.Key, Dialect: s.Dialect, Quote: s.Quote, File: s.Path}
}

// Validate implements Resource.
func (s *Setting) Validate() error {
	key := s.key()
	switch dialects := keyfile.Dialects(key.Format); {
	case !slices.Contains([]keyfile.Format{keyfile.INI, keyfile.KeyValue, keyfile.JSON}, key.Format):
		return invalid("format", `must be "ini", "keyvalue" or "json"`)
	case key.Format == keyfile.JSON && (s.Dialect != "" || s.Quote != nil):
		return invalid("", "dialect and quote mean nothing in the format json")
	case s.Dialect != "" && !slices.Contains(dialects, s.Dialect):
		return invalid("dialect", "must be one of %s in the format %s", strings.Join(dialects, ", "), s.Format)
	case s.Value == nil && !s.absent():
		return invalid("value", `is required, unless state is "absent"`)
	}
	if err := key.CheckPath(); err != nil {
		return invalid("key", "%v", err)
	}
	if !s.absent() {
		if err := key.CheckValue(*s.Value); err != nil {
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
		edited, err = s.key().Set(text.String(), *s.Value)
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
	switch {
	case !other.Key.within(s.Key), len(s.Key) < len(other.Key) && s.key().Format != keyfile.JSON:
		return false
	case s.absent():
		return !other.absent()
	case len(s.Key) == len(other.Key):
		return other.absent() || !s.Value.Equal(*other.Value)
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
	slices.SortStableFunc(claims, func(a, b claim) int { return slices.Compare(setting(a).Key, setting(b).Key) })
	return func(yield func(a, b claim) bool) {
		for i, c := range claims {
			if setting(c).Format != setting(claims[0]).Format && !yield(claims[0], c) {
				return
			}
			for j := i + 1; j < len(claims) && setting(claims[j]).Key.within(setting(c).Key); j++ {
				if !yield(c, claims[j]) {
					return
				}
			}
		}
	}
}

func (s *Setting) sensitive() []string  { return s.hides("value") }
func (*Setting) keepsPrivate() []string { return []string{"value"} }
