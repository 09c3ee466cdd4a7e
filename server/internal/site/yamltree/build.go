package yamltree

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
)

const (
	tagLookup    = "!LOOKUP"
	tagEncrypted = "!ENC"

	// TagDecrypted marks a secret's plaintext while its file is being edited.
	TagDecrypted = "!DEC"
)

// builder turns the parser's nodes into values. It does what the parser leaves
// to a decoder: aliases and their limits, "<<", and duplicate keys.
type builder struct {
	file     string
	anchors  map[*yaml.Node]anchor
	total    size
	problems problem.List
}

// size is the size of a value with its aliases expanded.
type size struct{ values, text, depth int }

type anchor struct {
	value *Value
	size  size
}

func build(file string, root *yaml.Node) (*Value, error) {
	b := builder{file: file, anchors: map[*yaml.Node]anchor{}}
	v := b.value(root, 1)
	if err := b.problems.Err(); err != nil {
		return nil, err
	}
	return v, nil
}

func (b *builder) pos(n *yaml.Node) problem.Pos {
	return problem.Pos{File: b.file, Line: n.Line, Column: n.Column}
}

// fail records a problem, and returns a value with which to carry on.
func (b *builder) fail(err error) *Value {
	b.problems.Add(err)
	return &Value{}
}

func (b *builder) overLimit() bool {
	return b.total.values > maxValues || b.total.text > maxText || b.total.depth > maxDepth
}

// charge adds w, found at a depth, to the total, and reports whether that is within the limits.
func (b *builder) charge(n *yaml.Node, w size, depth int) bool {
	if b.overLimit() {
		return false
	}
	b.total = size{b.total.values + w.values, b.total.text + w.text, max(b.total.depth, depth+w.depth)}
	if b.total.depth > maxDepth {
		b.problems.Add(tooDeep(b.pos(n)))
	} else if b.overLimit() {
		b.problems.Add(problem.Errorf(b.pos(n), "with its aliases expanded, the file holds more than %d values or %d MiB of text", maxValues, maxText>>20))
	}
	return !b.overLimit()
}

func tooDeep(pos problem.Pos) error {
	return problem.Errorf(pos, "values are nested more than %d deep", maxDepth)
}

func (b *builder) value(n *yaml.Node, depth int) *Value {
	if n.Kind == yaml.AliasNode {
		return b.alias(n, depth)
	}
	before := b.total
	if !b.charge(n, size{values: 1, text: len(n.Value)}, depth) {
		return &Value{}
	}
	b.total.depth = depth
	v := b.tagged(n, b.untagged(n, depth))
	if n.Anchor != "" {
		b.anchors[n] = anchor{v, size{b.total.values - before.values, b.total.text - before.text, b.total.depth - depth}}
	}
	b.total.depth = max(b.total.depth, before.depth)
	return v
}

func (b *builder) alias(n *yaml.Node, depth int) *Value {
	a, built := b.anchors[n.Alias]
	if !built && !b.overLimit() {
		return b.fail(problem.Errorf(b.pos(n), "alias *%s is inside the value that it names", n.Value))
	}
	if !b.charge(n, a.size, depth) {
		return &Value{}
	}
	return a.value
}

func (b *builder) untagged(n *yaml.Node, depth int) *Value {
	switch n.Kind {
	case yaml.MappingNode:
		return b.mapping(n, depth)
	case yaml.SequenceNode:
		items := make([]*Value, len(n.Content))
		for i, item := range n.Content {
			items[i] = b.value(item, depth+1)
		}
		return NewList(b.pos(n), items)
	}
	return b.scalar(n)
}

// writtenTag returns the tag that the file gives a node, not the one the parser guessed.
func writtenTag(n *yaml.Node) string {
	if n.Style&yaml.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}

