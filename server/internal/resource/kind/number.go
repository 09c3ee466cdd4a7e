package kind

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// A span is the numbers from first to last.
type span struct{ first, last int64 }

// numbering steers useradd and groupadd away from numbers that look free and
// are not: those that the catalogue gives to others, and those that own files.
// The tools still choose, since only they see the accounts of a directory.
type numbering struct {
	found  *executorv1.Numbers
	system bool
	// uids and gids are the numbers to avoid.
	uids, gids map[int64]bool
	// wanted is the most numbers that the tools may have to choose on this observation.
	wanted int64
}

func newNumbering(found *executorv1.Numbers, system bool, scope *Scope) *numbering {
	n := &numbering{found: found, system: system, uids: make(map[int64]bool), gids: make(map[int64]bool)}
	// The number of an account that stays is safe already.
	avoid := func(numbers map[int64]bool, id int64, holders map[uint32][]byte) {
		name, held := holders[uint32(id)]
		if !held || declares(scope, ID{"user", string(name)}, Absent) || declares(scope, ID{"group", string(name)}, Absent) {
			numbers[id] = true
		}
	}
	for uid := range found.GetUserPaths() {
		avoid(n.uids, int64(uid), found.GetUsers())
	}
	for gid := range found.GetGroupPaths() {
		avoid(n.gids, int64(gid), found.GetGroups())
	}
	for _, d := range slices.Concat(scope.OfKind("user"), scope.OfKind("group")) {
		n.wanted++
		switch r := d.Resource.(type) {
		case *User:
			if r.UID != nil {
				avoid(n.uids, *r.UID, found.GetUsers())
			}
		case *Group:
			if r.GID != nil {
				avoid(n.gids, *r.GID, found.GetGroups())
			}
		}
	}
	return n
}

// options confines the choice of a "UID" or a "GID", if there is anything to avoid.
// Both avoid the same numbers, so that a user and its own group can have the same one.
func (n *numbering) options(sort string) []string {
	whole, held := n.configured(sort), n.found.GetUsers()
	if sort == "GID" {
		held = n.found.GetGroups()
	}
	avoided := slices.Concat(slices.Collect(maps.Keys(n.uids)), slices.Collect(maps.Keys(n.gids)))
	avoided = slices.DeleteFunc(avoided, func(id int64) bool { return !whole.holds(id) })
	if len(avoided) == 0 {
		return nil
	}
	if n.system {
		sort = "SYS_" + sort
	}
	chosen := n.choose(whole.without(avoided), held)
	return []string{"--key", fmt.Sprintf("%s_MIN=%d", sort, chosen.first), "--key", fmt.Sprintf("%s_MAX=%d", sort, chosen.last)}
}

// configured returns the range that login.defs sets, with the tools' own defaults.
func (n *numbering) configured(sort string) span {
	defs := string(n.found.GetLoginDefs())
	first, last := OrdinaryNumbers(defs, sort)
	if n.system {
		return span{loginDef(defs, "SYS_"+sort+"_MIN", 101), loginDef(defs, "SYS_"+sort+"_MAX", first-1)}
	}
	return span{first, last}
}

// OrdinaryNumbers returns the range of a "UID" or a "GID" that is not a system account's, given the text of login.defs(5).
func OrdinaryNumbers(defs, sort string) (first, last int64) {
	return loginDef(defs, sort+"_MIN", 1000), loginDef(defs, sort+"_MAX", 60000)
}

// loginDef returns the last number that login.defs gives a name, or else value.
func loginDef(defs, name string, value int64) int64 {
	for line := range strings.Lines(defs) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name {
			if number, err := strconv.ParseInt(strings.Trim(words[1], `"`), 0, 64); err == nil {
				value = number
			}
		}
	}
	return value
}

