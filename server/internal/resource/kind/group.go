package kind

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// accountName allows more than useradd does, since a directory such as LDAP may have other rules.
var accountName = regexp.MustCompile(`^[^-+~#:,/\s\pC][^:,/\s\pC]*$`)

// Group is a group of users.
type Group struct {
	Name   string `attr:"name,key" doc:"Its name."`
	GID    *int64 `attr:"gid" doc:"Its number. Files keep the old one if it changes."`
	System bool   `attr:"system" doc:"Whether a new group gets a number from the system range."`
	State  State  `attr:"state" doc:"present (the default) or absent."`
}

// Validate implements Resource.
func (g *Group) Validate() error {
	return cmp.Or(validateAccountName("name", g.Name), validateID("gid", g.GID), g.State.validate())
}

// Probes implements Resource.
func (g *Group) Probes() []*executorv1.Probe {
	probe := groupProbe(g.Name)
	probe.GetGroup().Numbers = g.GID == nil && !g.absent()
	if !g.absent() {
		probe.GetGroup().Gid = decimal(g.GID)
	}
	probe.GetGroup().PrimaryOf = g.absent()
	return []*executorv1.Probe{probe}
}

// Diff implements Resource.
func (g *Group) Diff(in Input) (Diff, error) {
	d := Diff{Effect: Wide}
	found := in.Observed[0].GetGroup()
	oldGID := formatID(found.GetGid())
	d.Guard = slices.ContainsFunc(found.GetMembers(), func(user string) bool { return slices.Contains(in.Logins, user) })
	if g.GID != nil && !g.absent() && !found.GetDirectory() && (!found.GetExists() || formatID(*g.GID) != oldGID) {
		if err := checkNumber(ID{"group", g.Name}, "gid", *g.GID, found.GetGidHolder(), in.Scope); err != nil {
			return d, err
		}
	}
	switch {
	case !found.GetExists() && !g.absent():
		g.create(&d, newNumbering(found.GetNumbers(), g.System, in.Scope))
	case !found.GetExists():
	case g.absent():
		if d.Guard && grantsSudo(g.Name) {
			return d, fmt.Errorf("the user that Suil logs in as is a member of %s, and would lose its right to sudo", g.Name)
		}
		if users := found.GetPrimaryOf(); len(users) > 0 {
			err := missing("it is the primary group of %s: first give each another, or remove them", strings.Join(users, ", "))
			return d, mendedBy(err, changesAccountFiles, func(c Change) bool { return c.ID.Kind == "user" && slices.Contains(users, c.ID.Name) })
		}
		d.change("state", string(Present), string(Absent))
		d.runTool(toolCall("groupdel", "--", g.Name),
			toolCall("groupadd", "--gid", oldGID, "--", g.Name),
			toolCall("gpasswd", "--members", strings.Join(found.GetMembers(), ","), "--", g.Name))
	case g.GID != nil && formatID(*g.GID) != oldGID:
		d.change("gid", oldGID, formatID(*g.GID))
		d.note("files of group %s keep that number", oldGID)
		d.runTool(toolCall("groupmod", "--gid", formatID(*g.GID), "--", g.Name), toolCall("groupmod", "--gid", oldGID, "--", g.Name))
	}
	if found.GetDirectory() && d.Changed() {
		return Diff{}, fromDirectory("group", g.Name, d)
	}
	return d, nil
}

func (g *Group) create(d *Diff, numbers *numbering) {
	d.Creates = true
	d.change("state", string(Absent), string(Present))
	argv := []string{"groupadd"}
	if g.GID != nil {
		d.change("gid", "", formatID(*g.GID))
		argv = append(argv, "--gid", formatID(*g.GID))
	} else {
		argv = append(argv, numbers.options("GID")...)
	}
	if g.System {
		argv = append(argv, "--system")
	}
	d.runTool(toolCall(append(argv, "--", g.Name)...), toolCall("groupdel", "--", g.Name))
}

func (g *Group) absent() bool { return g.State == Absent }

// grantsSudo reports whether a distribution's own sudoers file names a group.
func grantsSudo(group string) bool { return group == "sudo" || group == "wheel" || group == "admin" }

// fromDirectory is the error for changes to an account that is not local to the node.
func fromDirectory(kind, name string, d Diff) error {
	return fmt.Errorf("%s %s comes from a directory such as LDAP, so its %s must be changed there", kind, name, d.Changes[0].GetAttribute())
}

func validateAccountName(attribute, name string) error {
	if !accountName.MatchString(name) || isNumber(name) {
		return invalid(attribute, "%q is not the name of a user or group", name)
	}
	return nil
}

func validateID(attribute string, id *int64) error {
	// The highest number means "no change" to the kernel.
	if id != nil && (*id < 0 || *id >= math.MaxUint32) {
		return invalid(attribute, "must be from 0 to %d", uint32(math.MaxUint32-1))
	}
	return nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func formatID[T int64 | uint32](id T) string { return strconv.FormatInt(int64(id), 10) }
