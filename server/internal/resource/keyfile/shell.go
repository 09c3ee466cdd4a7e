package keyfile

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parseShell finds the assignments of a script, and the examples in the comments between its commands.
func (f *lineFile) parseShell() error {
	// The parser takes only UTF-8, and no byte outside ASCII means anything to a shell. It would count a CR as part of a word.
	ascii := []byte(strings.ReplaceAll(f.text, "\r\n", " \n"))
	for i, b := range ascii {
		if b >= 0x80 {
			ascii[i] = '%'
		}
	}
	script, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(string(ascii)), "")
	if err != nil {
		at := 0
		if err, placed := errors.AsType[syntax.ParseError](err); placed {
			at = int(err.Pos.Offset())
		} else if err, placed := errors.AsType[syntax.LangError](err); placed {
			at = int(err.Pos.Offset())
		}
		return errorAt(f.text, min(at, len(f.text)), "a shell could not read it; if the file is not for a shell, name its dialect")
	}
	for _, statement := range script.Stmts {
		f.addShellExamples(statement.Comments)
		direct := assignmentsOf(statement)
		for _, a := range direct {
			f.addAssignment(statement, a, len(direct) > 1)
		}
		if len(direct) == 0 {
			syntax.Walk(statement, f.addIndirect)
		}
	}
	f.addShellExamples(script.Last)
	return nil
}

func (f *lineFile) addShellExamples(comments []syntax.Comment) {
	for _, c := range comments {
		if at := int(c.Pos().Offset()); f.startsLine(at) {
			f.addExample(lineStart(f.text, at), "")
		}
	}
}

func (f *lineFile) startsLine(offset int) bool {
	return strings.Trim(f.text[lineStart(f.text, offset):offset], blanks) == ""
}

// assignmentsOf returns the assignments of a statement that does nothing but set variables.
func assignmentsOf(statement *syntax.Stmt) []*syntax.Assign {
	if statement.Background || len(statement.Redirs) > 0 {
		return nil
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			return command.Assigns
		}
	case *syntax.DeclClause:
		return command.Args
	}
	return nil
}

func (f *lineFile) addAssignment(statement *syntax.Stmt, a *syntax.Assign, amongOthers bool) {
	if a.Naked {
		return
	} else if a.Append || a.Index != nil || a.Array != nil {
		f.addObstacle(a.Name.Value, a, "the key is an array, or is added to")
		return
	}
	from := int(a.Name.End().Offset()) + len("=")
	to := from
	if a.Value != nil {
		to = int(a.Value.End().Offset())
	}
	start := int(statement.Pos().Offset())
	e := entry{key: a.Name.Value, separator: "=", value: span{from, to}, reading: literalShell(f.text[from:to])}
	e.lines = span{lineStart(f.text, start), nextLine(f.text, max(to, int(statement.End().Offset())))}
	rest := strings.TrimLeft(firstLine(f.text[to:]), blanks+";")
	if e.crowded = amongOthers || !f.startsLine(start) || rest != "" && rest[0] != '#'; !e.crowded {
		e.prefix = f.text[e.lines.start:a.Pos().Offset()]
	}
	f.entries = append(f.entries, e)
}

// addIndirect notes what sets a variable from within a command, a condition or a function.
func (f *lineFile) addIndirect(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Assign:
		if !n.Naked {
			f.addObstacle(n.Name.Value, n, "the key is set as a part of a command or a condition; if the file is not for a shell, name its dialect")
		}
	case *syntax.CallExpr:
		for i := 1; i < len(n.Args); i++ {
			if program, word := n.Args[0].Lit(), n.Args[i].Lit(); program == "unset" {
				f.addObstacle(word, n, "the key is unset")
			} else if i == 1 && strings.HasPrefix(word, "=") {
				f.addObstacle(program, n, `a shell takes no space before "="`)
			}
		}
	}
	return true
}

func (f *lineFile) addObstacle(key string, n syntax.Node, why string) {
	at := int(n.Pos().Offset())
	f.entries = append(f.entries, entry{key: key, lines: span{at, at}, reading: reading{computed: true}, obstacle: why})
}

// readShell reads the value of an example, which the parser has not seen.
func readShell(text string) reading { return literalShell(readQuoted(text).of(text)) }

func (r reading) of(text string) string { return text[:r.length] }

// literalShell returns what a word stands for in an assignment.
func literalShell(word string) reading {
	r := reading{length: len(word)}
	if startsQuoted(word) {
		r.mark = word[0]
	}
	var text strings.Builder
	var open byte
	for i := 0; i < len(word); i++ {
		switch c, next := word[i], word[i+1:min(i+2, len(word))]; {
		case open == 0 && (c == '\'' || c == '"'):
			open = c
		case c == open:
			open = 0
		case open == '\'':
			text.WriteByte(c)
		case c == '\\' && (open == 0 || strings.ContainsAny(next, "$`\"\\\n")):
			text.WriteString(strings.TrimSuffix(next, "\n"))
			i++
		case c == '`', c == '$' && next != "" && (open == 0 || next != `"`), c == '~' && open == 0 && (i == 0 || word[i-1] == ':'):
			r.computed = true
		default:
			text.WriteByte(c)
		}
	}
	r.text = text.String()
	return r
}

var escapeShell = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// quoteShell writes one quoted string, which systemd's EnvironmentFile reads as a shell does.
func quoteShell(text string, mark byte) string {
	escaped := escapeShell.Replace(text)
	if !strings.Contains(text, "'") && (mark == '\'' || mark == 0 && escaped != text) {
		return "'" + text + "'"
	}
	return `"` + escaped + `"`
}
