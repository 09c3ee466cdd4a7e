package yamltree

import (
	"bytes"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// flowWidth is how much text a list of words may hold, and still go on one line.
const flowWidth = 60

// lastSpace stands for a space at the end of a line, for which the encoder would refuse a block.
// Text that really holds this character does not read back, and so gets base64.
const lastSpace = "\uE000"

// wordPattern matches text that no part of YAML or of [Parse] treats specially, beyond giving it a type.
var wordPattern = regexp.MustCompile(`^[A-Za-z0-9/][A-Za-z0-9/_.+=-]*$`)

// Format writes a map as YAML that [Parse] reads back as the same data. The text is safe to show
// on a terminal. It fails for a secret that is not encrypted, and if the text is too large to parse.
func Format(v *Value) ([]byte, error) {
	text, err := encode(formatNode(v))
	if err != nil {
		return nil, err
	}
	read, err := Parse("", text)
	if err == nil && !Equal(read, v) {
		err = errors.New("the data cannot be written as YAML")
	}
	return text, err
}

func encode(n *yaml.Node) ([]byte, error) {
	var b bytes.Buffer
	dumper, err := yaml.NewDumper(&b, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	err = errors.Join(dumper.Dump(n), dumper.Close())
	return bytes.ReplaceAll(b.Bytes(), []byte(lastSpace), []byte(" ")), err
}

func formatNode(v *Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind {
	case Null:
		n.Value = "null"
	case Scalar:
		n = formatScalar(v)
	case Secret:
		if !v.Unencrypted {
			n.Value = "ENC[AGE," + v.Text + "]"
		}
	case List:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Items {
			n.Content = append(n.Content, formatNode(item))
		}
		if fitsOneLine(v.Items) {
			n.Style = yaml.FlowStyle
		}
	case Map, Lookup:
		n.Kind = yaml.MappingNode
		for _, e := range v.Entries {
			n.Content = append(n.Content, formatText(e.Key), formatNode(e.Value))
		}
	}
	if v.Kind == Lookup {
		n.Tag, n.Style = tagLookup, yaml.TaggedStyle
	} else if v.Tag != "" {
		n.Tag, n.Style = string(v.Tag), n.Style|yaml.TaggedStyle
	}
	return n
}

func fitsOneLine(items []*Value) bool {
	width := 0
	for _, item := range items {
		if width += len(item.Text) + len(", "); item.Kind != Scalar || item.Tag != "" || !wordPattern.MatchString(item.Text) {
			return false
		}
	}
	return width <= flowWidth
}

func formatScalar(v *Value) *yaml.Node {
	switch {
	case v.declared != untyped:
		tag := map[scalarType]string{boolType: "!!bool", intType: "!!int", floatType: "!!float"}[v.declared]
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: v.Text, Style: yaml.TaggedStyle}
	case !v.Quoted && guess(v.Text) != nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text}
	case v.Tag != "" && guess(v.Text) != nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text, Style: yaml.DoubleQuotedStyle}
	}
	return formatText(v.Text)
}

// formatText returns the most readable form that keeps text as it is. Base64 keeps any.
func formatText(text string) *yaml.Node {
	if wordPattern.MatchString(text) {
		return textNode(text, 0)
	}
	forms := []*yaml.Node{textNode(text, 0), textNode(text, yaml.DoubleQuotedStyle), textNode(text, yaml.DoubleQuotedStyle|yaml.TaggedStyle)}
	if strings.Contains(text, "\n") {
		forms[0] = textNode(strings.ReplaceAll(text, " \n", lastSpace+"\n"), yaml.LiteralStyle)
	} else if text == "<<" { // As a key, it would merge.
		forms = forms[1:]
	}
	for _, form := range forms {
		if utf8.ValidString(text) && readsBack(form, text) {
			return form
		}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!binary", Value: base64.StdEncoding.EncodeToString([]byte(text))}
}

func textNode(text string, style yaml.Style) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: style}
}

// readsBack reports whether a form of text is safe for a terminal, and parses as that text.
func readsBack(form *yaml.Node, text string) bool {
	const key = "key"
	encoded, err := encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(key, 0), form}})
	if err != nil || bytes.ContainsFunc(encoded, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) {
		return false
	}
	read, err := Parse("", encoded)
	return err == nil && Equal(read.Get(key), &Value{Kind: Scalar, Text: text, Quoted: true})
}
