package kind

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// This file knows where on a node any user could read a secret.

// Exposes returns an error unless an attribute of r is known to keep a secret from the other users
// of a node. holdsSecret tells which lines of the attribute's text have one.
func Exposes(kindName string, r Resource, attribute string, holdsSecret func(line string) bool) error {
	k, _ := Lookup(kindName)
	a, _ := k.Attribute(attribute)
	field := reflect.ValueOf(r).Elem().FieldByIndex(a.index)
	switch value := field.Interface().(type) {
	case Argv:
		return value.Exposes(attribute)
	case bool, *bool, State, *ModeRule, time.Duration: // A secret can choose one of these, but does not fit in it.
		return nil
	}
	if err := ask(r, func(r exposer) error { return r.exposes(attribute) }); err != nil {
		return err
	}
	if !slices.Contains(ask(r, keeper.keepsPrivate), attribute) {
		return invalid(attribute, "holds a secret, and any user of the node can read it there").
			hint("put the secret in a file's content; if it is a probe's answer and no secret, give the probe sensitive = False")
	}
	if a.Meta || !has[modeKeeper](r) {
		return nil
	}
	if slices.ContainsFunc(Paths(r), isUnitFile) {
		return invalid(attribute, "holds a secret, and any user of the node can read a unit with systemctl show").
			hint("put the secret in a file of mode 0600, and name that in EnvironmentFile or LoadCredential")
	}
	if text := reflect.Indirect(field); text.Kind() == reflect.String && slices.ContainsFunc(Paths(r), crontab.MatchString) {
		for line := range strings.SplitSeq(text.String(), "\n") {
			if cronJob.MatchString(line) && holdsSecret(line) {
				return invalid(attribute, "holds a secret, and any user of the node can read a cron job's command while it runs").
					hint("put the secret in a variable of the crontab, as with the job's env, or in a file of mode 0600")
			}
		}
	}
	return nil
}

var (
	crontab = regexp.MustCompile(`^(/etc/crontab$|/etc/cron\.d/|/var/spool/cron/)`)
	cronJob = regexp.MustCompile(`^\s*-?[0-9*@]`)
)

func (*File) keepsPrivate() []string { return []string{"content", "source"} }
func (*Line) keepsPrivate() []string {
	return []string{"line", "match", "insert_after", "insert_before"}
}
func (*Block) keepsPrivate() []string          { return []string{"content", "comment"} }
func (Origin) keepsPrivate() []string          { return []string{"url", "source", "sha256"} }
func (*Command) keepsPrivate() []string        { return []string{"env", "stdin"} }
func (*User) keepsPrivate() []string           { return []string{"password_hash"} }
func (*AuthorizedKeys) keepsPrivate() []string { return []string{"keys"} }
func (*NftTable) keepsPrivate() []string       { return []string{"content"} }

// Any user can read a kernel setting, except those that the kernel knows to be keys.
func (s *Sysctl) keepsPrivate() []string {
	if strings.HasSuffix(s.Key, "stable_secret") || strings.HasSuffix(s.Key, "tcp_fastopen_key") {
		return []string{"value"}
	}
	return nil
}

// Exposes returns the error for a secret in a command, unless that is a script, which the executor keeps private.
func (a Argv) Exposes(attribute string) error {
	if a.isScript() {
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
	return found.GetType() == typeFile && (found.GetInPrivateFolder() || lacks(found.GetMode(), othersRead))
}

// PrivateFolder reports whether a path is a folder that some users of the node cannot enter.
func PrivateFolder(found *executorv1.PathState) bool {
	return found.GetType() == typeDirectory && lacks(found.GetMode(), othersEnter)
}

// Members of a path's group get the group's permissions, even if everyone else has more.
const (
	othersRead  = 0o044
	othersEnter = 0o011
)

func lacks(mode, permissions uint32) bool { return mode&permissions != permissions }

func (f *File) statesPrivateMode() bool      { return f.Mode.withholds(othersRead, false) }
func (r *Download) statesPrivateMode() bool  { return r.Mode.withholds(othersRead, false) }
func (t *Tree) statesPrivateMode() bool      { return t.DirMode.withholds(othersEnter, true) }
func (d *Directory) statesPrivateMode() bool { return d.Mode.withholds(othersEnter, true) }

// What a path will be is not known here, and 0644 closes only a directory.
func (p *Permissions) statesPrivateMode() bool { return p.Mode.withholds(othersRead, false) }

func (f *File) keepsMode() bool     { return !f.Mode.decidesReading() }
func (r *Download) keepsMode() bool { return !r.Mode.decidesReading() }
func (*Edit) keepsMode() bool       { return true }

func (w Writing) public() bool       { return isFalse(w.Hidden) }
func (*AuthorizedKeys) public() bool { return true }

func (*Package) readsPackageSources() {}
