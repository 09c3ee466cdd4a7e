package kind

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// noHome is the home of a user who has none. It must never exist.
const noHome = "/nonexistent"

//go:embed home.sh
var homeScript string

// hasHome reports whether the user is to have a home directory. A system user gets one only if it needs one.
func (u *User) hasHome(scope *Scope) bool {
	if u.CreateHome != nil {
		return *u.CreateHome
	}
	return u.Home != noHome && (!u.System || u.Home != "" || hasKeys(scope, u.Name))
}

func hasKeys(scope *Scope, user string) bool {
	keys, ok := scope.byID[ID{"authorized_keys", user}].(*AuthorizedKeys)
	return ok && len(keys.Keys) > 0
}

// compareHome follows useradd or usermod, and does what they leave undone: it
// makes a missing home for a user that exists, and hands over an empty one.
func (u *User) compareHome(d *Diff, found *executorv1.UserState, scope *Scope) {
	home := found.GetWantedHome()
	dir := string(home.GetPath())
	isNew := !found.GetExists() || path.Clean(dir) != path.Clean(string(found.GetHome()))
	switch {
	case home == nil || dir == noHome || !u.hasHome(scope):
		return
	case home.GetAbsent():
		// What is in /run goes at every boot, and the user's service makes it again.
		wanted := (u.Home != "" || isTrue(u.CreateHome) || hasKeys(scope, u.Name)) && (isNew || !strings.HasPrefix(dir, "/run/"))
		if !found.GetExists() || !wanted || declares(scope, ID{"directory", dir}, Absent) {
			return
		}
		d.change("home directory", string(Absent), dir)
	case !isNew || !home.GetDirectory() || u.owns(home, found, scope):
		return
	default:
		if reason := u.whyNotHandOver(home, scope); reason != "" {
			d.note("%s %s, so it keeps its owner, uid %d", dir, reason, home.GetUid())
			return
		}
		d.change("home directory", fmt.Sprintf("%s, of uid %d", dir, home.GetUid()), "its own")
	}
	d.runTool(toolCall("/bin/sh", "-c", homeScript, "home", u.Name, dir))
}

func (u *User) owns(home *executorv1.HomeState, found *executorv1.UserState, scope *Scope) bool {
	if found.GetExists() {
		return home.GetUid() == found.GetUid()
	}
	return u.UID != nil && *u.UID == int64(home.GetUid()) || newNumbering(found.GetNumbers(), u.System, scope).returning(u, found, scope)
}

func (u *User) whyNotHandOver(home *executorv1.HomeState, scope *Scope) string {
	dir := path.Clean(string(home.GetPath()))
	declared, _ := scope.byID[ID{"directory", dir}].(*Directory)
	// These are empty on purpose, and many system users are given them as a home.
	placeholders := []string{"/var/empty", "/var/empty/sshd", "/usr/share/empty", "/usr/share/empty.sshd", "/run/sshd"}
	switch {
	case !home.GetEmpty():
		return "holds others' files"
	case home.GetTaken():
		return "is another user's"
	case declared != nil && declared.Owner != "" && string(declared.Owner) != u.Name:
		return "is declared with another owner"
	case path.Dir(dir) == "/" && u.System, home.GetMode()&0o002 != 0, slices.Contains(placeholders, dir):
		return "is shared"
	}
	return ""
}

// homeID is another name for a user, by which the paths in its home come after it.
func homeID(dir string) ID { return ID{"home", dir} }

func (u *User) alsoKnownAs() []ID {
	if u.absent() || u.System && u.Home == "" && !isTrue(u.CreateHome) {
		return nil
	}
	return []ID{homeID(path.Clean(cmp.Or(u.Home, "/home/"+u.Name)))}
}
