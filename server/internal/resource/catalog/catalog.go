// Package catalog holds the result of compiling a node: its resources in order,
// and the probes that its modules want answered first. It also compares two
// redacted catalogues.
package catalog

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// Catalog is the desired state of one node. It holds secrets in the clear, so
// only Redacted may be shown or stored. It is immutable.
type Catalog struct {
	// Site is the id of its site, or "".
	Site    string
	Node    string
	Modules []Module
	// Resources are in the order they apply: every edge points to an earlier one.
	Resources []*Resource
	// Redacted has the same resources in the same order, and the digest.
	Redacted *suilv1.Catalog
	// Config is the node's merged data, with digests for its secrets.
	Config *suilv1.ValueMap
	// Scrubber hides the node's secrets.
	Scrubber *secret.Scrubber
	// Partial says that only some of the node's modules were asked for.
	Partial bool
	// Once says that it is applied once, on request, as a task's is, and is not the node's desired state.
	// Suil manages none of its resources, and nothing has left the catalogue for not being among them.
	Once bool
	// Collects says that it depends on the answers to probes, which a change to the node may alter.
	Collects bool
	// Omitted are the resources of the other modules, without their edges. They
	// are still managed: a purge must keep them.
	Omitted   []*Resource
	Warnings  []*suilv1.Problem
	UsedFacts FactSet
}

// Module is what the failure rules need to know of a module.
type Module struct {
	Name string
	// Requires has the modules it requires, directly or not.
	Requires []string
	// Independent says that a failure skips only the resources with an edge from it, not the rest of the module.
	Independent bool
}

// Resource is a resource in its place in a catalogue.
type Resource struct {
	ID      *suilv1.ResourceId
	Desired kind.Resource
	// Module and Position say where it was first declared.
	Module   string
	Position *suilv1.Position
	// OtherModules also declared it.
	OtherModules []string
	// Requires has the indexes of all the resources that it has an edge from.
	// RefreshOn and ReloadOn have those that also refresh or reload it.
	Requires, RefreshOn, ReloadOn []int
	// Guard says that a change is confirmed by a login at once, not at the end of the run.
	// Unguarded says that the module wrote guard = False.
	Guard, Unguarded bool
	// Tags are those of all its declarations, sorted.
	Tags []string
	// Keep says that it stays on the node when it leaves the catalogue.
	Keep bool
	// Sensitive names the attributes that are never shown. Secret names those of them
	// that a secret is known to be in, however transformed.
	Sensitive, Secret []string
	// OmittedRefreshes are the omitted resources that a change to it refreshes.
	OmittedRefreshes []OmittedRefresh
}

// HoldsSecret reports whether the resource writes a secret into its paths, or says that one is there.
func (r *Resource) HoldsSecret() bool {
	return kind.WritesSecret(r.ID.GetKind(), r.Sensitive) || kind.WritesSecret(r.ID.GetKind(), kind.Sensitive(r.Desired))
}

// OmittedRefresh is a refresh that a partial run cannot give, and so must leave owed.
type OmittedRefresh struct {
	ID     kind.ID
	Module string
	Reload bool
	// Guard says that the omitted resource is guarded.
	Guard bool
}

// FactSet is the facts that a compilation read.
type FactSet struct {
	// Names are fields of Facts.
	Names []string
	Facts *suilv1.Facts
}

// HoldsFor reports whether compiling with these facts would give the same catalogue.
func (c *Catalog) HoldsFor(facts *suilv1.Facts) bool {
	then, now := c.UsedFacts.Facts.ProtoReflect(), facts.ProtoReflect()
	for _, name := range c.UsedFacts.Names {
		field := now.Descriptor().Fields().ByName(protoreflect.Name(name))
		if then.Has(field) != now.Has(field) || then.Has(field) && !then.Get(field).Equal(now.Get(field)) {
			return false
		}
	}
	return true
}

// ProbeKind says what a probe reads.
type ProbeKind int

// The kinds of probe.
const (
	ProbeFile ProbeKind = iota + 1
	ProbeGlob
	ProbePackage
	ProbeCommand
)

// Probe is a question that a module's collect function asks of a node.
type Probe struct {
	Kind ProbeKind
	// Arg is the path, the pattern or the package's name.
	Arg string
	// Argv is the command.
	Argv []string
	// Sensitive says that a secret went into it, or that the module says its answer holds one.
	// Public says that a file holds no secret merely for being private.
	Sensitive, Public bool
	// Module asks it, and Name is its key in node.collected, unless a secret went into that.
	Module, Name string
}

// Answer is what a probe found.
type Answer struct {
	// Absent says that the file, the package or the program is not there.
	Absent bool
	// Text is the file's content, the package's version or the command's output.
	Text string
	// Stderr is the start of the command's standard error.
	Stderr string
	// Paths are what the pattern matched.
	Paths []string
	// Status is the command's exit status.
	Status int
	// Read has the paths that the probe read, or that its command names.
	Read []string
	// Sensitive says that one of them is private, or has held a secret.
	Sensitive bool
	// SensitiveStderr says that Stderr is sensitive even if Text is not.
	SensitiveStderr bool
}
