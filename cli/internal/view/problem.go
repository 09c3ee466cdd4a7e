package view

import (
	"fmt"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Error returns the message of a command that failed.
func Error(message string) []styled.Line { return labelled(styled.Red.Text("suilctl:"), message) }

// Note returns a remark that is no part of a command's result.
func Note(message string) []styled.Line { return labelled(styled.Yellow.Text("note:"), message) }

// Problems lists a site's mistakes, each starting with its place in the form
// that editors follow.
func Problems(problems []*suilv1.Problem) []styled.Line {
	var lines []styled.Line
	for _, p := range problems {
		var place, severity styled.Line
		if at := position(p.GetPosition()); at != "" {
			place = styled.Bold.Text(at + ":")
		}
		if p.GetSeverity() == suilv1.Severity_SEVERITY_WARNING {
			severity = styled.Yellow.Text("warning:")
		}
		lines = append(lines, labelled(separated(" ", place, severity), p.GetMessage())...)
		lines = append(lines, hint(p.GetHint())...)
		if len(p.GetNodes()) > 0 {
			lines = append(lines, styled.Faint.Text("  affects "+affected(p)))
		}
	}
	return lines
}

func affected(p *suilv1.Problem) string {
	names := strings.Join(p.GetNodes(), ", ")
	if more := int(p.GetNodeCount()) - len(p.GetNodes()); more > 0 {
		return fmt.Sprintf("%s and %d more", names, more)
	}
	return names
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

// Failure returns why a node did not converge, and how to mend that.
func Failure(f *suilv1.Failure) []styled.Line {
	return append(labelled(styled.Red.Text(Words(f.GetReason())+":"), f.GetMessage()), hint(f.GetHint())...)
}
