package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

// Limits for one node, which keep its data within what a data file may hold.
const (
	maxPaths      = 5000
	maxContent    = 256 << 10
	maxAllContent = 2 << 20

	hintNarrow = "ask for less, with a narrower --resource"
)

const (
	typeAbsent    = executorv1.PathType_PATH_TYPE_UNSPECIFIED
	typeFile      = executorv1.PathType_PATH_TYPE_FILE
	typeDirectory = executorv1.PathType_PATH_TYPE_DIRECTORY
	typeSymlink   = executorv1.PathType_PATH_TYPE_SYMLINK
)

var (
	// accountDatabase matches the files that can hold password hashes of any form, and their backups.
	accountDatabase = regexp.MustCompile(`^/etc/(passwd|group|g?shadow|sub[ug]id)-?$`)
	// suilsOwn matches the files that kinds and built-in modules write under names of their own.
	suilsOwn = regexp.MustCompile(`^/etc/(.*/)?(\d+-)?suil-[^/]*$`)
	// kernelPath matches what is not on any disk.
	kernelPath = regexp.MustCompile(`^/(proc|sys)(/|$)`)
)

func fileID(name string) kind.ID { return kind.ID{Kind: kindFile, Name: name} }

func contentProbe(name string) *executorv1.Probe {
	return kind.PathProbe(&executorv1.PathProbe{Path: name, ContentLimit: maxContent})
}

// file is a regular file, by the name that it was asked for.
type file struct {
	name string
	*executorv1.PathState
}

// readPaths describes the paths that were chosen.
func (r *reader) readPaths(ctx context.Context) {
	if len(r.paths) > maxPaths {
		r.fail(fault.TooLarge.Errorf("%d paths match, and the limit is %d", len(r.paths), maxPaths).Hint(hintNarrow))
		return
	}
	names := slices.Sorted(maps.Keys(r.paths))
	var files []file
	firstName := map[string]string{} // by resolved path
	for i, answer := range r.askEach(ctx, names, statProbe) {
		name, found := names[i], r.found(names[i], answer)
		if found == nil || found.GetType() == typeAbsent && !r.paths[name] {
			continue
		}
		if why := r.whyNotPath(name, found, firstName[found.GetPath()]); why != "" {
			r.state.leaveOut(fileID(name), why)
			continue
		}
		firstName[found.GetPath()] = name
		switch found.GetType() {
		case typeAbsent:
			r.state.add(filesFiles, name, record{}.withText("state", "absent").value())
		case typeDirectory:
			r.state.add(filesDirectories, name, metadata(found).value())
		case typeSymlink:
			link := &kind.Symlink{Path: name, Target: found.GetTarget()}
			r.propose(kind.ID{Kind: "symlink", Name: name}, link, filesLinks, record{}.withText("target", link.Target).value())
		case typeFile:
			files = append(files, file{name, found})
		default:
			r.state.leaveOut(fileID(name), "it is a device, a socket or a pipe")
		}
	}
	r.readFiles(ctx, files)
}

// whyNotPath says why a path cannot be in the data at all. Alias is another name of it that already is.
func (r *reader) whyNotPath(name string, found *executorv1.PathState, alias string) string {
	switch {
	case !isLine(name) || !path.IsAbs(name) || path.Clean(name) != name:
		return whyUnprintable
	case alias != "":
		return "it is also " + alias
	case kernelPath.MatchString(found.GetPath()):
		return "it belongs to the kernel"
	case suilsOwn.MatchString(name):
		return "Suil wrote it, from data that the site has or had"
	case name == fstabFile && slices.ContainsFunc(r.candidates, func(c candidate) bool { return c.section == mountsFilesystems }):
		return "the mounts describe it"
	}
	return ""
}

// metadata returns a path's owner, group and mode.
func metadata(found *executorv1.PathState) record {
	name := func(name string, id uint32) string {
		if !isLine(name) {
			name = ""
		}
		return kind.NameOrNumber(name, id)
	}
	return record{}.withText("owner", name(found.GetOwner(), found.GetUid())).withText("group", name(found.GetGroup(), found.GetGid())).
		withText("mode", fmt.Sprintf("%04o", found.GetMode()))
}

// readFiles describes regular files. Content that may not be shown is not fetched.
func (r *reader) readFiles(ctx context.Context, files []file) {
	closed := r.closedFolders(ctx, files)
	var public []string
	room := int64(maxAllContent)
	for _, f := range files {
		why := whyNoContent(f.PathState, closed)
		if why == "" && f.GetSize() > room {
			why = fmt.Sprintf("the files before it hold the %d MiB that are shown of one node", maxAllContent>>20)
		}
		if why != "" {
			r.addWithoutContent(f, why)
			continue
		}
		room -= f.GetSize()
		public = append(public, f.name)
	}
	for i, answer := range r.askEach(ctx, public, contentProbe) {
		f := file{public[i], r.found(public[i], answer)}
		if f.GetType() != typeFile {
			continue
		}
		content := string(f.GetContent())
		why := whyNoContent(f.PathState, closed) // The file may have changed meanwhile.
		if holdsSecret(content) {
			why = whySecret
		}
		if why != "" || !f.GetHasContent() {
			r.addWithoutContent(f, cmp.Or(why, "it cannot be read"))
			continue
		}
		r.state.add(filesFiles, f.name, metadata(f.PathState).with("content", text(content)).value())
		r.declared = append(r.declared, kind.Declared{ID: fileID(f.name), Resource: &kind.File{Path: f.name, Content: &content}})
	}
}

func (r *reader) addWithoutContent(f file, why string) {
	r.state.add(filesFiles, f.name, metadata(f.PathState).value())
	r.state.note(fileID(f.name), "its content is left out: "+why)
}

func whyNoContent(found *executorv1.PathState, closed map[string]bool) string {
	private := kind.Private(found)
	for dir := range kind.Parents(found.GetPath()) {
		private = private || closed[dir]
	}
	switch {
	case private:
		return "not every user can read it"
	case accountDatabase.MatchString(found.GetPath()):
		return "it is the database of accounts"
	case found.GetSize() > maxContent:
		return fmt.Sprintf("it is larger than %d KiB", maxContent>>10)
	}
	return ""
}

// closedFolders says of each directory above the files whether some user cannot enter it.
// The executor's own verdict overlooks a directory in /tmp.
func (r *reader) closedFolders(ctx context.Context, files []file) map[string]bool {
	closed := map[string]bool{}
	for _, f := range files {
		for dir := range kind.Parents(f.GetPath()) {
			closed[dir] = true
		}
	}
	dirs := slices.Sorted(maps.Keys(closed))
	for i, answer := range r.askEach(ctx, dirs, statProbe) {
		closed[dirs[i]] = answer.GetPath() == nil || kind.PrivateFolder(answer.GetPath())
	}
	return closed
}