// choose returns the first span with room for all, or else the one with the most room.
// Like the tools, it prefers numbers past those in use: lower ones may once have been someone's.
func (n *numbering) choose(spans []span, held map[uint32][]byte) span {
	room, start := make([]int64, len(spans)), 0
	for i, s := range spans {
		room[i] = s.last - s.first + 1
		for id := range held {
			if s.holds(int64(id)) {
				room[i], start = room[i]-1, i
			}
		}
	}
	if i := slices.IndexFunc(room[start:], func(free int64) bool { return free >= n.wanted }); i >= 0 && !n.system {
		return spans[start+i]
	}
	return spans[slices.Index(room, slices.Max(room))]
}

func (s span) holds(id int64) bool { return s.first <= id && id <= s.last }

// without splits s at some of its numbers. The parts may be empty.
func (s span) without(ids []int64) (parts []span) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		parts, s.first = append(parts, span{s.first, id - 1}), id+1
	}
	return append(parts, s)
}

// forUser returns useradd's options for a user with that uid, which may be nil.
func (n *numbering) forUser(uid *int64) []string {
	if uid == nil {
		return append(n.options("UID"), n.options("GID")...)
	}
	// Its own group gets the same number, if that is free.
	if _, held := n.found.GetGroups()[uint32(*uid)]; held || n.gids[*uid] && n.found.GetUserPaths()[uint32(*uid)] == nil {
		return n.options("GID")
	}
	return nil
}

// returning reports whether a new user may take the uid of the home that it finds: one that bears its
// name, and that an account which has gone left behind. That uid must be an ordinary one, and nobody else's.
func (n *numbering) returning(u *User, found *executorv1.UserState, scope *Scope) bool {
	home := found.GetWantedHome()
	dir, uid := path.Clean(string(home.GetPath())), int64(home.GetUid())
	if u.UID != nil || u.System || !u.hasHome(scope) || !home.GetDirectory() || home.GetEmpty() || path.Base(dir) != u.Name {
		return false
	}
	reserved := slices.ContainsFunc(scope.OfKind("user"), func(d Declared) bool {
		other, ok := d.Resource.(*User)
		return ok && other.UID != nil && *other.UID == uid
	})
	owned := string(n.found.GetUserPaths()[home.GetUid()])
	hasAnotherHome := owned != dir && path.Dir(owned) == "/home"
	return n.configured("UID").holds(uid) && found.GetUidHolder() == "" && !reserved && !hasAnotherHome
}

// forReturning returns useradd's options for such a user. Its own group gets the gid of its home, if that is free too.
func (n *numbering) forReturning(home *executorv1.HomeState, scope *Scope) []string {
	options := []string{"--uid", formatID(home.GetUid())}
	for gid, owned := range n.found.GetGroupPaths() {
		_, held := n.found.GetGroups()[gid]
		reserved := slices.ContainsFunc(scope.OfKind("group"), func(d Declared) bool {
			group, ok := d.Resource.(*Group)
			return ok && group.GID != nil && *group.GID == int64(gid)
		})
		if string(owned) == path.Clean(string(home.GetPath())) && !held && !reserved && n.configured("GID").holds(int64(gid)) {
			return append(options, "--key", "GID_MIN="+formatID(gid), "--key", "GID_MAX="+formatID(gid))
		}
	}
	return append(options, n.options("GID")...)
}

// checkInheritance refuses a declared uid that would give a new user someone else's
// home. It only notes other paths, since a uid is often declared to match them.
func (n *numbering) checkInheritance(d *Diff, uid int64, home string) error {
	owned := string(n.found.GetUserPaths()[uint32(uid)])
	switch {
	case owned == "" || owned == home || !n.uids[uid]:
	case path.Dir(owned) == "/home" && !strings.HasPrefix(home, owned+"/"):
		return fmt.Errorf("uid %d owns %s, which was another user's home: choose another uid, make that its home, or remove it", uid, owned)
	default:
		d.note("uid %d already owns %s", uid, owned)
	}
	return nil
}
