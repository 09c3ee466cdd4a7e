// Package problem reports mistakes in a site: where each is, what is wrong and how to fix it.
// Everything that reads a site returns an [*Error], so that all the mistakes can be listed
// together, each only once.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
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

// Errorf returns a problem that stops a run. As in [fmt.Errorf], %w wraps a cause,
// and the problem takes over its hint.
func Errorf(pos Pos, format string, args ...any) *Error {
	return newError(suilv1.Severity_SEVERITY_ERROR, pos, fmt.Errorf(format, args...))
}

// Warnf returns a problem that does not stop a run.
func Warnf(pos Pos, format string, args ...any) *Error {
	return newError(suilv1.Severity_SEVERITY_WARNING, pos, fmt.Errorf(format, args...))
}

func newError(severity suilv1.Severity, pos Pos, cause error) *Error {
	p := &suilv1.Problem{Severity: severity, Position: pos.Proto(), Message: validText(cause.Error()), Hint: validText(fault.HintOf(cause))}
	return &Error{Problems: []*suilv1.Problem{p}, cause: cause}
}

// validText replaces bytes that are not UTF-8, which a protobuf string cannot hold.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// Hint sets how to fix a problem that was just made, and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	for _, p := range e.Problems {
		p.Hint = validText(fmt.Sprintf(format, args...))
	}
	return e
}

// Suggest sets the hint to the known word that word seems to be a typo of, if
// there is one, and returns e.
func (e *Error) Suggest(word string, known []string) *Error {
	if closest := Closest(word, known); closest != "" {
		return e.Hint("did you mean %q?", closest)
	}
	return e
}

// Pos returns the position of the first problem.
func (e *Error) Pos() Pos { return posOf(e.Problems[0]) }

// Message returns the message of the first problem, without its position or hint.
func (e *Error) Message() string { return e.Problems[0].GetMessage() }

// Error returns a single problem's place and message, and leaves its hint to
// [fault.HintOf]. Several problems have no one hint, so each is listed with its own.
func (e *Error) Error() string {
	if len(e.Problems) == 1 {
		return describe(e.Problems[0])
	}
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = fault.Format(describe(p), p.GetHint())
	}
	return strings.Join(lines, "\n")
}

func describe(p *suilv1.Problem) string {
	text := p.GetMessage()
	if !stopsRun(p) {
		text = "warning: " + text
	}
	if pos := posOf(p); pos.File != "" {
		text = pos.String() + ": " + text
	}
	return text
}

// Unwrap returns the cause of an error made by [Errorf], with a single problem's hint.
func (e *Error) Unwrap() error {
	if len(e.Problems) != 1 {
		return nil
	}
	p := e.Problems[0]
	return fault.Errorf("%w", cmp.Or(e.cause, errors.New(p.GetMessage()))).Hint("%s", p.GetHint())
}
