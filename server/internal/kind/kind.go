// Package kind defines the kinds of resource. Each is a struct whose tags
// declare its attributes, with the probes that observe it and a pure function
// from what they saw to the operations that would mend it. Nothing here
// touches a node.
package kind

import (
	"reflect"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Resource is one thing that must be true of a node. It is immutable.
type Resource interface {
	// Validate reports a mistake in the attributes.
	Validate() error
	// Probes returns what Diff needs observed.
	Probes() []*executorv1.Probe
	// Diff compares the resource with the node.
	Diff(Input) (Diff, error)
}

// ID identifies a resource on a node.
type ID struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// String returns the ID as people write it.
func (id ID) String() string { return id.Kind + "[" + id.Name + "]" }

// Declared is a resource with its identity.
type Declared struct {
	ID       ID
	Resource Resource
}

// Kind describes one kind of resource.
type Kind struct {
	Name string
	Doc  string
	// Key is the attribute that names a resource.
	Key Attribute
	// Attributes are the others, in the order declared.
	Attributes []Attribute

	goType reflect.Type
}

// All returns every kind, in the order of the manual.
func All() []Kind {
	return []Kind{
		describe[File]("file", "A regular file. Without `content` or `source` it only has to exist."),
	}
}

// Lookup returns the kind of that name.
func Lookup(name string) (Kind, bool) {
	all := All()
	i := slices.IndexFunc(all, func(k Kind) bool { return k.Name == name })
	if i < 0 {
		return Kind{}, false
	}
	return all[i], true
}
