package inspect

import (
	"context"
	"regexp"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

const fstabFile = "/etc/fstab"

var (
	// credential matches a mount option that gives a password or a key, as those of CIFS and Ceph can.
	credential = regexp.MustCompile(`^(pass|passwd|password2?|secret)=|^user(name)?=.*%`)
	// systemMount matches the mount points that the system looks after.
	systemMount = regexp.MustCompile(`^/((proc|sys|dev|run)(/|$)|$)`)
)

// readMounts describes the file systems of /etc/fstab.
func (r *reader) readMounts(ctx context.Context) {
	if len(r.patternsOf(kindMount)) == 0 {
		return
	}
	fstab := r.found(fstabFile, r.ask(ctx, databaseProbe(fstabFile))[0])
	if kind.Private(fstab) {
		r.state.leaveOut(kind.ID{Kind: kindMount, Name: "*"}, "not every user can read "+fstabFile)
		return
	}
	listed := map[string]bool{}
	for _, m := range kind.MountsIn(string(fstab.GetContent())) {
		id := kind.ID{Kind: kindMount, Name: m.Path}
		switch listed[m.Path] = true; {
		case !r.selects(kindMount, m.Path):
			continue
		case m.Path == "/":
			r.state.leaveOut(id, "Suil does not manage the root file system")
			continue
		case slices.ContainsFunc(m.Options, credential.MatchString):
			r.state.note(id, "its options are left out: they hold a password")
			m.Options = nil
		}
		item := record{}.withText("source", m.Source).withText("type", m.Type)
		if m.Options != nil {
			item = item.with("options", texts(m.Options))
		}
		r.propose(id, m, mountsFilesystems, item.value())
	}
	for _, m := range r.facts(ctx).GetMounts() {
		if point := m.GetPath(); !listed[point] && !systemMount.MatchString(point) && r.selects(kindMount, point) {
			r.state.leaveOut(kind.ID{Kind: kindMount, Name: point}, "it is not in "+fstabFile+", and an apply would add it")
		}
	}
}
