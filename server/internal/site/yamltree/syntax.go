package yamltree

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
)

// parseDocument returns the one document of a file, or nil if it has none.
func parseDocument(file, text string) (*yaml.Node, error) {
	text = mask(text)
	documents, err := parseDocuments(text)
	switch {
	case err != nil:
		return nil, syntaxError(file, text, err)
	case len(documents) > 1:
		return nil, problem.Errorf(problem.Pos{File: file, Line: documents[1].Line, Column: 1}, "a second document starts here").
			Hint(`a file holds one document: remove the "---", or split the file`)
	case len(documents) == 0:
		return nil, nil
	}
	joinSurrogates(documents[0])
	return documents[0].Content[0], nil
}

// parseDocuments returns the first two documents that are not empty.
func parseDocuments(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*yaml.Node
	for len(documents) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, &document)
		}
	}
	return documents, nil
}
