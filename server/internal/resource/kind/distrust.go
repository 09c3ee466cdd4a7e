package kind

import (
	"cmp"
	"fmt"
	"path"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
)

// cron and sudo ignore a file that anyone but root could have written. A new owner or mode
// would have them obey it, so no resource mends those unless it also decides the content.

const (
	groupWrite = 0o020
	worldWrite = 0o002
)

// ignoredBy returns the program that ignores a file for having this owner and mode, or "".
func ignoredBy(name string, uid, gid, mode uint32) string {
	open := uid != 0 || mode&worldWrite != 0
	switch dir := path.Dir(name); {
	case (name == "/etc/crontab" || dir == "/etc/cron.d") && (open || mode&groupWrite != 0):
		return "cron"
	case dir == "/var/spool/cron/crontabs" && mode&(groupWrite|worldWrite) != 0:
		return "cron"
	case (name == "/etc/sudoers" || dir == "/etc/sudoers.d") && (open || mode&groupWrite != 0 && gid != 0):
		return "sudo"
	}
	return ""
}

// revives reports whether new metadata would bring into force a file that others could write. The
// resource must then leave that file as it is, and fails unless the run replaces or removes it.
// declared is the file's name before links are resolved.
func (d *Diff) revives(declared string, found *executorv1.PathState, want *executorv1.Metadata) bool {
	reader := func(uid, gid, mode uint32) string {
		return cmp.Or(ignoredBy(declared, uid, gid, mode), ignoredBy(found.GetPath(), uid, gid, mode))
	}
	uid, gid, mode := found.GetUid(), found.GetGid(), found.GetMode()
	program := reader(uid, gid, mode)
	if found.GetType() != typeFile || program == "" || reader(*cmp.Or(want.Uid, &uid), *cmp.Or(want.Gid, &gid), *cmp.Or(want.Mode, &mode)) != "" {
		return false
	}
	state := fmt.Sprintf("uid %d, mode %s", uid, Mode(mode))
	err := fault.Errorf("%s ignores %s, which others could write (%s), and would obey it once that is mended", program, found.GetPath(), state).
		Hint("read it, and then remove it, mend it by hand, or declare its content, owner and mode")
	d.Ineffective = cmp.Or(d.Ineffective, mendedBy(err, decidesContent(declared, found.GetPath())))
	return true
}

// decidesContent is a change that may replace or remove the file with these names.
func decidesContent(names ...string) remedy {
	return func(c Change) bool {
		return !Adjusts(c.Resource) && !IsEdit(c.Resource) && c.Touches(names)
	}
}
