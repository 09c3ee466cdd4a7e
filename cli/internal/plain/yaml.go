package plain

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// YAML returns v as a document that keeps the order of its keys.
func YAML(v *suilv1.Value) ([]byte, error) {
	var b bytes.Buffer
	e := yaml.NewEncoder(&b)
	e.SetIndent(2)
	if err := e.Encode(node(v)); err != nil {
		return nil, err
	}
	err := e.Close()
	return b.Bytes(), err
}

func node(v *suilv1.Value) *yaml.Node {
	switch kind := v.GetKind().(type) {
	case *suilv1.Value_BoolValue:
		return scalar("!!bool", strconv.FormatBool(kind.BoolValue))
	case *suilv1.Value_IntValue:
		return scalar("!!int", strconv.FormatInt(kind.IntValue, 10))
	case *suilv1.Value_FloatValue:
		return scalar("!!float", floatText(kind.FloatValue))
	case *suilv1.Value_StringValue:
		return text(kind.StringValue)
	case *suilv1.Value_SecretDigest:
		return text(kind.SecretDigest)
	case *suilv1.Value_BytesValue:
		return scalar("!!binary", base64.StdEncoding.EncodeToString(kind.BytesValue))
	case *suilv1.Value_ListValue:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range kind.ListValue.GetItems() {
			list.Content = append(list.Content, node(item))
		}
		return list
	case *suilv1.Value_MapValue:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, entry := range kind.MapValue.GetEntries() {
			mapping.Content = append(mapping.Content, text(entry.GetKey()), node(entry.GetValue()))
		}
		return mapping
	}
	return scalar("!!null", "null")
}

func scalar(tag, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value}
}

// text returns a string node. It forces quotes on what a YAML 1.1 reader would take for a boolean or a
// merge key, and on text that a block scalar would not preserve exactly.
func text(s string) *yaml.Node {
	n := scalar("!!str", s)
	misread := slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "<<"}, strings.ToLower(s))
	fragile := strings.TrimLeft(s, " \t\n") != s || strings.ContainsFunc(strings.ReplaceAll(s, "\n", ""), styled.Unsafe)
	if misread || fragile {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func floatText(f float64) string {
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 1):
		return ".inf"
	case math.IsInf(f, -1):
		return "-.inf"
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
