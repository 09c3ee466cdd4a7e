package kind

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/input"
)

// State says whether a resource should exist. Empty means present.
type State string

// The states that most kinds take.
const (
	Present State = "present"
	Absent  State = "absent"
)

func (s State) validate() error {
	if s != "" && s != Present && s != Absent {
		return invalid("state", "must be %q or %q, not %q", Present, Absent, s)
	}
	return nil
}

func isTrue(b *bool) bool  { return b != nil && *b }
func isFalse(b *bool) bool { return b != nil && !*b }

// Account is the name or number of a user or group.
type Account string

// Word is text that may be written as an integer.
type Word string

// Options is a list that may be written as one string with commas.
type Options []string

// Argv is a program and its arguments.
type Argv []string

// isScript reports whether the command was written as one string, for sh. That is then its last word.
func (a Argv) isScript() bool { return len(a) == 3 && a[0] == "/bin/sh" && a[1] == "-c" }

// Blob is content that may be too large to hold in memory.
type Blob struct {
	// SHA256 is its hash, in hexadecimal.
	SHA256 string
	Size   int64
	Open   func() (io.ReadCloser, error)
	// Folder is set in place of Open if the source is a folder: see [FolderBlob].
	Folder *Folder
}

// Sources finds the file or folder that a `source` attribute names.
type Sources func(name string) (*Blob, error)

func decodeString(v *suilv1.Value) (string, error) {
	switch v := v.GetKind().(type) {
	case *suilv1.Value_StringValue:
		return v.StringValue, nil
	case *suilv1.Value_BytesValue:
		return string(v.BytesValue), nil
	}
	return "", wrongType(v, "a string")
}

// decodeWord takes a string, or an integer as its decimal digits.
func decodeWord(v *suilv1.Value) (string, error) {
	if n, err := decodeInt(v); err == nil {
		return strconv.FormatInt(n, 10), nil
	}
	word, err := decodeString(v)
	if strings.Contains(word, "\x00") {
		return "", errors.New("must not hold a NUL byte")
	}
	return word, err
}

func decodeBool(v *suilv1.Value) (bool, error) {
	if b, ok := v.GetKind().(*suilv1.Value_BoolValue); ok {
		return b.BoolValue, nil
	}
	return false, wrongType(v, "True or False")
}

func decodeInt(v *suilv1.Value) (int64, error) {
	if n, ok := v.GetKind().(*suilv1.Value_IntValue); ok {
		return n.IntValue, nil
	}
	return 0, wrongType(v, "an integer")
}

// decodeMode refuses integers, since 420 might have been written 420 or 0o644.
func decodeMode(v *suilv1.Value) (ModeRule, error) {
	text, err := decodeString(v)
	if err != nil {
		return ModeRule{}, wrongType(v, `a string of octal digits, such as "0644", or a symbolic mode, such as "go-w"`)
	}
	return ParseModeRule(text)
}

// decodeStrings never returns a nil list: an empty one is still managed.
func decodeStrings(v *suilv1.Value) ([]string, error) {
	if v.GetListValue() == nil {
		return nil, wrongType(v, "a list of strings")
	}
	words := make([]string, len(v.GetListValue().GetItems()))
	for i, item := range v.GetListValue().GetItems() {
		var err error
		if words[i], err = decodeWord(item); err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return words, nil
}

func decodeOptions(v *suilv1.Value) (Options, error) {
	if text, err := decodeString(v); err == nil {
		return strings.Split(text, ","), nil
	}
	return decodeStrings(v)
}

func decodeArgv(v *suilv1.Value) (Argv, error) {
	if script := v.GetStringValue(); script != "" {
		return Argv{"/bin/sh", "-c", script}, nil
	}
	argv, err := decodeStrings(v)
	if err != nil || len(argv) == 0 || argv[0] == "" {
		return nil, errors.New("must be a list of strings that starts with a program, or a string for sh")
	}
	return argv, nil
}

func decodeStringMap(v *suilv1.Value) (map[string]string, error) {
	if v.GetMapValue() == nil {
		return nil, wrongType(v, "a map of strings")
	}
	words := make(map[string]string)
	for _, entry := range v.GetMapValue().GetEntries() {
		word, err := decodeWord(entry.GetValue())
		if err != nil {
			return nil, fmt.Errorf("%q %w", entry.GetKey(), err)
		}
		words[entry.GetKey()] = word
	}
	return words, nil
}

// decodeDuration takes seconds, or text such as "1m30s".
func decodeDuration(v *suilv1.Value) (time.Duration, error) {
	text, _ := decodeWord(v)
	if f, ok := v.GetKind().(*suilv1.Value_FloatValue); ok {
		text = strconv.FormatFloat(f.FloatValue, 'f', -1, 64)
	}
	d, err := input.Duration(text)
	if err != nil || d <= 0 {
		return 0, errors.New(`must be a positive number of seconds, or a duration such as "1m30s"`)
	}
	return d, nil
}

func decodeSource(v *suilv1.Value, sources Sources) (reflect.Value, error) {
	name, err := decodeString(v)
	if err != nil {
		return reflect.Value{}, err
	}
	blob, err := sources(name)
	return reflect.Indirect(reflect.ValueOf(blob)), err
}

// wrongType names the type found but never the value, which may be a secret.
func wrongType(v *suilv1.Value, want string) error {
	found := "None"
	switch v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		found = "a boolean"
	case *suilv1.Value_IntValue, *suilv1.Value_FloatValue:
		found = "a number"
	case *suilv1.Value_StringValue, *suilv1.Value_BytesValue, *suilv1.Value_SecretDigest:
		found = "a string"
	case *suilv1.Value_ListValue:
		found = "a list"
	case *suilv1.Value_MapValue:
		found = "a map"
	}
	return fmt.Errorf("must be %s, not %s", want, found)
}
