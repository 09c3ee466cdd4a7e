// Package secretfile does the work of `suilctl secret`: it makes keys, encrypts and decrypts
// values, and edits or rotates the secrets in a YAML file. When it rewrites a file, every byte
// outside a secret stays as it was.
package secretfile

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Cipher opens secrets with its keys, and encrypts them to its audiences.
type Cipher struct {
	Keys      *secret.Keys
	Audiences Audiences
}

func (c Cipher) reveal(s yamltree.Span) (string, error) {
	return (&yamltree.Value{Kind: yamltree.Secret, Pos: s.Pos, Text: s.Text}).Reveal(c.Keys)
}

// file is a YAML file as it was read.
type file struct {
	name    string
	data    []byte
	text    string
	secrets []yamltree.Span
}

func decode(name string, data []byte) (*file, error) {
	f := &file{name: name, data: data}
	var err error
	if f.text, err = yamltree.Decode(name, data); err != nil {
		return nil, err
	}
	f.secrets, err = yamltree.Secrets(name, f.text)
	return f, err
}

// encode returns text in the encoding that the file had.
func (f *file) encode(text string) []byte { return input.EncodeLike(f.data, []byte(text)) }

// save replaces the file, unless somebody else has changed it since it was read.
func (f *file) save(text string) error {
	if now, _ := os.ReadFile(f.name); !bytes.Equal(now, f.data) { // a new file reads as empty
		return fault.Precondition.Errorf("%s was changed meanwhile, and is left as it is", f.name)
	}
	return atomicfile.Replace(f.name, f.encode(text), 0o644)
}

// change replaces text[start:end].
type change struct {
	start, end int
	text       string
}

// apply returns text with the changes made. They must be sorted by position.
func apply(text string, changes []change) string {
	var b strings.Builder
	done := 0
	for _, c := range changes {
		b.WriteString(text[done:c.start])
		b.WriteString(c.text)
		done = c.end
	}
	b.WriteString(text[done:])
	return b.String()
}

// rewrite returns the change that replaces a span with value, on one line.
func rewrite(s yamltree.Span, value string) change {
	words := []string{string(s.Tag), value, s.Comment}
	if s.Anchor != "" {
		words = slices.Insert(words, 0, "&"+s.Anchor)
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	return change{s.Start, s.End, strings.Join(words, " ")}
}

// verify checks that rewritten text holds exactly the given ciphertexts.
func verify(name, text string, ciphertexts []string) error {
	spans, err := yamltree.Secrets(name, text)
	if err != nil || !slices.EqualFunc(spans, ciphertexts, func(s yamltree.Span, want string) bool { return !s.Decrypted && s.Text == want }) {
		return problem.Errorf(problem.Pos{File: name}, "its secrets cannot be rewritten as they are laid out").
			Hint("write each of them on one line")
	}
	return nil
}
