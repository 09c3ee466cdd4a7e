package kind

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	typeAbsent    = executorv1.PathType_PATH_TYPE_UNSPECIFIED
	typeFile      = executorv1.PathType_PATH_TYPE_FILE
	typeDirectory = executorv1.PathType_PATH_TYPE_DIRECTORY
	typeSymlink   = executorv1.PathType_PATH_TYPE_SYMLINK
)

func typeName(t executorv1.PathType) string {
	names := map[executorv1.PathType]string{typeAbsent: "absent", typeFile: "file", typeDirectory: "directory", typeSymlink: "symlink"}
	return cmp.Or(names[t], "special file")
}

// validatePath refuses a path that is not absolute and clean. That catches
// "/srv/" + name when name is empty.
func validatePath(attribute, p string) error {
	switch {
	case !path.IsAbs(p):
		return invalid(attribute, "%q is not an absolute path", p)
	case p == "/" || path.Clean(p) != p:
		return invalid(attribute, `%q has an empty part, "." or ".."`, p).
			hint("drop a trailing slash, or look for a variable that is empty")
	case strings.Contains(p, "\x00"):
		return invalid(attribute, "must not hold a NUL byte")
	}
	return nil
}

func validatePaths(attribute string, paths []string) error {
	for _, p := range paths {
		if err := validatePath(attribute, p); err != nil {
			return err
		}
	}
	return nil
}

// controlsLogin reports whether a wrong file at p could keep Suil from logging
// in or escalating.
func controlsLogin(p string) bool {
	for _, prefix := range []string{
		"/etc/ssh/", "/etc/default/ssh/", "/etc/sysconfig/sshd/", "/etc/systemd/system/ssh.", "/etc/systemd/system/sshd.",
		"/etc/sudoers", "/etc/sudo.conf", "/etc/nftables", "/etc/pam.d/", "/etc/security/", "/etc/hosts.allow/", "/etc/hosts.deny/",
		"/etc/passwd/", "/etc/shadow/", "/etc/group/", "/etc/nsswitch.conf/", "/etc/nologin/",
	} {
		if strings.HasPrefix(p+"/", prefix) {
			return true
		}
	}
	switch p {
	case "/home", "/etc", "/usr", "/usr/bin", "/usr/sbin", "/usr/bin/sudo", "/usr/sbin/sshd", "/etc/shells":
		return true
	}
	return path.Base(p) == ".ssh" || strings.Contains(p, "/.ssh/authorized_keys")
}

// containers returns the resources that would hold a path, if declared.
func containers(p string) []ID {
	ids := []ID{{"mount", p}}
	for dir := range Parents(p) {
		ids = append(ids, ID{"directory", dir}, ID{"symlink", dir}, ID{"mount", dir}, ID{"archive", dir}, ID{"tree", dir}, homeID(dir))
	}
	return ids
}

// changePath adds an operation on a path, which expects to find what was
// observed. The caller says what the path becomes.
func (d *Diff) changePath(found *executorv1.PathState, metadata *executorv1.Metadata) *executorv1.ChangePath {
	change := &executorv1.ChangePath{
		Path:     found.GetPath(),
		Expect:   &executorv1.Expectation{Type: found.GetType(), Sha256: found.GetSha256()},
		Metadata: metadata,
	}
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_ChangePath{ChangePath: change}})
	return change
}

// create records that a path is created, or changes its type.
func (d *Diff) create(found *executorv1.PathState) {
	d.change("state", typeName(found.GetType()), string(Present))
}

// remove removes what was found at a path, if anything.
func (d *Diff) remove(found *executorv1.PathState) {
	if found.GetType() != typeAbsent {
		d.change("state", string(Present), string(Absent))
		d.unlink(found)
	}
}

func (d *Diff) unlink(found *executorv1.PathState) {
	d.changePath(found, nil).Becomes = &executorv1.ChangePath_Absent{Absent: true}
}

// checkType returns an error unless the path has the wanted type, or may be given it.
func checkType(found *executorv1.PathState, want executorv1.PathType, follow *bool) error {
	switch t := found.GetType(); {
	case t == want, t == typeAbsent, t == typeSymlink && follow != nil:
		return nil
	case t == typeSymlink:
		return fmt.Errorf("%s is a symbolic link to %s: say follow = True to go through it, or follow = False to replace it",
			found.GetPath(), found.GetTarget())
	}
	return inTheWay(found, want)
}

// inTheWay is the error for a path that has the wrong type.
func inTheWay(found *executorv1.PathState, want executorv1.PathType) error {
	return fmt.Errorf("%s is a %s, not a %s", found.GetPath(), typeName(found.GetType()), typeName(want))
}

// Ownership is the attributes that say who owns a path.
type Ownership struct {
	Owner Account `attr:"owner,meta" doc:"The user who owns it."`
	Group Account `attr:"group,meta" doc:"The group that owns it."`
}

func (o Ownership) ownership() Ownership { return o }

func (o Ownership) probe() *executorv1.Probe {
	owner := &executorv1.OwnerProbe{Owner: string(o.Owner), Group: string(o.Group)}
	return &executorv1.Probe{Kind: &executorv1.Probe_Owner{Owner: owner}}
}

func (o Ownership) accounts() []ID {
	return []ID{{"user", string(o.Owner)}, {"group", string(o.Group)}}
}

// metadata returns the wanted owner in the node's numbers, and the wanted mode.
func (o Ownership) metadata(numbers *executorv1.OwnerState, mode *Mode) (*executorv1.Metadata, error) {
	if o.Owner != "" && numbers.Uid == nil {
		return nil, noAccount("user", string(o.Owner))
	}
	if o.Group != "" && numbers.Gid == nil {
		return nil, noAccount("group", string(o.Group))
	}
	return &executorv1.Metadata{Uid: numbers.Uid, Gid: numbers.Gid, Mode: (*uint32)(mode)}, nil
}

// compareMetadata records how a path's owner and mode differ from those wanted.
func (d *Diff) compareMetadata(found *executorv1.PathState, o Ownership, want *executorv1.Metadata) {
	compare := func(attribute string, have uint32, want *uint32, before, after string) {
		switch {
		case want == nil:
		case found.GetType() != typeFile && found.GetType() != typeDirectory:
			d.change(attribute, "", after)
		case have != *want:
			d.change(attribute, before, after)
		}
	}
	compare("owner", found.GetUid(), want.Uid, NameOrNumber(found.GetOwner(), found.GetUid()), string(o.Owner))
	compare("group", found.GetGid(), want.Gid, NameOrNumber(found.GetGroup(), found.GetGid()), string(o.Group))
	compare("mode", found.GetMode(), want.Mode, Mode(found.GetMode()).String(), Mode(want.GetMode()).String())
}

// NameOrNumber returns what to call a user or a group, which may have no name on its node.
func NameOrNumber(name string, number uint32) string { return cmp.Or(name, formatID(number)) }
