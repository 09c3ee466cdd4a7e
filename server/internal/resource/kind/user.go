package kind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// noPassword matches no password. Unlike "!", useradd's default, sshd does not
// take it for a locked account, whose keys it would refuse.
const noPassword = "*"

var passwordHash = regexp.MustCompile(`^([*!]+|!*\$[A-Za-z0-9$./=,+-]+)$`)

// User is a user account.
type User struct {
	Name            string   `attr:"name,key" doc:"The login name."`
	UID             *int64   `attr:"uid" doc:"Its number."`
	Group           Account  `attr:"group" doc:"Its primary group. A new user without one gets a group of its own name."`
	Groups          []string `attr:"groups" doc:"Other groups that it must be in. It stays in those not listed, unless Suil added it to them."`
	ExclusiveGroups bool     `attr:"exclusive_groups" doc:"Whether it leaves the local groups that are not listed."`
	Shell           string   `attr:"shell" doc:"Its login shell."`
	Home            string   `attr:"home" doc:"Its home directory, which is made if it is missing. If it changes, no file is moved."`
	CreateHome      *bool    `attr:"create_home" doc:"True makes its home if that is missing, and False never does. Left out, a new user gets one, and so does any user with home or keys."`
	Comment         *string  `attr:"comment" doc:"The comment field, usually a full name."`
	System          bool     `attr:"system" doc:"Whether a new user gets a number from the system range, and no home directory unless it has home or keys."`
	PasswordHash    string   `attr:"password_hash" doc:"The hash of its password, as in /etc/shadow. Always sensitive. A new user without one can log in by key only."`
	Ageing
	State State `attr:"state" doc:"present (the default) or absent. Absent ends its processes, removes its crontab and keeps its home."`
}

// Validate implements Resource.
func (u *User) Validate() error {
	errs := []error{
		validateAccountName("name", u.Name), validateID("uid", u.UID), u.State.validate(), u.validate(),
		validatePasswdPath("shell", u.Shell), validatePasswdPath("home", u.Home),
	}
	if u.Comment != nil {
		errs = append(errs, validatePasswdField("comment", *u.Comment))
	}
	if u.Group != "" && !isNumber(string(u.Group)) {
		errs = append(errs, validateAccountName("group", string(u.Group)))
	}
	for _, group := range u.Groups {
		errs = append(errs, validateAccountName("groups", group))
	}
	if isTrue(u.CreateHome) && u.Home == noHome {
		errs = append(errs, invalid("create_home", "cannot be True, since %s must never exist", noHome))
	}
	if u.ExclusiveGroups && u.Groups == nil {
		errs = append(errs, invalid("exclusive_groups", "needs groups").hint("say groups = [] to leave all groups"))
	}
	if u.PasswordHash != "" && !passwordHash.MatchString(u.PasswordHash) {
		errs = append(errs, invalid("password_hash", `is not a hash, "*" or "!"`).hint("make one with `openssl passwd -6`"))
	}
	return cmp.Or(errs...)
}

func validatePasswdField(attribute, value string) error {
	if strings.ContainsFunc(value, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return invalid(attribute, "must not hold a colon or a control character")
	}
	return nil
}

func validatePasswdPath(attribute, value string) error {
	if value != "" && !strings.HasPrefix(value, "/") {
		return invalid(attribute, "%q is not an absolute path", value)
	}
	return validatePasswdField(attribute, value)
}

// Probes implements Resource: the user, its primary group, then its other groups.
// For a user who is to go, it asks instead about the crontab, where Debian and Red Hat keep it.
func (u *User) Probes() []*executorv1.Probe {
	user := &executorv1.UserProbe{Name: u.Name, Password: u.PasswordHash != "", Home: u.Home, Wanted: !u.absent()}
	if !u.absent() {
		user.Uid, user.Ageing = decimal(u.UID), u.Ageing != Ageing{}
	}
	probes := []*executorv1.Probe{{Kind: &executorv1.Probe_User{User: user}}}
	if u.absent() {
		for _, spool := range []string{"/var/spool/cron/crontabs/", "/var/spool/cron/"} {
			probes = append(probes, PathProbe(&executorv1.PathProbe{Path: spool + u.Name}))
		}
		return probes
	}
	for _, group := range u.allGroups() {
		probes = append(probes, groupProbe(group))
	}
	return probes
}

