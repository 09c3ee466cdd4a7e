// Package keyfile sets and deletes single keys in configuration files, and leaves every other
// byte as it is. It works on text alone. Its errors give a line's number, and never
// quote the file or the value, since either may hold a secret.
package keyfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Format is how a file is laid out.
type Format string

// The formats.
const (
	INI      Format = "ini"
	KeyValue Format = "keyvalue"
	JSON     Format = "json"
)

// Key is one key of a file, and how to read that file.
type Key struct {
	Format Format
	// Path leads to the key through the section or the objects that hold it.
	Path []string
	// Dialect is one of [Dialects]. If it is empty, the file's name and text decide.
	Dialect string
	// Quote, if it is set, puts every value in quotes or writes it as it is given.
	Quote *bool
	// File is the file's name.
	File string
}

// Found is what a file has of a key.
type Found struct {
	// Depth is how many names of the key's path the file has.
	Depth int
	// Written holds the key's value, as it is written, for each time that the file sets it.
	Written []string
}

// document is a parsed file. Its methods return the file's new text.
type document interface {
	find() Found
	set(Value) (string, error)
	delete() (string, error)
	// deleteEmpty deletes what holds the key and nothing else, except for the first few names of its path.
	deleteEmpty(keep int) (string, error)
}

func (k Key) parse(text string) (document, error) {
	if i := strings.IndexByte(text, 0); i >= 0 {
		return nil, errorAt(text, i, "there is a NUL byte, as in UTF-16 or a binary file")
	}
	if k.Format == JSON {
		return parseJSON(text, k.Path)
	}
	return parseLines(text, k, k.dialectOf(text))
}

// Find returns what a file has of the key.
func (k Key) Find(text string) (Found, error) {
	doc, err := k.parse(text)
	if err != nil {
		return Found{}, err
	}
	return doc.find(), nil
}

// Set returns the text with the key set to a value. If the key means that already, nothing changes.
// The key and the value must have passed [Key.CheckPath] and [Key.CheckValue].
func (k Key) Set(text string, v Value) (string, error) {
	doc, err := k.parse(text)
	if err != nil {
		return "", err
	}
	return doc.set(v)
}

// Delete returns the text without the key, however often that is set.
func (k Key) Delete(text string) (string, error) {
	doc, err := k.parse(text)
	if err != nil {
		return "", err
	}
	return doc.delete()
}

// DeleteEmpty returns the text without the section or the objects on the key's
// path that hold nothing. The first keep names of the path stay in any case.
func (k Key) DeleteEmpty(text string, keep int) (string, error) {
	doc, err := k.parse(text)
	if err != nil {
		return "", err
	}
	return doc.deleteEmpty(keep)
}

// Empty returns what is left of a new file once its keys have been deleted.
func (f Format) Empty() string {
	if f == JSON {
		return "{}\n"
	}
	return ""
}

// CheckPath returns an error unless a file of the key's format can have its path.
func (k Key) CheckPath() error {
	switch n := len(k.Path); {
	case n == 0:
		return errors.New("is required")
	case slices.ContainsFunc(k.Path, func(name string) bool { return !utf8.ValidString(name) }):
		return errors.New("must be UTF-8")
	case k.Format == JSON:
		return nil
	case k.Format == KeyValue && n > 1:
		return errors.New("must be one name, since a keyvalue file has no sections")
	case n > 2:
		return errors.New("must be a section and a name, or one name that is in no section")
	case n == 2 && (!fitsLine(k.Path[0]) || strings.ContainsAny(k.Path[0], "[]")):
		return fmt.Errorf("%q cannot name a section: leave out the brackets, and any space at either end", k.Path[0])
	}
	name := k.name()
	if !fitsLine(name) || strings.Contains(name, "=") || strings.ContainsAny(name[:1], "#;[") {
		return fmt.Errorf("%q would not be read back as a key", name)
	}
	return nil
}

func fitsLine(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// CheckValue returns an error unless a file of the key's format can hold the value.
func (k Key) CheckValue(v Value) error {
	if k.Format == JSON {
		return checkJSON(v)
	}
	if v.Kind == List && len(v.Items) == 0 {
		return errors.New("must not be an empty list")
	}
	for _, item := range repeated(v) {
		if item.Kind != String && item.Kind != Number && item.Kind != Bool {
			return fmt.Errorf("must be a string, a number, a boolean or a list of those in the format %s", k.Format)
		} else if strings.Contains(item.Text, "\x00") {
			return errors.New("must not hold a NUL byte")
		}
	}
	return nil
}

func (k Key) name() string { return k.Path[len(k.Path)-1] }

func (k Key) section() string {
	if len(k.Path) == 1 {
		return ""
	}
	return k.Path[0]
}

// Error says why a file cannot be edited safely.
type Error struct {
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorAt(text string, offset int, format string, args ...any) error {
	return &Error{Line: lineAt(text, offset), Reason: fmt.Sprintf(format, args...)}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
