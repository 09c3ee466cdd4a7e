package importer

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// The YAML library builds a whole document's tree, at many times the size of its text, and
// compares every key of a map with every other. So a large report is read in pieces.
const (
	entriesPerPiece = 100
	maxMapKeys      = 1000
)

// decodeInPieces calls use with each piece of a YAML document. A long list or map under a
// top-level key is spread over several pieces, which all have that key.
func decodeInPieces(data []byte, use func(*yaml.Node) error) error {
	pieces := splitYAML(data)
	if bytes.Count(data, []byte("#")) > maxItems { // The parser keeps every comment.
		return errTooLarge
	}
	var stream []io.Reader
	for i, p := range pieces {
		if maxNodes(p.text) > maxItems {
			return errTooLarge
		}
		if i > 0 {
			stream = append(stream, bytes.NewReader([]byte("---\n")), bytes.NewReader(p.key))
		}
		stream = append(stream, bytes.NewReader(p.text))
	}
	// One decoder reads them all, since it lets an alias refer to an earlier piece.
	dec := yaml.NewDecoder(io.MultiReader(stream...))
	var c yamlChecker
	for range pieces {
		var root yaml.Node
		if err := dec.Decode(&root); err != nil {
			return err
		}
		if err := c.check(&root, false); err != nil {
			return err
		}
		if err := use(&root); err != nil {
			return err
		}
	}
	return nil
}

// piece is some whole lines of a document.
type piece struct {
	key  []byte // the top-level line that its first entries are under
	text []byte
}

// splitYAML cuts a document in block style between the entries under its top-level keys.
func splitYAML(data []byte) []piece {
	const maxKeyLine = 100 // Each piece repeats the line.
	var pieces []piece
	var key, pieceKey []byte
	var start, end, indent, entries int
	for line := range bytes.Lines(data) {
		at, text := end, bytes.TrimLeft(line, " ")
		end += len(line)
		depth, text := len(line)-len(text), bytes.TrimSpace(text)
		switch {
		case len(text) == 0, text[0] == '#', text[0] == ':', string(text) == "'": // These start no entry.
		case depth == 0 && bytes.HasPrefix(text, []byte("---")) && entries > 0: // Only the first document counts.
			return append(pieces, piece{pieceKey, data[start:at]})
		case depth == 0 && text[0] != '-':
			if key, indent = nil, -1; bytes.HasSuffix(text, []byte(":")) && len(line) <= maxKeyLine {
				key = line
			}
		case key != nil && indent < 0:
			indent = depth
		case key != nil && depth == indent && (depth == 0 || text[0] != '-'):
			if entries++; entries%entriesPerPiece == 0 {
				pieces = append(pieces, piece{pieceKey, data[start:at]})
				pieceKey, start = key, at
			}
		}
	}
	return append(pieces, piece{pieceKey, data[start:]})
}

// maxNodes returns about the most nodes that a text can parse into.
func maxNodes(text []byte) (n int) {
	for _, c := range text {
		switch c {
		case '[', '-':
			n++
		case '{', ',', ':', '?': // These can start both a key and a value.
			n += 2
		}
	}
	return n
}

// yamlChecker refuses the trees that would be slow or large to decode.
type yamlChecker struct {
	anchored int // how many nodes the decoder keeps for later aliases
}

func (c *yamlChecker) check(n *yaml.Node, anchored bool) error {
	if anchored = anchored || n.Anchor != ""; anchored {
		c.anchored++
	}
	if c.anchored > maxItems || n.Kind == yaml.MappingNode && len(n.Content) > 2*maxMapKeys {
		return errTooLarge
	}
	keys := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[child.Value] { // The library would make an error for each pair of them.
				return errors.New("a key is repeated")
			}
			keys[child.Value] = true
		}
		if err := c.check(child, anchored); err != nil {
			return err
		}
	}
	return nil
}
