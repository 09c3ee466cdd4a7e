package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// decodeAll reads a file of one or more JSON documents, each of which may be
// an array of them.
func decodeAll[T any](data []byte) ([]T, error) {
	var all []T
	for dec := json.NewDecoder(bytes.NewReader(data)); ; {
		var raw json.RawMessage
		if err := dec.Decode(&raw); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, withoutText(err)
		}
		var docs oneOrMany[T]
		if err := json.Unmarshal(raw, &docs); err != nil {
			return nil, withoutText(err)
		}
		all = append(all, docs...)
	}
}

// readAll makes a record of each JSON document in a file.
func readAll[T any](data []byte, read func(T) (record, error)) ([]record, error) {
	docs, err := decodeAll[T](data)
	if err != nil {
		return nil, err
	}
	records := make([]record, len(docs))
	for i, doc := range docs {
		if records[i], err = read(doc); err != nil {
			return nil, err
		}
	}
	return records, nil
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
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("%q has the wrong type", mismatch.Field)
	}
	return errors.New("its JSON does not have the expected structure")
}
