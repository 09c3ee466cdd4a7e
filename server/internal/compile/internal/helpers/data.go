package helpers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// jsonLayout is the defaults of one of the helpers that write JSON.
type jsonLayout struct {
	indent        uint8
	sorted, ascii bool
}

// toJSON lays JSON out as Python does, so that a template from Ansible writes the same file.
func toJSON(defaults jsonLayout) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var v starlark.Value
		layout := defaults
		if err := unpack("value", &v, "indent??", &layout.indent, "sort_keys?", &layout.sorted, "ensure_ascii?", &layout.ascii); err != nil {
			return nil, err
		}
		root, err := node(v, layout.sorted)
		if err != nil {
			return nil, err
		}
		out := new(bytes.Buffer)
		if writeJSON(out, root); layout.indent > 0 {
			flat := out.Bytes()
			out = new(bytes.Buffer)
			err = json.Indent(out, flat, "", strings.Repeat(" ", int(layout.indent)))
		}
		if layout.ascii {
			return starlark.String(escapeBeyondASCII(out.String())), err
		}
		return starlark.String(out.String()), err
	}
}

func escapeBeyondASCII(s string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit <= '~' {
			out.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func writeJSON(out *bytes.Buffer, n *yaml.Node) {
	switch {
	case n.Kind == yaml.ScalarNode && n.Tag == "!!str":
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(n.Value) // a string into a buffer cannot fail
		out.Truncate(out.Len() - len("\n"))
	case n.Kind == yaml.ScalarNode:
		out.WriteString(n.Value)
	case n.Kind == yaml.SequenceNode:
		out.WriteByte('[')
		for i, item := range n.Content {
			if i > 0 {
				out.WriteString(", ")
			}
			writeJSON(out, item)
		}
		out.WriteByte(']')
	default:
		out.WriteByte('{')
		for i := 0; i < len(n.Content); i += 2 {
			if i > 0 {
				out.WriteString(", ")
			}
			writeJSON(out, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: n.Content[i].Value})
			out.WriteString(": ")
			writeJSON(out, n.Content[i+1])
		}
		out.WriteByte('}')
	}
}

func toYAML(defaultIndent uint8, defaultSort bool) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var v starlark.Value
		width, sorted := defaultIndent, defaultSort
		if err := unpack("value", &v, "indent?", &width, "sort_keys?", &sorted); err != nil {
			return nil, err
		}
		root, err := node(v, sorted)
		if err != nil {
			return nil, err
		}
		var out strings.Builder
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(int(width))
		err = errors.Join(encoder.Encode(root), encoder.Close())
		return starlark.String(out.String()), err
	}
}

// node converts data that has passed [sandbox.CheckSize] to YAML's nodes, which keep the order of keys.
func node(v starlark.Value, sorted bool) (*yaml.Node, error) {
	var members []starlark.Value
	n := &yaml.Node{Kind: yaml.SequenceNode}
	switch v := v.(type) {
	case starlark.IterableMapping:
		pairs := v.Items()
		if sorted {
			slices.SortStableFunc(pairs, func(a, b starlark.Tuple) int { return compareKeys(a[0], b[0]) })
		}
		n.Kind, members = yaml.MappingNode, slices.Concat(pairs...)
	case starlark.Sequence:
		members = slices.Collect(starlark.Elements(v))
	default:
		return scalar(v)
	}
	for i, member := range members {
		child, err := node(member, sorted)
		if err != nil {
			return nil, err
		}
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("a %s cannot be a key", member.Type())
		}
		n.Content = append(n.Content, child)
	}
	return n, nil
}

func compareKeys(a, b starlark.Value) int {
	x, xIsNumber := starlark.AsFloat(a)
	if y, yIsNumber := starlark.AsFloat(b); xIsNumber && yIsNumber {
		return cmp.Compare(x, y)
	}
	return strings.Compare(keyText(a), keyText(b))
}

func keyText(key starlark.Value) string {
	if s, ok := starlark.AsString(key); ok {
		return s
	}
	return key.String()
}

func scalar(v starlark.Value) (*yaml.Node, error) {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(v.String())}
	switch v := v.(type) {
	case starlark.NoneType:
		n.Value = "null"
	case starlark.Bool, starlark.Int:
	case starlark.Float:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return nil, errors.New("a number must be finite")
		}
		n.Value = sandbox.FormatFloat(float64(v))
	case starlark.String:
		if !utf8.ValidString(string(v)) {
			return nil, errors.New("text must be UTF-8")
		}
		// Many readers still follow YAML 1.1, where `no` is false and 22:22 is a number. Unprintable
		// characters need escapes, which only double quotes have.
		if n.SetString(string(v)); oldScalar.MatchString(n.Value) || strings.ContainsFunc(n.Value, unseen) {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		return nil, fmt.Errorf("a %s is not data", v.Type())
	}
	return n, nil
}

func unseen(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }

var oldScalar = regexp.MustCompile(`^((?i:y|n|yes|no|on|off)|[-+]?[\d_]+(:[0-5]?\d)+(\.[\d_]*)?|=|<<)$`)

func fromJSON(unpack unpacker) (starlark.Value, error) {
	s, err := unpack.only()
	if err != nil {
		return nil, err
	}
	// This also bounds the depth, which Starlark's decoder does not.
	if err := json.Unmarshal([]byte(s), new(json.RawMessage)); err != nil {
		return nil, err
	}
	return starlark.Call(new(starlark.Thread), starlarkjson.Module.Members["decode"], starlark.Tuple{starlark.String(s)}, nil)
}

func fromYAML(unpack unpacker) (starlark.Value, error) {
	s, err := unpack.only()
	if err != nil {
		return nil, err
	}
	v, err := yamltree.Parse("the text", []byte(s))
	if invalid, ok := errors.AsType[*problem.Error](err); ok {
		return nil, fault.Errorf("line %d: %s", invalid.Pos().Line, invalid.Message()).Hint("%s", invalid.Problems[0].GetHint())
	}
	return sandbox.FromProto(v.Proto(func(v *yamltree.Value) string { return secret.Format(v.Text) })), err
}
