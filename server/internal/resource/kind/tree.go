package kind

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/exclusion"
	"suil.dev/suil/server/internal/site/snapshot"
)

// Tree is a folder of the site, copied into a directory.
type Tree struct {
	Path   string  `attr:"path,key" doc:"The directory's absolute path. Missing parents are made."`
	Source *Folder `attr:"source" doc:"A folder under files/, of the module or site."`
	Purge  bool    `attr:"purge,meta" doc:"Remove what the source lacks, unless it is excluded or another resource manages it."`
	Exclusion
	Ownership
	FileMode *ModeRule `attr:"file_mode,meta" doc:"The mode of its files. A new file without one is 0644, or 0755 if the source is executable."`
	DirMode  *ModeRule `attr:"dir_mode,meta" doc:"The mode of its directories, and its own. A new directory without one is 0755."`
	Set
	Loss
}

// Validate implements Resource.
func (t *Tree) Validate() error {
	if t.Source == nil {
		return invalid("source", "is required")
	}
	return cmp.Or(validatePath("path", t.Path), t.Exclusion.validate(), t.Set.validate())
}

func (t *Tree) members() layout { return t.without(t.Source.members) }

// member returns the member of that name, unless it is excluded.
func (t *Tree) member(name string) (_ Member, found bool) {
	m, found := t.Source.members.find(name)
	return m, found && !t.excludes(name, m.isDirectory())
}

// FileAt returns the content that the tree gives the file at an absolute path, or nil.
func (t *Tree) FileAt(p string) *Blob {
	name, inside := strings.CutPrefix(p, t.Path+"/")
	if m, found := t.member("/" + name); inside && found {
		return m.Content
	}
	return nil
}

func (t *Tree) excludes(name string, isDirectory bool) bool {
	return exclusion.New(t.Exclude).Excludes(name[1:], isDirectory)
}

// Probes implements Resource. None depends on the answer to another, so all travel in one exchange.
func (t *Tree) Probes() []*executorv1.Probe {
	root := &executorv1.PathProbe{Path: t.Path, Follow: true}
	if t.Purge {
		root.Listing, root.Unlisted = executorv1.Listing_LISTING_TREE, t.Exclude
	}
	probes := []*executorv1.Probe{t.probe(), PathProbe(root)}
	for _, m := range t.members()[1:] {
		probe := &executorv1.PathProbe{Path: t.Path + m.Name, Hash: m.Content != nil}
		if m.Content != nil && m.Content.Size <= maxShown {
			probe.ContentLimit, probe.WantedSha256 = maxShown, m.Content.SHA256
		}
		probes = append(probes, PathProbe(probe))
	}
	return probes
}

// Diff implements Resource.
func (t *Tree) Diff(in Input) (Diff, error) {
	root := in.Observed[1].GetPath()
	s := &treeSync{
		Tree: t, diff: Diff{Set: t.Set}, root: root, owner: in.Observed[0].GetOwner(),
		others: in.Scope.inside(ID{"tree", t.Path}, root.GetPath()), written: summary{most: maxNamed}, cleared: make(map[string]bool),
	}
	if root.GetType() != typeDirectory && root.GetType() != typeAbsent {
		return s.diff, inTheWay(root, typeDirectory)
	}

	// What is no longer wanted goes last, so that no file of the old version refers to one that has gone.
	obstacles, strays := s.unwanted(in.Scope)
	s.remove(obstacles)
	for i, m := range t.members() {
		if err := s.place(m, in.Observed[1+i].GetPath()); err != nil {
			return s.diff, err
		}
	}
	s.written.finish(&s.diff, "members")
	s.remove(strays)
	s.diff.Guard = s.diff.altersLogin(in.Logins)
	return s.diff, nil
}

// treeSync is one diff of a tree, in the making.
type treeSync struct {
	*Tree
	diff   Diff
	root   *executorv1.PathState
	owner  *executorv1.OwnerState
	others inside

	written summary
	// shown is the size of the text diffs so far.
	shown int
	// cleared holds the names at which nothing is left, by the time that their members are placed.
	cleared map[string]bool
}

// place compares one member. Its parent has been placed already.
func (s *treeSync) place(m Member, found *executorv1.PathState) error {
	own, err := s.others.leave(m)
	if err != nil {
		return err
	}
	p := path.Join(s.root.GetPath(), m.Name)
	if s.cleared[m.Name] || s.cleared[path.Dir(m.Name)] {
		s.cleared[m.Name], found = true, &executorv1.PathState{Path: p}
	}
	exists := found.GetType() != typeAbsent
	switch {
	case own.skips(found):
		return nil
	case found.GetPath() != p:
		return fmt.Errorf("a symbolic link takes %s to %s", p, found.GetPath())
	case exists && found.GetType() != typeOf(m) && s.Purge:
		return inTheWay(found, typeOf(m))
	case exists && found.GetType() != typeOf(m):
		return fmt.Errorf("%w: exclude it, or say purge = True to replace it", inTheWay(found, typeOf(m)))
	}

	metadata, err := s.metadata(s.owner, nil)
	if err != nil {
		return err
	}
	if metadata.Mode = (*uint32)(s.modeOf(m, found, metadata)); exists && own != everything {
		metadata.Reset()
	}
	first := len(s.diff.Changes)
	if err := s.diff.ensureMember(m, found, s.Ownership, metadata); err != nil {
		return err
	}
	if found.GetHasContent() && found.GetSha256() != m.Content.SHA256 && !s.written.full() {
		if err := s.show(s.diff.Changes[first], m, found); err != nil {
			return err
		}
	}
	s.written.add(&s.diff, first, found)
	return nil
}

