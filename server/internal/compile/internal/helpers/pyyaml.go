package helpers

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// toPyYAML lays YAML out as PyYAML does for Ansible. Go's libraries indent lists, choose quotes
// and fold lines in other ways. A flow style of None puts only the innermost collections in brackets.
func toPyYAML(indent int, flowStyle starlark.Value) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var v starlark.Value
		var start, end bool
		w, sorted := yamlWriter{step: indent, width: 80, flowStyle: flowStyle, spaced: true, indenting: true}, true
		if err := unpack("value", &v, "indent??", &w.step, "width??", &w.width, "sort_keys?", &sorted,
			"default_flow_style?", &w.flowStyle, "explicit_start?", &start, "explicit_end?", &end); err != nil {
			return nil, err
		}
		if w.step < 2 || w.step > 9 {
			w.step = 2
		}
		if w.width < 0 {
			w.width = math.MaxInt
		} else if w.width <= 2*w.step {
			w.width = 80
		}
		root, err := node(v, sorted)
		if err != nil {
			return nil, err
		}
		if start {
			w.indicator("---")
		}
		w.value(root, slot{indent: -1})
		if w.startLine(0); end {
			w.put("...\n")
		}
		if w.out.Len() > sandbox.MaxText {
			return nil, sandbox.ErrText
		}
		return starlark.String(w.out.String()), nil
	}
}

type yamlWriter struct {
	step, width int
	flowStyle   starlark.Value

	out    strings.Builder
	column int
	// spaced says that what comes next needs no space before it.
	spaced bool
	// indenting says that the line so far is only indentation, which "-" and "?" count as.
	indenting bool
}

// slot is where a value goes.
type slot struct {
	indent     int // of the collection around it, or -1
	inBrackets bool
	inMap      bool
	shortKey   bool // a key with its colon on the same line
}

func (w *yamlWriter) put(s string) {
	if w.out.Len() <= sandbox.MaxText {
		w.out.WriteString(s)
	}
	w.column += utf8.RuneCountInString(s)
	w.spaced, w.indenting = false, false
}

func (w *yamlWriter) newline() {
	w.put("\n")
	w.column, w.spaced, w.indenting = 0, true, true
}

// startLine moves to a column, on a new line unless this one is still being indented.
func (w *yamlWriter) startLine(indent int) {
	if !w.indenting || w.column > indent || w.column == indent && !w.spaced {
		w.newline()
	}
	w.put(strings.Repeat(" ", indent-w.column))
	w.spaced, w.indenting = true, true
}

func (w *yamlWriter) indicator(s string) {
	if !w.spaced {
		w.put(" ")
	}
	w.put(s)
}

// bullet starts a line with an indicator after which a nested block may go on.
func (w *yamlWriter) bullet(s string, indent int) {
	w.startLine(indent)
	w.put(s)
	w.indenting = true
}

func (w *yamlWriter) value(n *yaml.Node, at slot) {
	nested := slices.ContainsFunc(n.Content, func(member *yaml.Node) bool { return member.Kind != yaml.ScalarNode })
	inner := max(at.indent, 0) + w.step
	switch {
	case n.Kind == yaml.ScalarNode:
		w.scalar(n, at, inner)
	case at.inBrackets || len(n.Content) == 0 || bool(w.flowStyle.Truth()) || w.flowStyle == starlark.None && !nested:
		w.brackets(n, inner)
	case at.indent < 0:
		w.block(n, 0)
	case n.Kind == yaml.SequenceNode && at.inMap && !w.indenting:
		w.block(n, at.indent)
	default:
		w.block(n, inner)
	}
}

func isShortKey(n *yaml.Node) bool {
	return len(n.Value) <= 128 && !strings.ContainsAny(n.Value, "\r\n")
}

func (w *yamlWriter) block(n *yaml.Node, indent int) {
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			w.bullet("-", indent)
			w.value(item, slot{indent: indent})
		}
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		at := slot{indent: indent, inMap: true}
		if isShortKey(pair[0]) {
			w.startLine(indent)
			w.value(pair[0], slot{indent: indent, shortKey: true})
			w.put(":")
		} else {
			w.bullet("?", indent)
			w.value(pair[0], at)
			w.bullet(":", indent)
		}
		w.value(pair[1], at)
	}
}

