package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
)

// decodeEach calls use with each JSON document of a file, as it is read. The file has one
// or more documents, or arrays of them.
func decodeEach[T any](data []byte, use func(T) error) error {
	if err := checkJSONSize(data); err != nil {
		return err
	}
	for dec := json.NewDecoder(bytes.NewReader(data)); ; {
		var docs oneOrMany[json.RawMessage]
		if err := dec.Decode(&docs); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return withoutText(err)
		}
		for _, raw := range docs {
			var doc T
			if err := json.Unmarshal(raw, &doc); err != nil {
				return withoutText(err)
			}
			if err := use(doc); err != nil {
				return err
			}
		}
	}
}

// checkJSONSize refuses a text with too many values, before any is decoded.
// It leaves mistakes of syntax to the decoder.
func checkJSONSize(data []byte) error {
	var items, keys int
	var open []byte // the brackets around the current place
	var last byte   // the previous character that is not a blank
	for i := 0; i < len(data) && items <= maxItems && len(open) <= maxItems; i++ {
		c := data[i]
		if c <= ' ' {
			continue
		}
		inArray := len(open) > 0 && open[len(open)-1] == '['
		if c == '{' || inArray && c != ']' && (last == '[' || last == ',') {
			items++
		}
		switch last = c; c {
		case '{', '[':
			open = append(open, c)
		case '}', ']':
			open = open[:max(len(open)-1, 0)]
		case ':':
			keys++
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		}
	}
	if items > maxItems || keys > maxKeys {
		return errTooLarge
	}
	return nil
}

// readAll makes a record of each JSON document in a file.
func readAll[T any](data []byte, read func(T) (record, error)) (records []record, err error) {
	var used meter
	err = decodeEach(data, func(doc T) error {
		r, err := read(doc)
		records = append(records, r)
		return cmp.Or(err, used.add(r.cost()))
	})
	return records, err
}

// oneOrMany is a JSON array, or a single value that stands for an array of one.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || string(data) == "null" {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return json.Unmarshal(data, &(*l)[0])
}

// withoutText replaces a decoding error by one that does not quote the report.
func withoutText(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it ends in the middle")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON at byte %d", syntax.Offset)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New("its JSON does not have the expected structure")
	}
	// The decoder's path includes the name of an embedded struct, which is not in the report.
	switch field := strings.TrimPrefix(mismatch.Field, "dscStatus."); {
	case mismatch.Type == reflect.TypeFor[jsonTime]():
		return fmt.Errorf("%q is not a time such as 2025-01-31T14:30:00Z", field)
	case field != "":
		return fmt.Errorf("%q has the wrong type", field)
	}
	found, _, _ := strings.Cut(mismatch.Value, " ") // A number's digits may follow.
	return fmt.Errorf("it has a JSON %s where an object belongs", found)
}

// jsonTime is a time in RFC 3339.
type jsonTime struct{ time.Time }

func (t *jsonTime) UnmarshalJSON(data []byte) error {
	if t.Time.UnmarshalJSON(data) != nil {
		return notATime()
	}
	return nil
}

// notATime returns the one type of error to which the decoder adds the field's name.
func notATime() error { return &json.UnmarshalTypeError{Type: reflect.TypeFor[jsonTime]()} }
