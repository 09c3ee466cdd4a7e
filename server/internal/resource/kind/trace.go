package kind

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// A machine's record cannot hold a resource's attributes, which may be secret. It holds traces: the
// things on the machine that stand for the resource, and whether Suil created each. This file
// makes them, succession.go passes them on to other resources, and removal.go takes them away.
type (
	// Applied is the record of a resource, or of a part of one, such as a user's password.
	Applied = storev1.MachineResource
	// Trace is one thing on a machine that stands for a resource.
	Trace = storev1.Trace
	// Digester hides what a trace is compared with, so that the record cannot test a guess.
	Digester func(text string) string
)

const (
	traceUnknown    = storev1.TraceKind_TRACE_KIND_UNSPECIFIED
	traceFile       = storev1.TraceKind_TRACE_KIND_FILE
	traceLink       = storev1.TraceKind_TRACE_KIND_LINK
	traceDirectory  = storev1.TraceKind_TRACE_KIND_DIRECTORY
	traceParent     = storev1.TraceKind_TRACE_KIND_PARENT
	traceLine       = storev1.TraceKind_TRACE_KIND_LINE
	traceBlock      = storev1.TraceKind_TRACE_KIND_BLOCK
	tracePackage    = storev1.TraceKind_TRACE_KIND_PACKAGE
	traceHold       = storev1.TraceKind_TRACE_KIND_HOLD
	traceRunning    = storev1.TraceKind_TRACE_KIND_RUNNING
	traceEnabled    = storev1.TraceKind_TRACE_KIND_ENABLED
	traceMasked     = storev1.TraceKind_TRACE_KIND_MASKED
	traceUser       = storev1.TraceKind_TRACE_KIND_USER
	traceGroup      = storev1.TraceKind_TRACE_KIND_GROUP
	traceMembership = storev1.TraceKind_TRACE_KIND_MEMBERSHIP
	tracePassword   = storev1.TraceKind_TRACE_KIND_PASSWORD
	traceKey        = storev1.TraceKind_TRACE_KIND_KEY
	traceMarkedKeys = storev1.TraceKind_TRACE_KIND_MARKED_KEYS
	traceMount      = storev1.TraceKind_TRACE_KIND_MOUNT
	traceTable      = storev1.TraceKind_TRACE_KIND_TABLE
	traceSetting    = storev1.TraceKind_TRACE_KIND_SETTING
	traceSection    = storev1.TraceKind_TRACE_KIND_SECTION
	traceAnswer     = storev1.TraceKind_TRACE_KIND_ANSWER
	traceSelection  = storev1.TraceKind_TRACE_KIND_SELECTION
	traceChoice     = storev1.TraceKind_TRACE_KIND_CHOICE

	unrecorded = storev1.TraceOrigin_TRACE_ORIGIN_UNSPECIFIED
	preexisted = storev1.TraceOrigin_TRACE_ORIGIN_FOUND
	rewritten  = storev1.TraceOrigin_TRACE_ORIGIN_CHANGED
	created    = storev1.TraceOrigin_TRACE_ORIGIN_CREATED
)

// isPath reports whether a trace is all of a path.
func isPath(t *Trace) bool {
	return slices.Contains([]storev1.TraceKind{traceFile, traceLink, traceDirectory, traceParent}, t.GetKind())
}

func isText(t *Trace) bool {
	return slices.Contains([]storev1.TraceKind{traceLine, traceBlock, traceSetting, traceSection}, t.GetKind())
}

// Tracing is what a footprint depends on, besides the resource's diff.
type Tracing struct {
	Digest Digester
	// Missing returns the resolved path of a directory that the node lacks and no earlier change makes, and otherwise "".
	Missing func(dir string) string
	// Secret holds the resource's sensitive attributes, and Reveals reports whether a name has a secret in it.
	// What has such a name is not traced, and so is never removed.
	Secret  []string
	Reveals func(name string) bool
}

// footprint gathers the traces of one resource.
type footprint struct {
	Tracing
	in    Input
	diff  Diff
	own   *Applied
	parts []*Applied
	// seeds says that the resource writes its file only if that is missing.
	seeds bool
}

// Footprint returns the records of a resource and of its parts, as they are once its diff has
// been applied. The resource's own comes first. It has no traces if the resource leaves nothing.
func (t Tracing) Footprint(declared Declared, in Input, d Diff) []*Applied {
	r, f := declared.Resource, &footprint{Tracing: t, in: in, diff: d, own: &Applied{Id: declared.ID.Proto()}}
	if !Lasting(r) || Adjusts(r) || slices.Contains(t.Secret, "path") {
		return []*Applied{f.own}
	}
	if r, ok := r.(tracer); ok {
		r.trace(f)
	}
	if !has[coauthor](r) && !d.Vacant {
		f.addPaths(r)
	}
	for _, p := range Paths(r) {
		for dir := range Parents(p) {
			if !d.Changed() || t.Missing(dir) == "" {
				break
			}
			f.add(traceParent, t.Missing(dir), "", true)
		}
	}
	return append([]*Applied{f.own}, f.parts...)
}

func (f *footprint) newTrace(of storev1.TraceKind, name, state string, isNew bool) *Trace {
	t := &Trace{Kind: of, Name: name, Origin: preexisted, Seeded: f.seeds && of == traceFile}
	if isNew {
		t.Origin = created
	}
	if state != "" {
		t.Digest = f.Digest(state)
	}
	return t
}

// add adds a trace of the resource's own. State is what must still hold for Suil to remove it.
func (f *footprint) add(of storev1.TraceKind, name, state string, isNew bool) *Trace {
	t := f.newTrace(of, name, state, isNew)
	if utf8.ValidString(name) && !f.Reveals(name) {
		f.own.Traces = append(f.own.Traces, t)
	}
	return t
}

