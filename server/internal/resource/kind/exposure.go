package kind

import (
	"path"
	"reflect"
	"regexp"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// This file knows where on a node any user could read a secret.

// Exposes returns an error if a secret in an attribute of r would be open to every user of any node.
func Exposes(kindName string, r Resource, attribute string) error {
	k, _ := Lookup(kindName)
	a, _ := k.Attribute(attribute)
	if field := reflect.ValueOf(r).Elem().FieldByIndex(a.index); field.Type() == reflect.TypeFor[Argv]() {
		return field.Interface().(Argv).Exposes(attribute)
	}
	if !a.Meta && slices.ContainsFunc(Paths(r), isUnitFile) {
		return invalid(attribute, "holds a secret, and any user of the node can read a unit with systemctl show").
			hint("put the secret in a file of mode 0600, and name that in EnvironmentFile or LoadCredential")
	}
	if r, ok := r.(exposer); ok {
		return r.exposes(attribute)
	}
	return nil
}

// Exposes returns the error for a secret in a command, unless that is a script, which the executor keeps private.
func (a Argv) Exposes(attribute string) error {
	if len(a) == 3 && a[0] == "/bin/sh" && a[1] == "-c" {
		return nil
	}
	return invalid(attribute, "holds a secret, and any user of the node can read a process's arguments").
		hint("write the command as a string for sh, or pass the secret in stdin, env or a file")
}

var inUnitFolder = regexp.MustCompile(`^(/etc|/run|(/usr(/local)?)?/lib)/systemd/system(\.control)?/`)

func isUnitFile(name string) bool {
	suffixes := []string{".conf", ".service", ".socket", ".timer", ".path", ".target", ".mount", ".automount", ".swap", ".slice"}
	return inUnitFolder.MatchString(name) && slices.Contains(suffixes, path.Ext(name))
}

func (*Mount) exposes(attribute string) error {
	if attribute != "options" && attribute != "source" {
		return nil
	}
	return invalid(attribute, "holds a secret, and any user of the node can read %s", fstabFile).
		hint("put the secret in a file of mode 0600, and name that in an option such as credentials=")
}

// ReadableByAll reports whether a path is a file that any user of the node can read.
func ReadableByAll(found *executorv1.PathState) bool {
	return found.GetType() == typeFile && found.GetMode()&0o004 != 0 && !found.GetInPrivateFolder()
}

// Private reports whether a path is a file that some users of the node cannot read.
func Private(found *executorv1.PathState) bool {
	return found.GetType() == typeFile && !ReadableByAll(found)
}

func (f *File) keepsMode() bool     { return f.Mode == nil }
func (r *Download) keepsMode() bool { return r.Mode == nil }
func (*Edit) keepsMode() bool       { return true }

func (w Writing) public() bool       { return isFalse(w.Hidden) }
func (*AuthorizedKeys) public() bool { return true }

func (*Package) readsPackageSources() {}
