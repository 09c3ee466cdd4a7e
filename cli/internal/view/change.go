package view

import (
	"cmp"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// detail is how far what belongs to a resource is indented under it.
const detail = 4

// Result returns what happened to a resource, or would happen in a plan. It leaves out details such as
// timings, so that the same change on several nodes gives the same lines.
func Result(r *suilv1.ResourceResult) []styled.Line {
	return append([]styled.Line{resultHeading(r)}, resultDetails(r)...)
}

func resultHeading(r *suilv1.ResourceResult) styled.Line { return headingAs(phrase.KindOf(r), r) }

// headingAs is resultHeading for a result whose changes are not at hand.
func headingAs(kind suilv1.DiffKind, r *suilv1.ResourceResult) styled.Line {
	var remark string
	symbol, style := "!", OutcomeStyle(r.GetOutcome())
	switch r.GetOutcome() {
	case suilv1.Outcome_OUTCOME_WOULD_CHANGE, suilv1.Outcome_OUTCOME_CHANGED:
		symbol, style = diffSymbol(kind)
		if r.GetCause() > suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE {
			remark = Words(r.GetCause())
		}
	case suilv1.Outcome_OUTCOME_UNCHANGED:
		symbol = "="
	case suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
		symbol, remark = "?", Words(r.GetOutcome())
	case suilv1.Outcome_OUTCOME_SKIPPED:
		symbol, remark = ".", Words(r.GetOutcome())
	default:
		remark = Words(r.GetOutcome())
	}
	if remark != "" {
		remark = " (" + remark + ")"
	}
	return style.Text(symbol + " " + phrase.Resource(r.GetId()) + remark)
}

func resultDetails(r *suilv1.ResourceResult) []styled.Line {
	lines := append(takeovers(r), changes(phrase.Changes(r))...)
	for _, note := range r.GetNotes() {
		lines = append(lines, fromNode(styled.Yellow.Text("note:"), note)...)
	}
	if r.GetOutcome() != suilv1.Outcome_OUTCOME_FAILED {
		return styled.Indent(detail, append(lines, styled.Faint.Block(joined(r.GetMessage()))...)...)
	}
	if r.GetMessage() != "" {
		lines = append(lines, fromNode(nil, r.GetMessage())...)
	}
	lines = append(lines, output(r.GetOutput())...)
	if at := phrase.Position(r.GetPosition()); at != "" {
		lines = append(lines, styled.Faint.Text("declared at "+at))
	}
	return styled.Indent(detail, lines...)
}

func output(text string) []styled.Line {
	var lines []styled.Line
	for _, line := range phrase.OutputLines(text) {
		lines = append(lines, styled.Faint.Text("| "+line))
	}
	return lines
}

// OutcomeStyle returns the colour of an outcome.
func OutcomeStyle(o suilv1.Outcome) styled.Style {
	switch o {
	case suilv1.Outcome_OUTCOME_UNCHANGED, suilv1.Outcome_OUTCOME_SKIPPED:
		return styled.Faint
	case suilv1.Outcome_OUTCOME_WOULD_CHANGE, suilv1.Outcome_OUTCOME_CHANGED:
		return styled.Yellow
	case suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY:
		return styled.Cyan
	}
	return styled.Red
}

func diffSymbol(kind suilv1.DiffKind) (string, styled.Style) {
	switch kind {
	case suilv1.DiffKind_DIFF_KIND_ADDED:
		return "+", styled.Green
	case suilv1.DiffKind_DIFF_KIND_REMOVED:
		return "-", styled.Red
	}
	return "~", styled.Yellow
}

func leftover(l *suilv1.Leftover) []styled.Line {
	heading := styled.Cyan.Text("* " + phrase.Resource(l.GetId()) + " (no longer managed: " + phrase.Stays(l) + ")")
	return append([]styled.Line{heading}, styled.Indent(detail, styled.Faint.Block(oneLine(l.GetReason()))...)...)
}

// takeovers marks the files in which Suil overwrites what it did not write, and says what becomes of that.
func takeovers(r *suilv1.ResourceResult) (lines []styled.Line) {
	for _, t := range r.GetTakeovers() {
		style := styled.Yellow
		switch t.GetKeeping() {
		case suilv1.Keeping_KEEPING_SHIPPED:
			style = styled.Faint
		case suilv1.Keeping_KEEPING_TOO_LARGE:
			style = styled.Red
		}
		path := t.GetPath()
		if path == r.GetId().GetName() {
			path = ""
		}
		lines = append(lines, style.Text(phrase.Takeover(t, oneLine(path))))
	}
	return lines
}

// Warning returns a warning about a node.
func Warning(text string) []styled.Line { return fromNode(styled.Yellow.Text("warning:"), text) }

// fromNode is labelled for a message that may quote a node. Its lines are joined,
// but for a hint, so that no name on a node can forge a line.
func fromNode(label styled.Line, text string) []styled.Line {
	message, hint, _ := strings.Cut(text, "\n  hint: ")
	return hinted(label, joined(message), joined(hint))
}

// joined puts the lines of a message, such as a tool's complaint, on one.
func joined(text string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", " | ")
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", `\n`)
}

func resourceDiff(d *suilv1.ResourceDiff) []styled.Line {
	symbol, style := diffSymbol(d.GetKind())
	return append([]styled.Line{style.Text(symbol + " " + phrase.Resource(d.GetId()))}, styled.Indent(detail, changes(d.GetChanges())...)...)
}

func changes(all []*suilv1.Change) []styled.Line {
	var lines []styled.Line
	for _, c := range all {
		lines = append(lines, change(c)...)
	}
	return lines
}

func change(c *suilv1.Change) []styled.Line {
	label := styled.Plain.Text(c.GetAttribute() + ":")
	after := styled.Green.Text(cmp.Or(c.GetAfter(), "(none)"))
	switch {
	case c.GetSensitive():
		return []styled.Line{separated(" ", label, styled.Faint.Text("(sensitive)"))}
	case c.GetDiff() != "":
		return append([]styled.Line{label}, styled.Indent(2, unifiedDiff(c.GetDiff())...)...)
	case strings.Contains(c.GetBefore()+c.GetAfter(), "\n"):
		both := slices.Concat(prefixed(styled.Red, "-", c.GetBefore()), prefixed(styled.Green, "+", c.GetAfter()))
		return append([]styled.Line{label}, styled.Indent(2, both...)...)
	case c.GetBefore() == "":
		return []styled.Line{separated(" ", label, after)}
	}
	return []styled.Line{separated(" ", label, styled.Red.Text(c.GetBefore()), styled.Faint.Text("->"), after)}
}

func prefixed(style styled.Style, prefix, text string) []styled.Line {
	lines := style.Block(text)
	for i, line := range lines {
		lines[i] = styled.Join(style.Text(prefix), line)
	}
	return lines
}

// unifiedDiff colours a diff, and drops the file names at its top.
func unifiedDiff(diff string) []styled.Line {
	var lines []styled.Line
	for line := range strings.Lines(phrase.Hunks(diff)) {
		style := styled.Plain
		switch line[0] {
		case '+':
			style = styled.Green
		case '-':
			style = styled.Red
		case '@', '\\':
			style = styled.Faint
		}
		lines = append(lines, style.Text(strings.TrimSuffix(line, "\n")))
	}
	return lines
}
