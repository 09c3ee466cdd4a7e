package kind

import (
	"errors"
	"fmt"
)

// Error is a mistake in a resource's declaration.
type Error struct {
	// Attribute is the attribute that is wrong, if only one is.
	Attribute string
	Message   string
	// Hint says how to fix it, if there is an obvious way.
	Hint string
}

func (e *Error) Error() string {
	if e.Attribute == "" {
		return e.Message
	}
	return e.Attribute + ": " + e.Message
}

func invalid(attribute, format string, args ...any) *Error {
	return &Error{Attribute: attribute, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) hint(hint string) *Error {
	e.Hint = hint
	return e
}

// ErrMissing matches the errors from Diff that an earlier change may still
// resolve, such as a file's owner that does not exist yet.
var ErrMissing = errors.New("missing on the node")

type missingError string

func missing(format string, args ...any) error { return missingError(fmt.Sprintf(format, args...)) }

func (e missingError) Error() string { return string(e) }

func (missingError) Is(target error) bool { return target == ErrMissing }
