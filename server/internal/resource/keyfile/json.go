package keyfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const jsonSpace = blanks + "\r\n"

// node is a JSON value with its place in the text.
type node struct {
	Value
	span
	// members are those of an object.
	members []member
}

// member is one key of an object.
type member struct {
	name  string
	key   span
	value *node
}

// lastNamed returns the index of the member that counts for a name, or -1.
func (n *node) lastNamed(name string) int {
	for i, m := range slices.Backward(n.members) {
		if m.name == name {
			return i
		}
	}
	return -1
}

// jsonFile is a JSON file, and the path of one key in it.
type jsonFile struct {
	text string
	path []string
	// root is nil if the file is blank.
	root *node
}

func parseJSON(text string, path []string) (*jsonFile, error) {
	f := &jsonFile{text: text, path: path}
	if strings.Trim(text, jsonSpace) == "" {
		return f, nil
	}
	// Unmarshal bounds the depth and places its errors, which a Decoder's tokens do not.
	if err, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); invalid {
		at := max(int(err.Offset)-1, 0)
		if rest := text[at:]; strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#") {
			return nil, errorAt(text, at, "it is not valid JSON, which has no comments")
		}
		return nil, errorAt(text, at, "it is not valid JSON")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var err error
	f.root, err = f.read(decoder)
	return f, err
}

// read reads the decoder's next value, or the next key of an object.
func (f *jsonFile) read(decoder *json.Decoder) (*node, error) {
	n := new(node)
	n.start = len(f.text) - len(strings.TrimLeft(f.text[decoder.InputOffset():], jsonSpace+",:"))
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		n.Value = Value{Kind: String, Text: token}
	case json.Number:
		n.Value = Value{Kind: Number, Text: token.String()}
	case bool:
		n.Value = Value{Kind: Bool, Text: strconv.FormatBool(token)}
	case json.Delim:
		if n.Kind = List; token == '{' {
			n.Kind = Map
		}
		err = f.readItems(decoder, n)
	}
	n.end = int(decoder.InputOffset())
	return n, err
}

func (f *jsonFile) readItems(decoder *json.Decoder, n *node) error {
	for decoder.More() {
		item, err := f.read(decoder)
		if key := item; err == nil && n.Kind == Map {
			item, err = f.read(decoder)
			n.Keys, n.members = append(n.Keys, key.Text), append(n.members, member{key.Text, key.span, item})
		}
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item.Value)
	}
	_, err := decoder.Token()
	return err
}

// follow returns the last value on a path that the file has, and how many names lead to it.
func (f *jsonFile) follow(path []string) (n *node, depth int) {
	for n = f.root; n != nil && depth < len(path); depth++ {
		i := n.lastNamed(path[depth])
		if i < 0 {
			break
		}
		n = n.members[i].value
	}
	return n, depth
}

func (f *jsonFile) find() Found {
	n, depth := f.follow(f.path)
	if depth < len(f.path) {
		return Found{Depth: depth}
	}
	return Found{Depth: depth, Written: []string{n.of(f.text)}}
}

func (f *jsonFile) set(v Value) (string, error) {
	n, depth := f.follow(f.path)
	for _, name := range slices.Backward(f.path[depth:]) {
		v = Value{Kind: Map, Keys: []string{name}, Items: []Value{v}}
	}
	style := f.style()
	switch {
	case n == nil:
		return style.write(v, "") + endingOf(f.text), nil
	case depth == len(f.path) && n.Equal(v):
		return f.text, nil
	case depth == len(f.path), n.Kind == Map && len(n.members) == 0:
		if n.Kind == List && len(n.Items) > 0 && !strings.Contains(n.of(f.text), "\n") {
			style.newline = ""
		}
		return spliced(f.text, splice{n.span, style.write(v, f.indentAt(n.start))}), nil
	case n.Kind != Map:
		return "", errorAt(f.text, n.start, "there is no object here that could hold the key %q", f.path[depth])
	}
	last := n.members[len(n.members)-1]
	gap := f.gapBefore(last)
	if !strings.Contains(gap, "\n") {
		if style.newline = ""; len(n.members) == 1 {
			gap = style.space()
		}
	}
	added := "," + gap + style.writeMember(v.Keys[0], v.Items[0], f.indentAt(last.key.start))
	return spliced(f.text, splice{span{last.value.end, last.value.end}, added}), nil
}

func (f *jsonFile) indentAt(offset int) string { return indentOf(f.text[lineStart(f.text, offset):]) }