func typeOf(m Member) executorv1.PathType {
	if m.isDirectory() {
		return typeDirectory
	}
	return typeFile
}

// show adds a text diff to a change of content. Together they take no more room than that of one file may.
func (s *treeSync) show(change *suilv1.Change, m Member, found *executorv1.PathState) error {
	text, err := readBlob(m.Content)
	if err != nil {
		return fmt.Errorf("read the source of %s: %w", found.GetPath(), err)
	}
	if diff := textDiff(found, text); s.shown+len(diff) <= maxShown {
		change.Diff, s.shown = diff, s.shown+len(diff)
	}
	return nil
}

// modeOf returns the mode that a member is to have with its wanted owner, or nil to leave that to the node.
func (t *Tree) modeOf(m Member, found *executorv1.PathState, owner *executorv1.Metadata) *Mode {
	if m.isDirectory() {
		return t.DirMode.of(found, typeDirectory, newDirectoryMode)
	}
	mode := m.Mode
	if found.GetType() == typeFile {
		mode = modeAfterChown(found, owner)
		if m.isProgram() && mode&enterBits == 0 {
			mode |= mode & readBits >> 2 // Whoever may read it may run it.
		}
	}
	if t.FileMode != nil {
		mode = t.FileMode.apply(mode, false)
	}
	return &mode
}

func (t *Tree) ruleFor(m Member) *ModeRule {
	if m.isDirectory() {
		return t.DirMode
	}
	return t.FileMode
}

// unwanted returns the entries that a purge removes, each directory before what it holds.
// The obstacles are where a member of another type belongs.
func (s *treeSync) unwanted(scope *Scope) (obstacles, strays []*executorv1.DirectoryEntry) {
	stays := s.staying(scope)
	for _, e := range s.root.GetEntries() {
		name := "/" + e.GetPath()
		if _, isMember := s.member(name); stays[name] {
			continue
		} else if isMember || s.cleared[path.Dir(name)] {
			s.cleared[name], obstacles = true, append(obstacles, e)
		} else {
			strays = append(strays, e)
		}
	}
	return obstacles, strays
}

// staying returns the names of the entries that a purge leaves.
func (s *treeSync) staying(scope *Scope) map[string]bool {
	patterns := exclusion.New(s.Exclude)
	stays, whole := make(map[string]bool), make(map[string]bool)
	for _, e := range s.root.GetEntries() {
		name := "/" + e.GetPath()
		p := path.Join(s.root.GetPath(), name)
		m, isMember := s.Source.members.find(name)
		switch {
		case whole[path.Dir(name)], s.others.owns(name), scope.holdsKeys(p):
			whole[name] = true
		case snapshot.Private(path.Base(name)): // No source can have it, so its absence there says nothing.
			whole[name] = true
		case patterns.Excludes(e.GetPath(), e.GetType() == typeDirectory || isMember && m.isDirectory()):
			whole[name] = true
		case isMember && e.GetType() == typeOf(m), scope.manages(p), scope.manages(s.Path + name):
		case e.GetMountPoint():
			s.diff.note("%s is not purged: something is mounted on it", p)
		default:
			continue
		}
		for ; !stays[name]; name = path.Dir(name) {
			stays[name] = true
		}
	}
	return stays
}

// remove removes entries, and names the first few that go.
func (s *treeSync) remove(entries []*executorv1.DirectoryEntry) {
	first := len(s.diff.Changes)
	s.diff.removeEntries(s.root, entries)
	if more := len(entries) - maxNamed; more > 0 {
		s.diff.Changes = s.diff.Changes[:first+maxNamed]
		s.diff.change("entries", fmt.Sprintf("%d more", more), string(Absent))
	}
}

func (t *Tree) paths() []string { return []string{t.Path} }
func (t *Tree) sweeps() bool    { return true }
func (t *Tree) guarded() bool   { return controlsLogin(t.Path) }

func (t *Tree) after() []ID {
	return slices.Concat(containers(t.Path), t.accounts(), []ID{{"directory", t.Path}, {"symlink", t.Path}, homeID(t.Path)})
}

// shares allows a link at the path, since a tree goes through that.
func (t *Tree) shares(other Resource) bool {
	_, isLink := other.(*Symlink)
	return isLink && !isAbsent(other) || onlyContains(other)
}

// providers returns the trees of the catalogue that have a member at a path.
func (s *Succession) providers(p string) (trees []Declared) {
	for dir := range Parents(p) {
		for _, d := range s.owners[dir] {
			if provides(d.Resource, p[len(dir):]) {
				trees = append(trees, d)
			}
		}
	}
	return trees
}
