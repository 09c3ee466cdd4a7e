package view

import (
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Error returns the message of a command that failed, and its hint if it has one.
func Error(message, hint string) []styled.Line {
	return hinted(styled.Red.Text("suilctl:"), message, hint)
}

// Note returns a remark that is not part of a command's result.
func Note(message string) []styled.Line { return NoteWithHint(message, "") }

// NoteWithHint returns a note, and a hint below it.
func NoteWithHint(message, hint string) []styled.Line {
	return hinted(styled.Yellow.Text("note:"), message, hint)
}

// Problems lists a site's mistakes, each starting with file:line:column, which
// editors can jump to.
func Problems(problems []*suilv1.Problem) []styled.Line {
	var lines []styled.Line
	for _, p := range problems {
		var place, severity styled.Line
		if at := phrase.Position(p.GetPosition()); at != "" {
			place = styled.Bold.Text(at + ":")
		}
		if p.GetSeverity() == suilv1.Severity_SEVERITY_WARNING {
			severity = styled.Yellow.Text("warning:")
		}
		lines = append(lines, hinted(separated(" ", place, severity), p.GetMessage(), p.GetHint())...)
		if len(p.GetNodes()) > 0 {
			lines = append(lines, styled.Faint.Text("  affects "+phrase.Some(p.GetNodes(), int(p.GetNodeCount()))))
		}
	}
	return lines
}

// Printed returns what modules printed, each after its place.
func Printed(printed []*suilv1.Printed) (lines []styled.Line) {
	for _, p := range printed {
		lines = append(lines, hinted(styled.Faint.Text(phrase.Position(p.GetPosition())+":"), p.GetText(), "")...)
	}
	if slices.ContainsFunc(printed, (*suilv1.Printed).GetMasked) {
		lines = append(lines, Note("a module that prints a secret is shown as it runs with the secret's digest")...)
	}
	return lines
}

// CountProblems returns how many of the problems are errors, and how many warnings.
func CountProblems(problems []*suilv1.Problem) (errors, warnings int) {
	for _, p := range problems {
		if p.GetSeverity() == suilv1.Severity_SEVERITY_WARNING {
			warnings++
		}
	}
	return len(problems) - warnings, warnings
}

// Failure returns why a node did not converge, and how to fix that.
func Failure(f *suilv1.Failure) []styled.Line {
	label := styled.Red.Text(Words(f.GetReason()) + ":")
	switch f.GetReason() {
	// The first is of a node that was reached and could not answer, and a plan has the second too.
	case suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED, suilv1.FailureReason_FAILURE_REASON_APPLY:
		label = styled.Red.Text("failed:")
	}
	if f.GetReason() == suilv1.FailureReason_FAILURE_REASON_COMPILE && f.GetHint() == "" {
		// It lists the site's mistakes, each on a line.
		first, rest, _ := strings.Cut(f.GetMessage(), "\n")
		return append(labelled(label, first), styled.Indent(2, styled.Plain.Block(rest)...)...)
	}
	return fromNode(label, failureText(f))
}
