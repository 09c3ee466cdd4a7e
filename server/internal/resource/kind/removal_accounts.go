package kind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// loginsOwn returns an error if the user is one that Suil logs in as.
func (t traced) loginsOwn(user string) error {
	if slices.Contains(t.Logins, user) {
		return errLoginsOwn
	}
	return nil
}

type userRemover struct{ traced }

func (u userRemover) absent() *User               { return &User{Name: u.name(), State: Absent} }
func (u userRemover) probes() []*executorv1.Probe { return u.absent().Probes() }
func (userRemover) present(in Input) bool         { return in.Observed[0].GetUser().GetExists() }

func (u userRemover) remove(v *Verdict, in Input) error {
	if slices.Contains(u.Logins, u.name()) {
		return errors.New("it is the user that Suil logs in as")
	} else if err := cmp.Or(u.foreign(), u.renumbered(in.Observed[0].GetUser().GetUid())); err != nil {
		return err
	}
	return v.absorb(u.absent(), in)
}

type groupRemover struct{ traced }

func (g groupRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{groupProbe(g.name()), textProbe("/etc/passwd", true)}
}

func (groupRemover) present(in Input) bool { return in.Observed[0].GetGroup().GetExists() }

func (g groupRemover) remove(v *Verdict, in Input) error {
	found := in.Observed[0].GetGroup()
	if err := cmp.Or(g.foreign(), g.renumbered(found.GetGid())); err != nil {
		return err
	}
	members := slices.DeleteFunc(slices.Clone(found.GetMembers()), func(user string) bool { return in.Pruned(membershipID(user, g.name())) })
	for line := range strings.Lines(string(in.Observed[1].GetPath().GetContent())) {
		if fields := strings.Split(line, ":"); len(fields) > 3 && fields[3] == formatID(found.GetGid()) {
			members = append(members, fields[0])
		}
	}
	if members = slices.DeleteFunc(members, func(user string) bool { return in.Pruned(ID{"user", user}) }); len(members) > 0 {
		return fmt.Errorf("it still has members: %s", firstFew(members, ", "))
	}
	return v.absorb(&Group{Name: g.name(), State: Absent}, in)
}

type membershipRemover struct{ traced }

func (m membershipRemover) user() *User { return &User{Name: m.left.GetPartOf().GetName()} }
func (m membershipRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{groupProbe(m.name())}
}

func (m membershipRemover) present(in Input) bool {
	return slices.Contains(in.Observed[0].GetGroup().GetMembers(), m.user().Name) && !declares(m.scope, ID{"group", m.name()}, Absent)
}

func (m membershipRemover) remove(v *Verdict, _ Input) error {
	if err := cmp.Or(m.foreign(), m.loginsOwn(m.user().Name)); err != nil {
		return err
	}
	v.Effect = Wide
	v.change("state", string(Present), string(Absent))
	v.runTool(m.user().gpasswd("--delete", m.name()), m.user().gpasswd("--add", m.name()))
	return nil
}

// primaryRemover only lists a user's primary group, since Suil cannot choose another.
type primaryRemover struct{ traced }

func (p primaryRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{userProbe(p.left.GetPartOf().GetName(), false)}
}

func (p primaryRemover) present(in Input) bool {
	user := in.Observed[0].GetUser()
	return user.GetExists() && (user.GetGroup() == p.name() || formatID(user.GetGid()) == p.name())
}

func (p primaryRemover) remove(*Verdict, Input) error {
	if p.goes(IDOf(p.left.GetPartOf())) && (p.Pruning || p.goes(ID{"group", p.name()})) {
		return errUnremarkable // It goes with the user.
	}
	return errors.New("it is the user's primary group, which only another `group` can replace")
}

// passwordRemover locks a password. A user whom the site still has may have chosen
// another since, which stays. One who has left loses whichever it is.
type passwordRemover struct{ traced }

func (p passwordRemover) userStays() bool { return p.scope.Declares(IDOf(p.left.GetPartOf())) }
func (p passwordRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{userProbe(p.name(), true)}
}

func (p passwordRemover) present(in Input) bool {
	hash := string(in.Observed[0].GetUser().GetPasswordHash())
	return opensAccount(hash) && (!p.userStays() || p.edited(hash) == nil)
}

func (p passwordRemover) remove(v *Verdict, in Input) error {
	if err := cmp.Or(p.foreign(), p.loginsOwn(p.name())); err != nil {
		return err
	}
	old := string(in.Observed[0].GetUser().GetPasswordHash())
	locked := "!" + old
	if p.userStays() {
		locked = noPassword
	}
	v.Effect = Wide
	v.change("state", "usable", "locked")
	v.runTool(setPassword(p.name(), locked), setPassword(p.name(), old))
	return nil
}

type keyRemover struct{ traced }

func (k keyRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{keysProbe(k.name(), authorizedKeysFile)}
}

func (k keyRemover) is(line string) bool { return k.edited(keyIdentity(line)) == nil }

func (k keyRemover) present(in Input) bool {
	return slices.ContainsFunc(splitLines(string(in.Observed[0].GetPath().GetContent())), k.is) && !declares(k.scope, ID{"user", k.name()}, Absent)
}

// remove takes a key from the login only if the site gives it others, as when keys are rotated.
func (k keyRemover) remove(v *Verdict, in Input) error {
	isLogin := slices.Contains(k.Logins, k.name())
	if others, _ := k.scope.byID[IDOf(k.left.GetPartOf())].(*AuthorizedKeys); isLogin && (others == nil || len(others.Keys) == 0) {
		return errLoginsOwn
	} else if err := k.foreign(); err != nil {
		return err
	}
	found := in.Observed[0].GetPath()
	v.Guard = isLogin
	v.change("state", string(Present), string(Absent))
	v.writeText(found, slices.DeleteFunc(splitLines(string(found.GetContent())), k.is).String(), false)
	return nil
}

// markedKeysRemover removes every key from a file that has this site's mark.
type markedKeysRemover struct {
	traced
	keys *AuthorizedKeys
}

func newMarkedKeysRemover(t traced) markedKeysRemover {
	keys := &AuthorizedKeys{User: t.name(), Release: true, dropped: true}
	for _, declared := range t.scope.OfKind("authorized_keys") {
		keys.successors = append(keys.successors, declared.ID.Name)
	}
	return markedKeysRemover{t, keys}
}

func (m markedKeysRemover) probes() []*executorv1.Probe { return m.keys.Probes() }

func (m markedKeysRemover) present(in Input) bool {
	return m.keys.releases(m.keys.state(in.Observed), m.scope)
}

func (m markedKeysRemover) remove(v *Verdict, in Input) error {
	if err := m.loginsOwn(m.name()); err != nil {
		return err
	}
	return v.absorb(m.keys, in)
}