func (u *User) allGroups() []string {
	return append([]string{cmp.Or(string(u.Group), u.Name)}, u.Groups...)
}

// Diff implements Resource.
func (u *User) Diff(in Input) (Diff, error) {
	d := Diff{Effect: Wide, Guard: slices.Contains(in.Logins, u.Name)}
	found := in.Observed[0].GetUser()
	if u.absent() {
		return d, u.remove(&d, found, in)
	}
	primary := in.Observed[1].GetGroup()
	if u.Group != "" && !u.bringsGroup(string(u.Group), in) {
		if err := needGroup(string(u.Group), primary, in.Scope); err != nil {
			return d, err
		}
	}
	joined, err := u.groupsToJoin(in)
	if err != nil {
		return d, err
	}
	if u.UID != nil && !found.GetDirectory() && (!found.GetExists() || int64(found.GetUid()) != *u.UID) {
		if err := checkNumber(ID{"user", u.Name}, "uid", *u.UID, found.GetUidHolder(), in.Scope); err != nil {
			return d, err
		}
	}
	if found.GetProcess() != 0 && !found.GetDirectory() {
		return d, u.busy(found.GetProcess(), d.Guard)
	}

	if found.GetExists() {
		u.modify(&d, found, primary)
	} else if err := u.create(&d, in, joined); err != nil {
		return d, err
	}
	u.compareHome(&d, found, in.Scope)
	u.comparePassword(&d, found)
	u.compareAgeing(&d, found)
	if d.Guard {
		u.noteLockOut(&d, found)
	}
	if found.GetDirectory() && d.Changed() {
		return Diff{}, fromDirectory("user", u.Name, d)
	}
	if found.GetExists() {
		err = u.compareGroups(&d, found, joined)
	}
	return d, err
}

// busy is the error for a user whose uid or home is to change, which usermod refuses while it has a process.
func (u *User) busy(pid int32, isLogin bool) error {
	if isLogin {
		return mendedBy(fmt.Errorf("%s is the user that Suil logs in as: log in as another to change its uid or home", u.Name))
	}
	stopsService := func(c Change) bool {
		service, ok := c.Resource.(*Service)
		return ok && !isTrue(service.Running)
	}
	return mendedBy(missing("the uid or home of %s cannot change while it runs process %d: stop its processes first", u.Name, pid),
		stopsService, replacesPackage)
}

// needGroup returns an error unless the node has the group, or the catalogue creates it first.
func needGroup(name string, found *executorv1.GroupState, scope *Scope) error {
	if !found.GetExists() && !declares(scope, ID{"group", name}, Present) {
		return noAccount("group", name)
	}
	return nil
}

// bringsGroup reports whether a group is the user's own, which useradd makes along with the user.
func (u *User) bringsGroup(name string, in Input) bool {
	user, primary := in.Observed[0].GetUser(), in.Observed[1].GetGroup()
	return name == u.Name && name == u.allGroups()[0] && !user.GetExists() && needGroup(name, primary, in.Scope) != nil
}

// groupsToJoin returns the wanted groups that do not list the user yet.
func (u *User) groupsToJoin(in Input) ([]string, error) {
	var joined []string
	for i, name := range u.Groups {
		group := in.Observed[2+i].GetGroup()
		if err := needGroup(name, group, in.Scope); err != nil && !u.bringsGroup(name, in) {
			return nil, err
		}
		switch {
		case slices.Contains(group.GetMembers(), u.Name), slices.Contains(joined, name):
		case group.GetDirectory():
			return nil, fmt.Errorf("group %s comes from a directory such as LDAP, so %s must be added to it there", name, u.Name)
		default:
			joined = append(joined, name)
		}
	}
	return joined, nil
}

