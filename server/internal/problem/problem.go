// Package problem reports mistakes in a site: where each is, what is wrong and
// how to mend it. Everything that reads a site returns its one error type, so
// that all the mistakes can be listed at once, and each only once.
package problem

import (
	"fmt"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Pos is a place in a site. A part that is not known is zero.
type Pos struct {
	File         string
	Line, Column int
}

// String formats the position as file:line:column.
func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Proto returns the position as the API has it: nil if it names no file.
func (p Pos) Proto() *suilv1.Position {
	if p.File == "" {
		return nil
	}
	return &suilv1.Position{File: p.File, Line: int32(p.Line), Column: int32(p.Column)}
}

func posOf(p *suilv1.Problem) Pos {
	at := p.GetPosition()
	return Pos{File: at.GetFile(), Line: int(at.GetLine()), Column: int(at.GetColumn())}
}

// Error is one or more problems.
type Error struct {
	Problems []*suilv1.Problem

	cause error
}

// Errorf returns a problem that stops a run. As in [fmt.Errorf], %w wraps a cause.
func Errorf(pos Pos, format string, args ...any) *Error {
	return newError(suilv1.Severity_SEVERITY_ERROR, pos, fmt.Errorf(format, args...))
}

// Warnf returns a problem that does not stop a run.
func Warnf(pos Pos, format string, args ...any) *Error {
	return newError(suilv1.Severity_SEVERITY_WARNING, pos, fmt.Errorf(format, args...))
}

func newError(severity suilv1.Severity, pos Pos, cause error) *Error {
	p := &suilv1.Problem{Severity: severity, Position: pos.Proto(), Message: validText(cause.Error())}
	return &Error{Problems: []*suilv1.Problem{p}, cause: cause}
}

// validText keeps a message that quotes arbitrary bytes fit for a protobuf string.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Hint says how to mend a problem that was just made, and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	for _, p := range e.Problems {
		p.Hint = validText(fmt.Sprintf(format, args...))
	}
	return e
}

// Suggest sets the hint to the known word that word seems a slip for, if there
// is one, and returns e.
func (e *Error) Suggest(word string, known []string) *Error {
	if closest := Closest(word, known); closest != "" {
		return e.Hint("did you mean %q?", closest)
	}
	return e
}

// Error prints each problem on a line, with its hint below.
func (e *Error) Error() string {
	var b strings.Builder
	for i, p := range e.Problems {
		if i > 0 {
			b.WriteByte('\n')
		}
		if pos := posOf(p); pos.File != "" {
			b.WriteString(pos.String() + ": ")
		}
		if p.GetSeverity() == suilv1.Severity_SEVERITY_WARNING {
			b.WriteString("warning: ")
		}
		b.WriteString(p.GetMessage())
		if p.GetHint() != "" {
			b.WriteString("\n  hint: " + p.GetHint())
		}
	}
	return b.String()
}

// Unwrap returns the cause of an error made by [Errorf].
func (e *Error) Unwrap() error { return e.cause }
