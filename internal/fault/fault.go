// Package fault gives an error a code and a hint, as values.
//
// Both survive wrapping with %w, and neither is part of the error's text. Only an
// edge of a program reads them: the API turns the code into a gRPC status, and
// whatever shows an error to a person calls [Text].
//
//	return fault.NotFound.Errorf("there is no run %q", id).Hint("`suilctl runs list` lists them")
//
// An error with a place in a site is a problem: see that package of the server.
package fault

import (
	"cmp"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
)

// Code says what a caller can do about an error.
type Code int

// The codes.
const (
	// Unknown is the code of an error that was given none.
	Unknown Code = iota
	// Invalid says that the request is malformed, whatever state the server is in.
	Invalid
	// NotFound says that something the request names does not exist.
	NotFound
	// Exists says that something the request would create is there already.
	Exists
	// Precondition says that the request is sound, but something else must change first.
	Precondition
	// Unauthenticated says that the caller is not known.
	Unauthenticated
	// Denied says that the caller is known, and may not do this.
	Denied
	// TooLarge says that the request is past a limit.
	TooLarge
	// Unavailable says that the same request may work later.
	Unavailable
)

// GRPC returns the code of the status that stands for c, or otherwise if c is Unknown.
func (c Code) GRPC(otherwise codes.Code) codes.Code { return cmp.Or(grpcCodes[c], otherwise) }

var grpcCodes = map[Code]codes.Code{
	Invalid:         codes.InvalidArgument,
	NotFound:        codes.NotFound,
	Exists:          codes.AlreadyExists,
	Precondition:    codes.FailedPrecondition,
	Unauthenticated: codes.Unauthenticated,
	Denied:          codes.PermissionDenied,
	TooLarge:        codes.ResourceExhausted,
	Unavailable:     codes.Unavailable,
}

// Error is an error with a code, a hint or both.
type Error struct {
	cause error
	code  Code
	hint  string
}

// Errorf returns an error with the code. As in [fmt.Errorf], %w wraps a cause.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{cause: fmt.Errorf(format, args...), code: c}
}

// Errorf returns an error that is ready for a hint. It has the code of the cause
// that %w wraps, if any.
func Errorf(format string, args ...any) *Error { return Unknown.Errorf(format, args...) }

// Hint returns a copy of e that says how to fix it.
func (e *Error) Hint(format string, args ...any) *Error {
	return &Error{cause: e.cause, code: e.code, hint: fmt.Sprintf(format, args...)}
}

// Error returns the message, without the hint.
func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the outermost code in err's chain.
func CodeOf(err error) Code {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return Unknown
	case e.code == Unknown:
		return CodeOf(e.cause)
	}
	return e.code
}

// HintOf returns the outermost hint in err's chain, or "".
func HintOf(err error) string {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return ""
	case e.hint == "":
		return HintOf(e.cause)
	}
	return e.hint
}

// Text returns an error as a person reads it: its message, with its hint below.
func Text(err error) string { return Format(err.Error(), HintOf(err)) }

// Format puts a hint, if there is one, below a message.
func Format(message, hint string) string {
	if hint == "" {
		return message
	}
	return message + "\n  hint: " + hint
}
