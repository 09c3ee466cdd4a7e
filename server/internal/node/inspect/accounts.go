package inspect

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/server/internal/resource/kind"
)

// account is a line of /etc/passwd or /etc/group. Its password field is never kept.
type account struct {
	name string
	id   int64
	// rest are the fields after the number: a user's gid, comment, home and shell, or a group's members.
	rest []string
}

// parseAccounts returns the first line of each name that has the right number of fields.
func parseAccounts(file string, fieldCount int) []account {
	var accounts []account
	seen := map[string]bool{}
	for line := range strings.Lines(file) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		if len(fields) != fieldCount || seen[fields[0]] || strings.IndexAny(line, "#+-") == 0 {
			continue
		}
		if id, err := strconv.ParseUint(fields[2], 10, 32); err == nil {
			seen[fields[0]] = true
			accounts = append(accounts, account{fields[0], int64(id), fields[3:]})
		}
	}
	return accounts
}

// idRange is the numbers of ordinary users or groups.
type idRange struct{ min, max int64 }

func ordinaryRange(defs, sort string) (ids idRange) {
	ids.min, ids.max = kind.OrdinaryNumbers(defs, sort)
	return ids
}

func (ids idRange) holds(id int64) bool { return ids.min <= id && id <= ids.max }

// system returns the flag "system" for a number, which is nil for an ordinary one.
func (ids idRange) system(id int64) *bool {
	if id >= ids.min {
		return nil
	}
	return new(true)
}

// readAccounts describes local users and groups. A user brings its primary group, and the ordinary ones that it is in.
func (r *reader) readAccounts(ctx context.Context) {
	if !r.wants(kindUser) && !r.wants(kindGroup) {
		return
	}
	files := r.databases(ctx, "/etc/passwd", "/etc/group", "/etc/login.defs")
	uids, gids := ordinaryRange(files[2], "UID"), ordinaryRange(files[2], "GID")
	users := slices.DeleteFunc(parseAccounts(files[0], 7), func(u account) bool {
		added := uids.holds(u.id) || u.id == 0 && u.name != "root"
		return !r.selects(kindUser, u.name) && (!r.byDefault() || !added)
	})
	groups := parseAccounts(files[1], 4)
	byGID, byMember := map[string]string{}, map[string][]account{}
	for _, g := range groups {
		gid := strconv.FormatInt(g.id, 10)
		byGID[gid] = cmp.Or(byGID[gid], g.name)
		for member := range strings.SplitSeq(g.rest[0], ",") {
			byMember[member] = append(byMember[member], g)
		}
	}

	homes := make([]string, len(users))
	for i, u := range users {
		homes[i] = u.rest[2]
	}
	needed := map[string]bool{}
	for i, home := range r.askEach(ctx, homes, followingProbe) {
		u := users[i]
		user := &kind.User{Name: u.name, UID: &u.id, Group: kind.Account(byGID[u.rest[0]]), Shell: u.rest[3]}
		needed[string(user.Group)] = true
		for _, g := range byMember[u.name] {
			user.Groups = append(user.Groups, g.name)
			needed[g.name] = needed[g.name] || gids.holds(g.id)
		}
		if home.GetPath().GetType() == typeDirectory { // A missing home would be made.
			user.Home = homes[i]
		}
		if comment := u.rest[1]; comment != "" && isLine(comment) {
			user.Comment = &comment
		}
		r.proposeUser(user, uids.system(u.id))
	}
	for _, g := range groups {
		if r.selects(kindGroup, g.name) || needed[g.name] || r.byDefault() && gids.holds(g.id) {
			item := record{}.withText("name", g.name).with("gid", number(g.id)).withFlag("system", gids.system(g.id))
			r.propose(kind.ID{Kind: kindGroup, Name: g.name}, &kind.Group{Name: g.name, GID: &g.id}, accountsGroups, item.value())
		}
	}
}

func (r *reader) proposeUser(u *kind.User, system *bool) {
	item := record{}.withText("name", u.Name).with("uid", number(*u.UID)).withText("group", string(u.Group))
	if slices.Sort(u.Groups); len(u.Groups) > 0 {
		item = item.with("groups", texts(slices.Compact(slices.Clone(u.Groups))))
	}
	item = item.withText("shell", u.Shell).withText("home", u.Home)
	if u.Comment != nil {
		item = item.withText("comment", *u.Comment)
	}
	u.System = system != nil
	r.propose(kind.ID{Kind: kindUser, Name: u.Name}, u, accountsUsers, item.withFlag("system", system).value())
	r.state.note(kind.ID{Kind: kindUser, Name: "*"}, "passwords and SSH keys are left out: they are private, and stay as they are")
}
