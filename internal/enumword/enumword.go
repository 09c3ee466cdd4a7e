// Package enumword converts the API's enum values to and from the words in output, logs and SQL:
// "would_change" for OUTCOME_WOULD_CHANGE.
package enumword

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Of returns a value's word. It is empty for the zero value, and for one that this build does not know.
func Of(e protoreflect.Enum) string { return OfNumber(e.Descriptor(), e.Number()) }

// OfNumber is Of for a value found by reflection.
func OfNumber(enum protoreflect.EnumDescriptor, n protoreflect.EnumNumber) string {
	value := enum.Values().ByNumber(n)
	if n == 0 || value == nil {
		return ""
	}
	return strings.ToLower(strings.TrimPrefix(string(value.Name()), prefix(enum)))
}

// Parse is the reverse of Of. An unknown word gives the zero value.
func Parse[E interface {
	~int32
	protoreflect.Enum
}](word string) (e E) {
	enum := e.Descriptor()
	if value := enum.Values().ByName(protoreflect.Name(prefix(enum) + strings.ToUpper(word))); value != nil {
		e = E(value.Number())
	}
	return e
}

// prefix returns what the names of an enum's values start with, such as "TOOL_".
func prefix(enum protoreflect.EnumDescriptor) string {
	return strings.TrimSuffix(string(enum.Values().ByNumber(0).Name()), "UNSPECIFIED")
}
