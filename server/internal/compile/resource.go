package compile

import (
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
)

// resource is all the declarations of one ID. The embedded one is the first,
// with the attributes of the others added.
type resource struct {
	declaration
	declarations []*declaration
	// desired is nil if the attributes are invalid, or cannot be checked without a key.
	desired kind.Resource
	// needs are the edges that end here.
	needs []need
	// serial is its place in the order declared.
	serial int
}

// merge makes one resource of the declarations of each ID.
func (b *build) merge(declared []*declaration) []*resource {
	resources := make([]*resource, 0, len(declared))
	byID := make(map[kind.ID]*resource, len(declared))
	// When a resource fails, the rest of its module is skipped. That does not cover a resource
	// that another module declared first, so the module's next resource gets an edge from it.
	var borrowed []need
	for i, d := range declared {
		if i > 0 && declared[i-1].module != d.module {
			borrowed = nil
		}
		if r := byID[d.id]; r != nil {
			if b.report(r.addDeclaration(d)); r.module != d.module && !d.module.Independent {
				borrowed = append(borrowed, need{r, implied, d.pos})
			}
			continue
		}
		r := &resource{declaration: *d, declarations: []*declaration{d}, needs: borrowed, serial: len(resources)}
		resources, byID[d.id], borrowed = append(resources, r), r, nil
	}
	for _, r := range resources {
		var err error
		if r.desired, err = r.construct(false); err != nil {
			b.report(r.invalid(err))
		} else {
			b.checkExposure(r)
			b.vet(r)
			b.warnIfUnheeded(r)
		}
	}
	return resources
}

// vet reports a key that a resource cannot sign with, unless that is made up or could not be decrypted.
func (b *build) vet(r *resource) {
	if b.isTest || slices.ContainsFunc(r.attributes, func(a attribute) bool { return a.locked }) {
		return
	}
	if err := kind.Vet(r.desired); err != nil {
		b.report(problem.Errorf(r.pos, "%s: %w", r.id, withHint(err)))
	}
}

// warnIfUnheeded leaves alone a resource with a secret, of which even that much is not to be said.
func (b *build) warnIfUnheeded(r *resource) {
	if slices.ContainsFunc(r.attributes, func(a attribute) bool { return a.sensitive }) {
		return
	}
	if err := kind.Unheeded(r.desired); err != nil {
		b.report(problem.Warnf(r.pos, "%s: %w", r.id, err))
	}
}

func (r *resource) addDeclaration(d *declaration) error {
	conflict := func(name string, with problem.Pos) error {
		return problem.Errorf(d.pos, "%s is also declared at %s, with another %s", r.id, with, name)
	}
	r.declarations = append(r.declarations, d)
	if r.absent() != d.absent() {
		return conflict("state", r.pos)
	}
	if d.guard != nil {
		if r.guard != nil && *r.guard != *d.guard {
			return conflict("guard", r.pos)
		}
		r.guard = d.guard
	}
	r.keep = r.keep || d.keep
	for _, a := range d.attributes {
		known := findAttribute(r.attributes, a.name)
		switch {
		case known == nil:
			r.attributes = append(r.attributes, a)
		case !known.agrees(a):
			return conflict(a.name, known.pos)
		case a.sensitive:
			*known = a
		}
	}
	return nil
}

// absent is compared separately from other attributes, because an unset state means present.
func (d *declaration) absent() bool {
	state := findAttribute(d.attributes, "state")
	return state != nil && state.value.GetStringValue() == string(kind.Absent)
}

func (a *attribute) agrees(other attribute) bool {
	if a.blob != nil && other.blob != nil {
		return a.blob.SHA256 == other.blob.SHA256
	}
	return a.locked || other.locked || proto.Equal(a.value, other.value)
}

// construct has the kind build the resource. withStandIns uses the values from the evaluation without secrets.
func (r *resource) construct(withStandIns bool) (kind.Resource, error) {
	entries := make([]*suilv1.Entry, len(r.attributes))
	for i, a := range r.attributes {
		if entries[i] = (&suilv1.Entry{Key: a.name, Value: a.value}); withStandIns && a.sensitive {
			entries[i].Value = a.standIn
		}
	}
	build := r.kind.New
	if r.module.Task != nil {
		build = r.kind.NewOnce
	}
	return build(r.id.Name, entries, func(string) (*kind.Blob, error) {
		i := slices.IndexFunc(r.attributes, func(a attribute) bool { return a.blob != nil })
		if i < 0 {
			return nil, errors.New("must be a string")
		}
		return r.attributes[i].blob, nil
	})
}
