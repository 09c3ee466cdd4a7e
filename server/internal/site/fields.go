package site

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// fields reads the typed keys of a map. A key that is unset or invalid reads as zero. Errors
// go to problems, so that callers need not check each read.
type fields struct {
	*yamltree.Value
	what     string // names the map in messages
	problems *problem.List
}

func readFields(v *yamltree.Value, what string, problems *problem.List, known ...string) fields {
	problems.Add(v.CheckKeys(what, known...))
	return fields{v, what, problems}
}

func (f fields) has(key string) bool { return !f.Get(key).IsNull() }

// note records an error about the value of a key.
func (f fields) note(key string, err error) {
	f.problems.Add(problem.Prefix(strings.TrimPrefix(f.what+"."+key, "."), err))
}

func (f fields) failf(key, format string, args ...any) {
	f.note(key, problem.Errorf(f.Get(key).Pos, format, args...))
}

func read[T any](f fields, key string, v *yamltree.Value, as func(*yamltree.Value) (T, error)) (typed T) {
	if !v.IsNull() {
		var err error
		typed, err = as(v)
		f.note(key, err)
	}
	return typed
}

func readList[T any](f fields, key string, as func(*yamltree.Value) (T, error)) []T {
	var list []T
	for _, item := range f.Get(key).AsList() {
		typed, err := as(item)
		if f.note(key, err); err == nil {
			list = append(list, typed)
		}
	}
	return list
}

func (f fields) line(key string) string    { return read(f, key, f.Get(key), asLine) }
func (f fields) lines(key string) []string { return readList(f, key, asLine) }
func (f fields) flag(key string) bool      { return read(f, key, f.Get(key), (*yamltree.Value).AsBool) }

func (f fields) duration(key string) time.Duration {
	return read(f, key, f.Get(key), (*yamltree.Value).AsDuration)
}

func (f fields) positive(key string, most int64) int {
	return read(f, key, f.Get(key), func(v *yamltree.Value) (int, error) {
		n, err := v.AsInt()
		if err == nil && (n < 1 || n > most) {
			return 0, problem.Errorf(v.Pos, "%d is not between 1 and %d", n, most)
		}
		return int(n), err
	})
}

// choice returns which of the words a key holds. The first is the default.
func choice[T ~string](f fields, key string, words ...T) T {
	known := make([]string, len(words))
	for i, word := range words {
		known[i] = string(word)
	}
	word := f.line(key)
	i := slices.Index(known, strings.ToLower(word))
	if i < 0 && word != "" {
		f.note(key, problem.Errorf(f.Get(key).Pos, "%q is not one of %s", word, strings.Join(known, ", ")).Suggest(word, known))
	}
	return words[max(i, 0)]
}

// labels reads a map of names to plain values.
func (f fields) labels(key string) map[string]string {
	v := f.Get(key)
	if !v.IsNull() && v.Kind != yamltree.Map {
		f.failf(key, "expected a map such as {zone: a}, found %s", v.Kind)
		return nil
	}
	labels := map[string]string{}
	for _, e := range v.Fields() {
		if !IsLabelName(e.Key) {
			f.note(key, problem.Errorf(e.Pos, "%q cannot name a label", e.Key).Hint("use letters, digits and _ . - /"))
		} else if !e.Value.IsNull() {
			labels[e.Key] = read(f, key+"."+e.Key, e.Value, asLine)
		}
	}
	return labels
}

// asLine reads text that is safe to print and to pass on as one word or line.
func asLine(v *yamltree.Value) (string, error) {
	text, err := v.AsText()
	if text = strings.TrimSpace(text); strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text) {
		return "", problem.Errorf(v.Pos, "expected one line of text, found %.60q", text)
	}
	return text, err
}