// addPart adds something that can leave the data while the resource stays.
func (f *footprint) addPart(id ID, of storev1.TraceKind, name, state string, isNew bool) *Trace {
	t := f.newTrace(of, name, state, isNew)
	f.parts = append(f.parts, &Applied{Id: id.Proto(), PartOf: f.own.GetId(), Traces: []*Trace{t}})
	return t
}

// addPaths adds the resource's own paths, and then every other that its operations write.
func (f *footprint) addPaths(r Resource) {
	writes, done := make(map[string]*executorv1.ChangePath), make(map[string]bool)
	for _, op := range f.diff.Operations {
		if change := op.GetChangePath(); change.GetBecomes() != nil {
			writes[change.GetPath()] = change
		}
	}
	own := Paths(r)
	for i, probe := range r.Probes() {
		found := f.in.Observed[i].GetPath()
		if !slices.Contains(own, probe.GetPath().GetPath()) || done[found.GetPath()] {
			continue
		}
		if done[found.GetPath()] = true; writes[found.GetPath()] != nil {
			f.addWritten(writes[found.GetPath()])
		} else if of, ok := pathTraces[found.GetType()]; ok {
			f.add(of, found.GetPath(), cmp.Or(found.GetSha256(), found.GetTarget()), false)
		}
	}
	for _, op := range f.diff.Operations {
		if change := op.GetChangePath(); !done[change.GetPath()] {
			f.addWritten(change)
		}
	}
}

var pathTraces = map[executorv1.PathType]storev1.TraceKind{typeFile: traceFile, typeDirectory: traceDirectory, typeSymlink: traceLink}

func (f *footprint) addWritten(change *executorv1.ChangePath) {
	var t *Trace
	switch becomes := change.GetBecomes().(type) {
	case *executorv1.ChangePath_File:
		t = f.add(traceFile, change.GetPath(), becomes.File.GetSha256(), true)
	case *executorv1.ChangePath_Symlink:
		t = f.add(traceLink, change.GetPath(), becomes.Symlink, true)
	case *executorv1.ChangePath_Directory:
		t = f.add(traceDirectory, change.GetPath(), "", true)
	default:
		return
	}
	if change.GetExpect().GetType() != typeAbsent {
		t.Origin = rewritten
	}
}

// traceID is what two traces of one thing have in common. A path is one thing, whatever is there.
type traceID struct {
	of   storev1.TraceKind
	name string
}

func idOfTrace(t *Trace) traceID {
	if isPath(t) {
		return traceID{traceFile, t.GetName()}
	}
	return traceID{t.GetKind(), t.GetName()}
}

// Retrace returns a resource's traces, given those that it had and those of its latest footprint.
// What was there before Suil never becomes Suil's by being lost and restored.
func Retrace(had, latest []*Trace) []*Trace {
	before := make(map[traceID]*Trace, len(had))
	for _, t := range had {
		before[idOfTrace(t)] = t
	}
	doubtful := slices.ContainsFunc(had, func(t *Trace) bool { return t.GetOrigin() == unrecorded })
	merged := make([]*Trace, 0, max(len(had), len(latest)))
	for _, t := range latest {
		t = proto.CloneOf(t)
		old, found := before[idOfTrace(t)], t.GetOrigin() == preexisted
		switch {
		case found && old.GetOrigin() == unrecorded && doubtful:
			t.Origin = unrecorded
		case old == nil:
		case found && old.GetLabel() != "" && t.GetLabel() != "" && old.GetLabel() != t.GetLabel():
			t.Origin = preexisted // Someone has put another in its place.
		default:
			t.Origin = max(old.GetOrigin(), min(t.GetOrigin(), rewritten))
		}
		t.Digest = cmp.Or(t.GetDigest(), old.GetDigest())
		delete(before, idOfTrace(t))
		merged = append(merged, t)
	}
	for _, t := range had {
		if before[idOfTrace(t)] != nil && t.GetKind() != traceUnknown {
			merged = append(merged, t)
		}
	}
	return merged
}

// WithTraces returns a copy of a record that has other traces.
func WithTraces(a *Applied, traces []*Trace) *Applied {
	return &Applied{
		Id: a.GetId(), Module: a.GetModule(), Site: a.GetSite(), PartOf: a.GetPartOf(), Keep: a.GetKeep(),
		Refreshes: a.GetRefreshes(), Left: a.GetLeft(), Traces: traces,
	}
}

// Created reports whether Suil is known to have created the thing that a resource is named after.
func Created(a *Applied) bool {
	return len(a.GetTraces()) > 0 && a.GetTraces()[0].GetOrigin() == created
}

// Altered reports whether a record has anything that Suil did not simply find.
func Altered(a *Applied) bool {
	return slices.ContainsFunc(a.GetTraces(), func(t *Trace) bool { return t.GetOrigin() != preexisted })
}

// OnlyRepaired reports whether a record has nothing that Suil created, and nothing that grants access or runs by itself.
func OnlyRepaired(a *Applied) bool {
	return !slices.ContainsFunc(a.GetTraces(), func(t *Trace) bool { return t.GetOrigin() == created || grants(t) })
}

// Edited returns [Input.Edited] for the resource that has this record.
func (t Tracing) Edited(a *Applied) func(*executorv1.PathState) bool {
	return func(file *executorv1.PathState) bool {
		return slices.ContainsFunc(a.GetTraces(), func(left *Trace) bool {
			return left.GetKind() == traceFile && left.GetName() == file.GetPath() && left.GetDigest() != "" && left.GetDigest() != t.Digest(file.GetSha256())
		})
	}
}