func (b *builder) scalar(n *yaml.Node) *Value {
	v := &Value{Kind: Scalar, Pos: b.pos(n), Text: unmask(n.Value), Quoted: n.Style&^yaml.TaggedStyle != 0}
	switch {
	case writtenTag(n) == "!!str":
		v.Quoted = true
	case holdsSecret(n):
		ciphertext, err := secret.Parse(v.Text)
		if err != nil {
			return b.fail(problem.Errorf(v.Pos, "%w", err).Hint("`suilctl secret encrypt` prints a value to paste here"))
		}
		return &Value{Kind: Secret, Pos: v.Pos, Text: ciphertext}
	case strings.Contains(v.Text, "ENC[") && embeddedSecretPattern.MatchString(v.Text):
		return b.fail(problem.Errorf(v.Pos, "a secret inside other text is not decrypted").
			Hint("encrypt the whole value, or tag it !!str to keep the ciphertext"))
	case v.Quoted:
	case strings.Contains(v.Text, noBreakSpace) && noBreakSpacePattern.MatchString(v.Text):
		return b.fail(noBreakSpaceError(v.Pos))
	case spellsNull(v.Text):
		return &Value{Pos: v.Pos}
	}
	return v
}

func spellsNull(text string) bool {
	return text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL"
}

var (
	// A scheme other than AGE matches too, so that another tool's ciphertext is refused, and not
	// sent to a node as if it were a password.
	wholeSecretPattern    = regexp.MustCompile(`^\s*(!ENC\[|ENC\[([A-Z0-9_]+,|` + secret.Signature + `))`)
	embeddedSecretPattern = regexp.MustCompile(`ENC\[(AGE,)?\s*` + secret.Signature)
)

func holdsSecret(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return false
	}
	switch writtenTag(n) {
	case tagEncrypted:
		return true
	case "!!str", TagDecrypted:
		return false
	}
	return strings.Contains(n.Value, "ENC") && wholeSecretPattern.MatchString(unmask(n.Value))
}

func (b *builder) mapping(n *yaml.Node, depth int) *Value {
	var entries []Entry
	written := map[string]problem.Pos{}
	inherited, inheritedAt := []*Value(nil), 0
	for i := 0; i < len(n.Content); i += 2 {
		key, ok := b.key(n.Content[i], depth)
		pos, value := b.pos(n.Content[i]), b.value(n.Content[i+1], depth+1)
		if !ok {
			continue
		}
		if first, twice := written[key]; twice {
			b.problems.Add(problem.Errorf(pos, "duplicate key %q, first at line %d, column %d", key, first.Line, first.Column).
				Hint(`keep one; in a list, a "- " may be missing`))
			continue
		}
		written[key] = pos
		if n.Content[i].Tag == "!!merge" {
			inherited, inheritedAt = value.AsList(), len(entries)
		} else {
			entries = append(entries, Entry{key, pos, value})
		}
	}
	return NewMap(b.pos(n), slices.Insert(entries, inheritedAt, b.inherit(inherited, written)...))
}

// inherit returns what "<<" adds to a map: the entries of sources whose keys are
// not yet taken, the first source winning.
func (b *builder) inherit(sources []*Value, taken map[string]problem.Pos) []Entry {
	var entries []Entry
	for _, source := range sources {
		if source.Kind != Map && source.Kind != Null {
			b.problems.Add(problem.Errorf(source.Pos, `"<<" takes a map or a list of maps, not %s`, source.Kind))
		}
		for _, e := range source.Entries {
			if _, ok := taken[e.Key]; !ok {
				taken[e.Key] = e.Pos
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// key returns a key as it was written: "no", "22" and "null" are just names.
func (b *builder) key(n *yaml.Node, depth int) (string, bool) {
	v, pos := b.value(n, depth), b.pos(n)
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case n.Kind != yaml.ScalarNode:
		b.problems.Add(problem.Errorf(pos, "a key must be text").
			Hint(`data is never a template: share a value with an anchor or !LOOKUP; quote text that starts with "{{"`))
	case v.Kind == Secret:
		b.problems.Add(problem.Errorf(pos, "a secret cannot be a key"))
	case v.Tag != "":
		b.problems.Add(problem.Errorf(pos, "%s is on a key", v.Tag).Hint("a tag goes after the colon"))
	default:
		return unmask(n.Value), true
	}
	return "", false
}