// A passwdField is an attribute that useradd and usermod set with one option.
type passwdField struct{ attribute, option, have, want string }

// differences returns the managed fields that the account lacks.
func (u *User) differences(found *executorv1.UserState, primary *executorv1.GroupState) []passwdField {
	var fields []passwdField
	add := func(attribute, option, have, want string) {
		if !found.GetExists() {
			have = ""
		}
		if have != want {
			fields = append(fields, passwdField{attribute, option, have, want})
		}
	}
	if u.UID != nil {
		add("uid", "--uid", formatID(found.GetUid()), formatID(*u.UID))
	}
	if u.Group != "" && (!found.GetExists() || !primary.GetExists() || primary.GetGid() != found.GetGid()) {
		add("group", "--gid", NameOrNumber(found.GetGroup(), found.GetGid()), string(u.Group))
	}
	if u.Shell != "" {
		add("shell", "--shell", string(found.GetShell()), u.Shell)
	}
	if u.Home != "" {
		add("home", "--home", string(found.GetHome()), u.Home)
	}
	if u.Comment != nil {
		add("comment", "--comment", string(found.GetComment()), *u.Comment)
	}
	return fields
}

func (u *User) create(d *Diff, in Input, groups []string) error {
	found, primary := in.Observed[0].GetUser(), in.Observed[1].GetGroup()
	if u.Home == noHome && hasKeys(in.Scope, u.Name) {
		return fmt.Errorf("%s has keys, which need a home other than %s", u.Name, noHome)
	}
	numbers := newNumbering(found.GetNumbers(), u.System, in.Scope)
	if u.UID != nil {
		if err := numbers.checkInheritance(d, *u.UID, string(found.GetWantedHome().GetPath())); err != nil {
			return err
		}
	}
	d.Creates = true
	d.change("state", string(Absent), string(Present))
	argv := []string{"useradd", "--password", noPassword}
	if home := found.GetWantedHome(); numbers.returning(u, found, in.Scope) {
		d.change("uid", "", formatID(home.GetUid()))
		d.note("it takes the uid of %s, which no account has, and so gets the files and any keys in there", home.GetPath())
		argv = append(argv, numbers.forReturning(home, in.Scope)...)
	} else {
		argv = append(argv, numbers.forUser(u.UID)...)
	}
	ownGroup := u.bringsGroup(u.Name, in)
	for _, field := range u.differences(nil, primary) {
		d.change(field.attribute, "", field.want)
		if field.attribute != "group" || !ownGroup {
			argv = append(argv, strings.Replace(field.option, "--home", "--home-dir", 1), field.want)
		}
	}
	if ownGroup {
		argv = append(argv, "--user-group")
	} else if u.Group == "" { // useradd fails rather than use a group of the user's name that is already there.
		argv = append(argv, "--gid", u.Name)
	}
	if len(groups) > 0 {
		d.change("groups", "", strings.Join(groups, ", "))
	}
	existing := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return u.bringsGroup(group, in) })
	if len(existing) > 0 {
		argv = append(argv, "--groups", strings.Join(existing, ","))
	}
	if u.System {
		argv = append(argv, "--system")
	}
	if u.hasHome(in.Scope) {
		argv = append(argv, "--create-home")
	} else {
		argv = append(argv, "--no-create-home")
	}
	d.runTool(toolCall(append(argv, "--", u.Name)...), toolCall("userdel", "--force", "--", u.Name))
	if len(existing) < len(groups) {
		d.runTool(u.gpasswd("--add", u.Name), u.gpasswd("--delete", u.Name))
	}
	return nil
}

func (u *User) gpasswd(option, group string) *executorv1.Command {
	return toolCall("gpasswd", option, u.Name, "--", group)
}