// gapBefore returns the white space that precedes a member.
func (f *jsonFile) gapBefore(m member) string {
	before := f.text[:m.key.start]
	return before[len(strings.TrimRight(before, jsonSpace)):]
}

func (f *jsonFile) delete() (string, error) {
	// One at a time, since a member's commas depend on its neighbours.
	for f.root != nil {
		parent, i := f.root.holderOf(f.path)
		if parent == nil {
			break
		}
		var err error
		if f, err = parseJSON(f.without(parent, i), f.path); err != nil {
			return "", err
		}
	}
	return f.text, nil
}

// holderOf finds a path's last member. It looks in overridden objects too, since some readers merge those.
func (n *node) holderOf(path []string) (parent *node, index int) {
	for i, m := range n.members {
		if m.name != path[0] {
			continue
		} else if len(path) == 1 {
			return n, i
		} else if parent, index = m.value.holderOf(path[1:]); parent != nil {
			return parent, index
		}
	}
	return nil, 0
}

// without returns the text without one member of an object.
func (f *jsonFile) without(object *node, i int) string {
	members, cut := object.members, span{object.start + 1, object.end - 1}
	switch {
	case i > 0:
		cut = span{members[i-1].value.end, members[i].value.end}
	case len(members) > 1:
		cut = span{members[0].key.start, members[1].key.start}
	}
	return spliced(f.text, splice{span: cut})
}

func (f *jsonFile) deleteEmpty(keep int) (string, error) {
	for end := len(f.path) - 1; end > keep; end-- {
		if n, depth := f.follow(f.path[:end]); depth < end || n.Kind != Map || len(n.members) > 0 {
			continue
		}
		parent, _ := f.follow(f.path[:end-1])
		var err error
		if f, err = parseJSON(f.without(parent, parent.lastNamed(f.path[end-1])), f.path); err != nil {
			return "", err
		}
	}
	return f.text, nil
}

// jsonStyle is how a file lays out its values.
type jsonStyle struct {
	// newline is "" if values go on one line.
	newline, indent string
	// colon is what goes between a key and its value.
	colon string
}

// style returns that of the file's first key.
func (f *jsonFile) style() jsonStyle {
	style := jsonStyle{newline: endingOf(f.text), indent: "  ", colon: ": "}
	if f.root == nil || len(f.root.members) == 0 {
		return style
	}
	first := f.root.members[0]
	if colon := f.text[first.key.end:first.value.start]; !strings.Contains(colon, "\n") {
		style.colon = colon
	}
	if strings.Contains(f.gapBefore(first), "\n") {
		style.indent = cmp.Or(strings.TrimPrefix(f.indentAt(first.key.start), f.indentAt(f.root.start)), style.indent)
	} else {
		style.newline = ""
	}
	return style
}

// space is what follows a comma within a line.
func (s jsonStyle) space() string {
	if strings.HasSuffix(s.colon, ":") {
		return ""
	}
	return " "
}

// write returns a value as it is written on a line with the given indentation.
func (s jsonStyle) write(v Value, indent string) string {
	switch v.Kind {
	case Null:
		return "null"
	case String:
		return jsonString(v.Text)
	case Bool, Number:
		return v.Text
	}
	opening, closing, inner := "[", "]", indent+s.indent
	if v.Kind == Map {
		opening, closing = "{", "}"
	}
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		if v.Kind == Map {
			items[i] = s.writeMember(v.Keys[i], item, inner)
		} else {
			items[i] = s.write(item, inner)
		}
	}
	if s.newline == "" || len(items) == 0 {
		return opening + strings.Join(items, ","+s.space()) + closing
	}
	return opening + s.newline + inner + strings.Join(items, ","+s.newline+inner) + s.newline + indent + closing
}

func (s jsonStyle) writeMember(key string, v Value, indent string) string {
	return jsonString(key) + s.colon + s.write(v, indent)
}

func jsonString(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Any string can be encoded.
	return strings.TrimSuffix(b.String(), "\n")
}

// ParseJSON returns the value that a text is in JSON, with its numbers as they are written.
func ParseJSON(text string) (Value, error) {
	f, err := parseJSON(text, nil)
	if err != nil || f.root == nil {
		return Value{}, errors.New("must be valid JSON")
	}
	return f.root.Value, nil
}

func checkJSON(v Value) error {
	if !utf8.ValidString(v.Text) || !utf8.ValidString(strings.Join(v.Keys, " ")) {
		return errors.New("must be UTF-8 in the format json")
	}
	for _, item := range v.Items {
		if err := checkJSON(item); err != nil {
			return err
		}
	}
	return nil
}