func (w *yamlWriter) brackets(n *yaml.Node, indent int) {
	opener, closer, isMap := "[", "]", n.Kind == yaml.MappingNode
	if isMap {
		opener, closer = "{", "}"
	}
	fold := func() {
		if w.column > w.width {
			w.startLine(indent)
		}
	}
	w.indicator(opener)
	w.spaced = true
	for i, member := range n.Content {
		at, isKey := slot{indent: indent, inBrackets: true}, isMap && i%2 == 0
		switch {
		case isKey || !isMap:
			if i > 0 {
				w.put(",")
			}
			fold()
			if at.shortKey = isKey && isShortKey(member); isKey && !at.shortKey {
				w.indicator("?")
			}
		case isShortKey(n.Content[i-1]):
			w.put(":")
		default:
			fold()
			w.indicator(":")
		}
		w.value(member, at)
	}
	w.put(closer)
}

var (
	// notText is what a reader would take for a boolean, a null, a number or a date. PyYAML
	// quotes by YAML 1.1. The last line adds the numbers of YAML 1.2, so that text stays text.
	notText = regexp.MustCompile(`^(?:[Yy]es|YES|[Nn]o|NO|true|True|TRUE|false|False|FALSE|[Oo]n|ON|[Oo]ff|OFF|[Nn]ull|NULL|~|<<|=` +
		`|[-+]?(?:0b[01_]+|0x[\da-fA-F_]+|0[0-7_]+|[1-9][\d_]*(?::[0-5]?\d)*|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)` +
		`|(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*` +
		`|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?` +
		`|0o[0-7]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$`)

	notPlain           = regexp.MustCompile("^$|^(?:---|\\.\\.\\.|[ #,\\[\\]{}&*!|>'\"%@`]|[-?](?: |$))|:(?: |$)| #| $|\n")
	notPlainInBrackets = regexp.MustCompile(`[,?\[\]{}:]`)
	needsEscapes       = regexp.MustCompile(`[^\n -~\x{A0}-\x{2027}\x{202A}-\x{D7FF}\x{E000}-\x{FEFE}\x{FF00}-\x{FFFD}]| \n|\n `)
)

func (w *yamlWriter) scalar(n *yaml.Node, at slot, indent int) {
	s := n.Value
	switch {
	case n.Tag != "!!str":
		if mantissa, exponent, ok := strings.Cut(s, "e"); ok && isDigits(strings.TrimPrefix(mantissa, "-")) {
			s = mantissa + ".0e" + exponent // A float of YAML 1.1 has a point.
		}
		w.indicator(s)
	case needsEscapes.MatchString(s):
		w.folded(s, `"`, indent, !at.shortKey)
	case notText.MatchString(s) || notPlain.MatchString(s) || at.inBrackets && notPlainInBrackets.MatchString(s):
		w.folded(s, "'", indent, !at.shortKey)
	default:
		w.folded(s, "", indent, !at.shortKey)
	}
}

// folded writes text between quotes. If it may, it goes on to a new line at the first space past the width.
func (w *yamlWriter) folded(s, quote string, indent int, mayFold bool) {
	w.indicator(quote)
	escaped := quote == `"`
	var previous rune
	for i, r := range s {
		moreSpaces := strings.HasPrefix(s[i:], "  ")
		switch {
		case r == ' ' && mayFold && w.column > w.width && previous != ' ' && 0 < i && i < len(s)-1 && (escaped || !moreSpaces):
			if w.startLine(indent); moreSpaces {
				w.put(`\`)
			}
		case escaped:
			w.put(escapeRune(r))
		case r == '\n':
			// A reader takes one line break for a space, so each run of them has one more.
			if previous != '\n' {
				w.newline()
			}
			if w.newline(); !strings.HasPrefix(s[i+1:], "\n") {
				w.startLine(indent)
			}
		case string(r) == quote:
			w.put("''")
		default:
			w.put(string(r))
		}
		previous = r
	}
	w.put(quote)
}

func escapeRune(r rune) string {
	if i := slices.Index([]rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u2028\u2029"), r); i >= 0 {
		return `\` + `0abtnvfre"\NLP`[i:i+1]
	}
	var form string
	switch {
	case !needsEscapes.MatchString(string(r)):
		return string(r)
	case r <= 0xFF:
		form = `\x%02X`
	case r <= 0xFFFF:
		form = `\u%04X`
	}
	return fmt.Sprintf(cmp.Or(form, `\U%08X`), r)
}
