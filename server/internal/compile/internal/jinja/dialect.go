package jinja

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// dialect is how a template marks its tags, and what becomes of the white space around them.
type dialect struct {
	variable, block, comment delimiters

	trimBlocks   bool // drop the newline after a block or a comment
	lstripBlocks bool // drop the indentation before one
	newline      string
}

type delimiters struct{ start, end string }

const headerMark = "#jinja2:"

var headerOption = regexp.MustCompile(`^\s*(\w+)\s*:\s*(?:"([^"]*)"|'([^']*)'|(True|False))\s*(?:,|$)`)

// readHeader returns the dialect that Ansible's "#jinja2:" line asks for, and the line's length.
func readHeader(at place, source string) (d dialect, length int, err error) {
	d = dialect{variable: delimiters{"{{", "}}"}, block: delimiters{"{%", "%}"}, comment: delimiters{"{#", "#}"}, trimBlocks: true, newline: "\n"}
	if !strings.HasPrefix(source, headerMark) {
		return d, 0, nil
	}
	flags := map[string]*bool{"trim_blocks": &d.trimBlocks, "lstrip_blocks": &d.lstripBlocks}
	texts := map[string]*string{
		"variable_start_string": &d.variable.start, "variable_end_string": &d.variable.end,
		"block_start_string": &d.block.start, "block_end_string": &d.block.end,
		"comment_start_string": &d.comment.start, "comment_end_string": &d.comment.end, "newline_sequence": &d.newline,
	}
	line, rest, _ := strings.Cut(source, "\n")
	for options := line[len(headerMark):]; strings.TrimSpace(options) != ""; {
		at.column = 1 + len(line) - len(strings.TrimLeft(options, " "))
		m := headerOption.FindStringSubmatch(options)
		if m == nil {
			return d, 0, at.errorf("this is not an option of %s", headerMark).Hint(`write it as lstrip_blocks: True, or variable_start_string: "[["`)
		}
		name, quoted := m[1], escape.ReplaceAllStringFunc(m[2]+m[3], unescape)
		switch {
		case flags[name] != nil:
			// As in Ansible, any text is true, even "False".
			*flags[name] = m[4] == "True" || quoted != ""
		case texts[name] != nil && quoted != "":
			*texts[name] = quoted
		default:
			return d, 0, at.errorf("the option %s is not supported, or not with this value", name)
		}
		options = options[len(m[0]):]
	}
	return d, len(source) - len(rest), nil
}

// tagStart matches the start of any tag, and then its sign.
func (d dialect) tagStart() *regexp.Regexp {
	starts := []string{d.variable.start, d.block.start, d.comment.start}
	slices.SortFunc(starts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i, start := range starts {
		starts[i] = regexp.QuoteMeta(start)
	}
	return regexp.MustCompile(`(` + strings.Join(starts, "|") + `)([-+]?)`)
}

// raw matches the rest of a raw tag, and a whole endraw tag, with their signs.
func (d dialect) raw() (start, end *regexp.Regexp) {
	opener, closer := regexp.QuoteMeta(d.block.start), regexp.QuoteMeta(d.block.end)
	return regexp.MustCompile(`^\s*raw\s*(-?)` + closer), regexp.MustCompile(opener + `([-+]?)\s*endraw\s*([-+]?)` + closer)
}
