// Package references finds the paths that some accounts and files lead to: through
// links, through bind mounts, and through the paths that each file's text mentions.
package references

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/accounts"
	"suil.dev/suil/executor/internal/mounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// A reference may lead the search anywhere, so it has limits.
const (
	maxPaths = 5000
	maxBytes = 16 << 20
	maxLinks = 40
)

var (
	errTooMuch = errors.New("there is too much to search")
	errRemote  = errors.New("the search leads to a network file system")
)

// Observe answers a ReferencesProbe.
func Observe(ctx context.Context, probe *executorv1.ReferencesProbe) (*executorv1.ReferencesState, error) {
	table, err := mounts.Read()
	if err != nil {
		return nil, err
	}
	s := &search{probe: probe, mounts: table, isLocal: table.Local(), found: map[string]bool{}, visited: map[string]bool{}, targets: map[string]string{}}
	var shells []string
	for _, name := range probe.GetUsers() {
		if user, err := accounts.LookupUser(ctx, name); err == nil {
			s.homes, shells = append(s.homes, user.Home), append(shells, user.Shell)
		} else if !errors.Is(err, accounts.ErrUnknown) {
			return nil, err
		}
	}

	for _, home := range s.homes {
		s.note(s.resolve(home))
		for _, name := range probe.GetInHome() {
			s.expand("/", split(path.Join(home, name)))
		}
	}
	for _, pattern := range slices.Concat(shells, probe.GetRoots()) {
		s.expand("/", split(pattern))
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	return &executorv1.ReferencesState{Paths: slices.Sorted(maps.Keys(s.found))}, nil
}

// A search passes over whatever it cannot read. It gives up at a network file system, which could hang it.
type search struct {
	probe   *executorv1.ReferencesProbe
	homes   []string
	mounts  mounts.Table
	isLocal func(string) bool

	found, visited map[string]bool
	// targets holds where each path that was looked at links to, or "".
	targets map[string]string
	read    int64
	remote  bool
}

// err returns why the search cannot go on, or nil.
func (s *search) err() error {
	switch {
	case s.remote:
		return errRemote
	case len(s.targets) > maxPaths || s.read > maxBytes:
		return errTooMuch
	}
	return nil
}

func split(name string) []string { return strings.Split(path.Clean("/" + name)[1:], "/") }

// expand visits all that matches a pattern below dir. The start of the pattern counts too, since more may come to match.
func (s *search) expand(dir string, pattern []string) {
	first := slices.IndexFunc(pattern, func(name string) bool { return strings.Contains(name, "*") })
	if first < 0 {
		s.visit(path.Join(dir, path.Join(pattern...)))
		return
	}
	dir = s.resolve(path.Join(dir, path.Join(pattern[:first]...)))
	s.note(dir)
	if s.err() != nil || dir == "/" || s.isOpaque(dir+"/") {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := path.Match(pattern[first], entry.Name()); matches && s.err() == nil {
			s.expand(path.Join(dir, entry.Name()), pattern[first+1:])
		}
	}
}

// visit notes a path and, if that is a file, follows what it mentions.
func (s *search) visit(name string) {
	name = s.resolve(name)
	if s.visited[name] || s.err() != nil {
		return
	}
	s.visited[name] = true
	wanted := s.note(name)
	if s.isOpaque(name + "/") {
		return
	}
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return
	}
	if wanted { // It may mention the files beside it by their names alone.
		s.note(path.Dir(name))
	}
	for _, mention := range s.mentionsIn(name) {
		s.expand("/", split(mention))
	}
}

func (s *search) isOpaque(name string) bool { return hasPrefix(name, s.probe.GetOpaque()) }

// note adds those of a path's names that the probe wants, and reports whether there were any.
func (s *search) note(name string) (wanted bool) {
	for _, name := range append(s.mounts.Aliases(name), name) {
		if hasPrefix(name+"/", s.probe.GetWanted()) {
			s.found[name], wanted = true, true
		}
	}
	return wanted
}

func hasPrefix(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// resolve follows the links in a path, even if they lead to nothing.
func (s *search) resolve(name string) string {
	resolved := "/"
	for links, todo := 0, strings.Split(name, "/"); len(todo) > 0; todo = todo[1:] {
		next := path.Join(resolved, todo[0])
		if !s.isLocal(next) {
			resolved = path.Join(next, path.Join(todo[1:]...))
			s.remote = s.remote || !s.isOpaque(resolved+"/")
			break
		}
		target, known := s.targets[next]
		if !known {
			target, _ = os.Readlink(next)
			s.targets[next] = target
		}
		if target == "" || links == maxLinks {
			resolved = next
			continue
		}
		if links++; path.IsAbs(target) {
			resolved = "/"
		}
		todo = slices.Concat(todo[:1], strings.Split(target, "/"), todo[1:])
	}
	return resolved
}
