package disk

import (
	"fmt"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's own limit on the links in one path.
const maxLinks = 40

// place is a path, resolved: its directory, and what is there under its name.
type place struct {
	dir, found *entry
	// via holds the links that were followed on the way.
	via []string
	// made holds the parents that were missing, outermost first.
	made []string
	// changed says that the path is no longer what was found, whatever fails afterwards.
	changed bool
}

func (p *place) name() string { return path.Base(p.found.path) }

func (p *place) close() {
	p.dir.close()
	p.found.close()
}

// walker resolves a path one name at a time.
type walker struct {
	dir *entry
	// links holds the links followed so far.
	links []string
	// made holds the directories made so far.
	made []string
	// trusting follows anybody's links. Such a walk may only tell a name.
	trusting bool
	// allowed, if set, says which paths the walk may touch.
	allowed func(string) bool
}

// walkFlag alters how a path is resolved.
type walkFlag int

const (
	// followLast follows a link at the end of the path, as well as those on the way.
	followLast walkFlag = 1 << iota
	// makeParents makes the directories that are missing.
	makeParents
)

// flagIf returns flag if the condition holds.
func flagIf(condition bool, flag walkFlag) walkFlag {
	if condition {
		return flag
	}
	return 0
}

func locate(p string, flags walkFlag) (*place, error) {
	return new(walker).locate(p, flags)
}

func (w *walker) locate(p string, flags walkFlag) (*place, error) {
	if !path.IsAbs(p) {
		return nil, fmt.Errorf("%q is not an absolute path", p)
	}
	w.dir = new(entry)
	found, err := w.find(p, flags)
	if err != nil {
		w.dir.close()
		return nil, err
	}
	return &place{dir: w.dir, found: found, via: w.links, made: w.made}, nil
}

// leadsTo returns where a link at p would lead in the end if it had this target, or "" if it could
// not be followed. It also reports whether that is because the way leads back to p.
func (p *place) leadsTo(target string) (final string, loops bool) {
	if !path.IsAbs(target) {
		target = p.dir.path + "/" + target // Not cleaned, since ".." may follow a link.
	}
	w := &walker{trusting: true, allowed: func(next string) bool {
		loops = next == p.found.path
		return !loops
	}}
	end, err := w.locate(target, followLast)
	if err != nil {
		return "", loops
	}
	defer end.close()
	return end.found.path, false
}

// find returns what is at p, and leaves the walker in the directory holding it.
func (w *walker) find(p string, flags walkFlag) (*entry, error) {
	if path.IsAbs(p) {
		root, err := openEntry(unix.AT_FDCWD, "/", "/")
		if err != nil {
			return nil, err
		}
		w.enter(root)
	}
	names := strings.FieldsFunc(p, func(r rune) bool { return r == '/' })
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range names[:len(names)-1] {
		dir, err := w.step(name, followLast)
		if err == nil && flags&makeParents != 0 && dir.typ != typeDirectory {
			dir, err = w.makeParent(dir)
		}
		if err != nil {
			return nil, err
		}
		w.enter(dir)
	}
	return w.step(names[len(names)-1], flags)
}

func (w *walker) enter(dir *entry) {
	w.dir.close()
	w.dir = dir
}

func (w *walker) step(name string, flags walkFlag) (*entry, error) {
	if next := path.Join(w.dir.path, name); w.allowed != nil && !w.allowed(next) {
		return nil, fmt.Errorf("%s is out of bounds", next)
	}
	e, err := w.dir.child(name)
	if err != nil || flags&followLast == 0 || e.typ != typeSymlink {
		return e, err
	}
	defer e.close()
	return w.follow(e)
}

// follow returns a symbolic link's target. It refuses an ordinary user's link to something that this
// user does not own, which could trick the executor into changing it.
func (w *walker) follow(link *entry) (*entry, error) {
	if w.links = append(w.links, link.path); len(w.links) > maxLinks {
		return nil, link.fail("follow", unix.ELOOP)
	}
	target, err := link.target()
	if err != nil {
		return nil, err
	}
	found, err := w.find(target, followLast)
	if err != nil {
		return nil, err
	}
	owned := found
	if found.typ == typeAbsent {
		owned = w.dir
	}
	uid := link.stat.Uid
	if w.trusting || uid == 0 || int(uid) == os.Geteuid() || (owned.typ != typeAbsent && owned.stat.Uid == uid) {
		return found, nil
	}
	found.close()
	return nil, fmt.Errorf("%s is a symbolic link of user %d to %s, which is not theirs: refusing to follow it", link.path, uid, found.path)
}

// makeParent makes a directory where the walk found none.
func (w *walker) makeParent(found *entry) (*entry, error) {
	if found.typ != typeAbsent || w.dir.typ != typeDirectory {
		found.close()
		return nil, found.fail("make directory", unix.ENOTDIR)
	}
	w.made = append(w.made, found.path)
	return makeDirectory(&place{dir: w.dir, found: found}, nil)
}
