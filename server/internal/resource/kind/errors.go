package kind

import (
	"cmp"
	"errors"
	"fmt"
)

// Error is a mistake in a resource's declaration.
type Error struct {
	// Attribute is the one at fault, if it is a single one.
	Attribute string
	Message   string
	// Hint says how to mend it, if there is an obvious way.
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

// ErrMissing matches an error from Diff which says that the node lacks
// something that an earlier change may yet bring.
var ErrMissing = errors.New("missing on the node")

type missingError string

func missing(format string, args ...any) error { return missingError(fmt.Sprintf(format, args...)) }

func (e missingError) Error() string { return string(e) }

func (missingError) Is(target error) bool { return target == ErrMissing }

func firstError(errs ...error) error { return cmp.Or(errs...) }