// modify passes only what differs, since usermod refuses some options while the user has processes.
func (u *User) modify(d *Diff, found *executorv1.UserState, primary *executorv1.GroupState) {
	do, undo := []string{"usermod"}, []string{"usermod"}
	for _, field := range u.differences(found, primary) {
		d.change(field.attribute, field.have, field.want)
		do, undo = append(do, field.option, field.want), append(undo, field.option, field.have)
		switch field.attribute {
		case "home":
			d.note("%s is not moved", field.have)
		case "uid":
			d.note("files outside its home keep uid %s", field.have)
		}
	}
	if len(do) > 1 {
		d.runTool(toolCall(append(do, "--", u.Name)...), toolCall(append(undo, "--", u.Name)...))
	}
}

func (u *User) comparePassword(d *Diff, found *executorv1.UserState) {
	old := noPassword
	if found.GetExists() {
		old = string(found.GetPasswordHash())
	}
	if u.PasswordHash == "" || u.PasswordHash == old {
		return
	}
	d.change("password_hash", "", "")
	d.Changes[len(d.Changes)-1].Sensitive = true
	d.runTool(setPassword(u.Name, u.PasswordHash), setPassword(u.Name, old))
	if strings.HasPrefix(u.PasswordHash, "!") {
		d.note(`sshd without PAM refuses even the keys of a locked account: "*" disables the password alone`)
	}
}

// setPassword passes the hash on standard input, since any user of the node can read a command's arguments.
func setPassword(user, hash string) *executorv1.Command {
	return &executorv1.Command{Argv: []string{"chpasswd", "--encrypted"}, Stdin: []byte(user + ":" + hash + "\n")}
}

// compareGroups uses gpasswd, which also works for a user from a directory such as LDAP.
func (u *User) compareGroups(d *Diff, found *executorv1.UserState, joined []string) error {
	var kept, left []string
	for _, group := range found.GetGroups() {
		switch {
		case !u.ExclusiveGroups || slices.Contains(u.Groups, group):
			kept = append(kept, group)
		case d.Guard && grantsSudo(group):
			return fmt.Errorf("%s is the user that Suil logs in as, and would lose its right to sudo: add %s to its groups", u.Name, group)
		default:
			left = append(left, group)
		}
	}
	if len(joined)+len(left) > 0 {
		d.change("groups", strings.Join(found.GetGroups(), ", "), strings.Join(append(kept, joined...), ", "))
	}
	for _, group := range joined {
		d.runTool(u.gpasswd("--add", group), u.gpasswd("--delete", group))
	}
	for _, group := range left {
		d.runTool(u.gpasswd("--delete", group), u.gpasswd("--add", group))
	}
	return nil
}

func (u *User) remove(d *Diff, found *executorv1.UserState, in Input) error {
	if !found.GetExists() {
		return nil
	}
	d.change("state", string(Present), string(Absent))
	switch {
	case found.GetDirectory():
		return fromDirectory("user", u.Name, *d)
	case d.Guard:
		return fmt.Errorf("%s is the user that Suil logs in as: log in as another to remove it", u.Name)
	case u.Name == "sshd" && len(in.Logins) > 0 && !in.Unguarded: // sshd runs each login as this user at first.
		return ClosesWayIn("the user sshd")
	case found.GetUid() == 0:
		return fmt.Errorf("%s has uid 0, and removing it would end all of root's processes", u.Name)
	}
	d.note("its processes are ended and its crontab is removed; %s stays", found.GetHome())
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_RemoveUser{RemoveUser: &executorv1.RemoveUser{Name: u.Name}}})
	return nil
}

func (u *User) after() []ID {
	var ids []ID
	for _, group := range u.allGroups() {
		ids = append(ids, ID{"group", group}, ID{"user", group}) // A user may bring a group of its name.
	}
	return ids
}

func (u *User) absent() bool      { return u.State == Absent }
func (*User) sensitive() []string { return []string{"password_hash"} }
