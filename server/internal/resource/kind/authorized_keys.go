package kind

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const authorizedKeysFile = ".ssh/authorized_keys"

// AuthorizedKeys is the keys that may log in as a user.
type AuthorizedKeys struct {
	User      string   `attr:"user,key" doc:"The user, whose ~/.ssh/authorized_keys is edited. A link in place of that file or of ~/.ssh is an error."`
	Keys      []string `attr:"keys" doc:"Lines for the file. An entry is known by its key and options, whatever its comment."`
	Exclusive bool     `attr:"exclusive" doc:"Remove every other key. Lines that are not keys stay."`
	Release   bool     `attr:"release" doc:"Remove the keys when the module stops listing any, or stops declaring the resource. With exclusive, Suil marks the file with a comment, to find it again later. If exclusive is then turned off, the mark is removed, and so are the keys that are not listed."`

	// successors are the users who may now have the same home, as after a rename.
	successors []string
}

// Validate implements Resource.
func (a *AuthorizedKeys) Validate() error {
	if a.Keys == nil && !a.Release {
		return invalid("keys", "is required")
	}
	for i, key := range a.Keys {
		if key = strings.TrimSpace(key); strings.ContainsAny(key, "\r\n") || keyIdentity(key) == "" {
			return invalid("keys", "item %d is not one SSH public key", i+1).hint("copy the whole line of a .pub file")
		}
	}
	return nil
}

// keyIdentity returns a line's options and key without its comment, or "" if it holds no key.
func keyIdentity(line string) string {
	key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return ""
	}
	return strings.Join(options, ",") + " " + string(key.Marshal())
}

// Probes implements Resource.
func (a *AuthorizedKeys) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{
		{Kind: &executorv1.Probe_User{User: &executorv1.UserProbe{Name: a.User}}},
		pathProbe(&executorv1.PathProbe{HomeOf: a.User, Path: ".", Follow: true}),
		pathProbe(&executorv1.PathProbe{HomeOf: a.User, Path: ".ssh"}),
		keysProbe(a.User),
	}
	for _, successor := range a.successors {
		probes = append(probes, keysProbe(successor))
	}
	return probes
}

func keysProbe(user string) *executorv1.Probe {
	return pathProbe(&executorv1.PathProbe{HomeOf: user, Path: authorizedKeysFile, ContentLimit: maxEdited})
}

// Diff implements Resource.
func (a *AuthorizedKeys) Diff(in Input) (Diff, error) {
	d := Diff{Guard: slices.Contains(in.Logins, a.User), Vacant: a.onlyReleases()}
	user, home, dir, file := in.Observed[0].GetUser(), in.Observed[1].GetPath(), in.Observed[2].GetPath(), in.Observed[3].GetPath()
	switch {
	case len(a.Keys) == 0 && file.GetType() == typeAbsent:
		return d, nil
	case a.onlyReleases() && !strings.Contains(string(file.GetContent()), markPrefix):
		return d, nil
	case a.onlyReleases() && declares(in.Scope, ID{"user", a.User}, Absent):
		return d, nil // The account goes, and its home stays as it is.
	case slices.ContainsFunc(in.Observed[4:], func(successor *executorv1.Observation) bool { return successor.GetPath().GetPath() == file.GetPath() }):
		return d, nil
	case !user.GetExists():
		return d, missing("the node has no user %q", a.User)
	case home.GetType() != typeDirectory:
		return d, missing("the home directory of %s, %s, does not exist", a.User, home.GetPath())
	case dir.GetType() != typeDirectory && dir.GetType() != typeAbsent:
		return d, inTheWay(dir, typeDirectory)
	}
	old, err := textOf(file)
	if err != nil {
		return d, err
	}

	owned := func(mode uint32) *executorv1.Metadata {
		return &executorv1.Metadata{Uid: &user.Uid, Gid: &user.Gid, Mode: &mode}
	}
	if dir.GetType() == typeAbsent {
		d.changePath(dir, owned(0o700)).Becomes = &executorv1.ChangePath_Directory{Directory: true}
	} else if d.comparePermissions(dir, user, 0o700) {
		d.changePath(dir, owned(0o700))
	}
	var metadata *executorv1.Metadata
	if file.GetType() == typeAbsent || d.comparePermissions(file, user, privateMode) {
		metadata = owned(privateMode)
	}
	if text := a.edit(splitLines(old), markOf(in.Module, file.GetPath())).String(); text != old {
		d.compareText(file, text)
		d.write(file, metadata, inline(text))
	} else if metadata != nil {
		d.changePath(file, metadata)
	}
	return d, nil
}

// comparePermissions reports whether sshd's StrictModes would ignore a path,
// and if so records that the user becomes its owner.
func (d *Diff) comparePermissions(found *executorv1.PathState, user *executorv1.UserState, mode Mode) bool {
	if found.GetMode()&0o022 == 0 && (found.GetUid() == 0 || found.GetUid() == user.GetUid()) {
		return false
	}
	d.change("permissions",
		fmt.Sprintf("%s is %s, uid %d", found.GetPath(), Mode(found.GetMode()), found.GetUid()),
		fmt.Sprintf("%s, uid %d", mode, user.GetUid()))
	return true
}

func (a *AuthorizedKeys) edit(text lines, mark string) lines {
	wanted := make(map[string]bool)
	for _, key := range a.Keys {
		wanted[keyIdentity(key)] = true
	}
	isMark := func(line string) bool { return strings.HasPrefix(line, markPrefix) }
	marked := slices.ContainsFunc(text, isMark)
	releasing := a.Release && !a.Exclusive && marked
	marking := a.Release && a.Exclusive && !slices.ContainsFunc(text, func(line string) bool { return bare(line) == mark })
	listed := make(map[string]bool)
	text = slices.DeleteFunc(text, func(line string) bool {
		id := keyIdentity(line)
		listed[id] = true
		if id == "" {
			return (releasing || marking) && isMark(line)
		}
		return (a.Exclusive || releasing) && !wanted[id]
	})
	if marking {
		text = slices.Insert(text, 0, mark+text.ending())
	}
	for _, key := range a.Keys {
		if id := keyIdentity(key); !listed[id] {
			listed[id] = true
			text = text.add(strings.TrimSpace(key))
		}
	}
	return text
}

// onlyReleases reports whether the resource asks nothing of a file that is not marked.
func (a *AuthorizedKeys) onlyReleases() bool { return a.Release && !a.Exclusive && len(a.Keys) == 0 }

func (a *AuthorizedKeys) after() []ID { return []ID{{"user", a.User}} }
func (a *AuthorizedKeys) owned() bool { return a.Release }

func (*AuthorizedKeys) release(user string, scope *Scope) Resource {
	a := &AuthorizedKeys{User: user, Release: true}
	for _, declared := range scope.OfKind("authorized_keys") {
		a.successors = append(a.successors, declared.ID.Name)
	}
	return a
}
