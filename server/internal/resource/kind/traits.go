package kind

import "reflect"

// A kind takes on a trait by having the method of one of these interfaces.
type (
	// guarded is a resource whose change could lock Suil out.
	guarded interface{ guarded() bool }
	// secretive is a resource that knows some of its attributes to be sensitive.
	secretive interface{ sensitive() []string }
	// refreshable is a resource whose Diff heeds Input.Refresh.
	refreshable interface{ refreshable() }
	// volatile is a resource whose state any change to the node may alter.
	volatile interface{ volatile() bool }
	// dependent is a resource that obviously comes after some others, if they are declared.
	dependent interface{ after() []ID }
	// removable is a resource that can be declared absent.
	removable interface{ absent() bool }
	// action is a resource that does something, and stands for nothing that stays.
	action interface{ action() }
	// releasable is a resource that may be taken back when it leaves the catalogue.
	releasable interface {
		owned() bool
		// release is called on the zero value.
		release(name string, scope *Scope) Resource
	}
	// pathOwner is a resource that manages paths, which a purge must keep.
	pathOwner interface{ paths() []string }
)

// Guarded reports whether a change to r is guarded unless the site says otherwise.
func Guarded(r Resource) bool {
	g, ok := r.(guarded)
	return ok && g.guarded()
}

// Sensitive returns the attributes of r that must not be shown, whether or not
// a secret went into them.
func Sensitive(r Resource) []string {
	if s, ok := r.(secretive); ok {
		return s.sensitive()
	}
	return nil
}

// Refreshable reports whether a refresh means anything to r.
func Refreshable(r Resource) bool {
	_, ok := r.(refreshable)
	return ok
}

// Volatile reports whether any earlier change, however small, may alter what r
// needs. A plan cannot see past such a change.
func Volatile(r Resource) bool {
	v, ok := r.(volatile)
	return ok && v.volatile()
}

// Paths returns the paths that r manages.
func Paths(r Resource) []string {
	if p, ok := r.(pathOwner); ok {
		return p.paths()
	}
	return nil
}

// IsAction reports whether r does something, as a command or a check does,
// rather than describe a thing.
func IsAction(r Resource) bool {
	_, ok := r.(action)
	return ok
}

// Lasting reports whether r leaves something on a node.
func Lasting(r Resource) bool { return !IsAction(r) && !isAbsent(r) }

// Owned reports whether r is to be taken back when its module stops declaring it.
func Owned(r Resource) bool {
	o, ok := r.(releasable)
	return ok && o.owned()
}

// Release returns the resource that takes back an owned one, or nil if its kind has none.
func Release(id ID, scope *Scope) Resource {
	if k, known := Lookup(id.Kind); known {
		if o, ok := reflect.TypeAssert[releasable](reflect.New(k.goType)); ok {
			return o.release(id.Name, scope)
		}
	}
	return nil
}

func isAbsent(r Resource) bool {
	a, ok := r.(removable)
	return ok && a.absent()
}
