package snapshot

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
)

// maxLinkDepth is how many links one path may pass through.
const maxLinkDepth = 16

var (
	errLinkOut  = errors.New("is not among the site's own files")
	errLinkLoop = errors.New("leads round in a circle")
)

// listing is the files and symbolic links found in a folder or a commit. Links are resolved
// within the listing, never on disk, so none can lead outside the site.
type listing struct {
	blobs map[string]blob
	links map[string]string
	held  budget
	// listed is the size of the files that Git has listed, read or not.
	listed int64
}

func newListing() *listing { return &listing{blobs: map[string]blob{}, links: map[string]string{}} }

// flatten returns the files, with a copy of its target in place of each link.
func (l *listing) flatten() (map[string]blob, error) {
	if len(l.links) == 0 {
		return l.blobs, nil
	}
	f := flattener{listing: l, out: maps.Clone(l.blobs)}
	f.paths = slices.AppendSeq(slices.Collect(maps.Keys(l.blobs)), maps.Keys(l.links))
	slices.Sort(f.paths)
	var problems problem.List
	for link, target := range l.links {
		err := f.copy(link, link, 0)
		if errors.Is(err, ErrTooLarge) {
			return nil, err
		} else if err != nil {
			problems.Add(problem.Errorf(problem.Pos{File: link}, "the link's target %q %w", target, err).
				Hint("a link must be relative, and lead to a file under data, modules, files or templates"))
		}
	}
	return f.out, problems.Err()
}

type flattener struct {
	*listing
	paths []string // of files and links, sorted
	out   map[string]blob
}

// copy copies the file or folder at the path from to the path to.
func (f *flattener) copy(to, from string, depth int) error {
	hops := depth
	from, err := f.resolve(from, &hops)
	if err != nil {
		return err
	}
	if b, ok := f.blobs[from]; ok {
		if f.out[to] = b; len(f.out) > maxFiles {
			return errTooMany
		}
		return nil
	}
	if strings.HasPrefix(to, from+"/") {
		return errLinkLoop
	}
	first, _ := slices.BinarySearch(f.paths, from+"/")
	end, _ := slices.BinarySearch(f.paths, from+string('/'+1))
	if first == end {
		return errLinkOut
	}
	for _, inner := range f.paths[first:end] {
		if name := to + inner[len(from):]; belongs(name) {
			if err := f.copy(name, inner, hops); err != nil {
				return err
			}
		}
	}
	return nil
}

// resolve follows every link in a path, counting them in hops.
func (f *flattener) resolve(name string, hops *int) (string, error) {
	at := "."
	for part := range strings.SplitSeq(name, "/") {
		if at = path.Join(at, part); at == ".." {
			return "", errLinkOut
		}
		target, isLink := f.links[at]
		if !isLink {
			continue
		}
		if path.IsAbs(target) {
			return "", errLinkOut
		}
		if *hops++; *hops > maxLinkDepth {
			return "", errLinkLoop
		}
		var err error
		if at, err = f.resolve(path.Dir(at)+"/"+target, hops); err != nil {
			return "", err
		}
	}
	return at, nil
}
