// Package references finds the paths that some accounts and files refer to.
package references

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/executor/internal/accounts"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// A link may lead the search anywhere, so it has limits.
const (
	maxEntries = 5000
	maxBytes   = 16 << 20
	maxLinks   = 40
)

var errTooMuch = errors.New("there is too much to search")

// Observe answers a ReferencesProbe.
func Observe(ctx context.Context, probe *executorv1.ReferencesProbe) (*executorv1.ReferencesState, error) {
	s := search{prefixes: probe.GetPrefixes(), found: map[string]bool{}, visited: map[string]bool{}, buffer: make([]byte, 32<<10)}
	for _, name := range probe.GetUsers() {
		user, err := accounts.LookupUser(ctx, name)
		if errors.Is(err, accounts.ErrUnknown) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, inHome := range probe.GetInHome() {
			s.add(resolve(filepath.Join(user.Home, inHome)))
		}
		s.add(resolve(cmp.Or(user.Shell, "/bin/sh")))
	}
	for _, root := range probe.GetRoots() {
		if err := s.visit(root); err != nil {
			return nil, err
		}
	}
	return &executorv1.ReferencesState{Paths: slices.Sorted(maps.Keys(s.found))}, nil
}

type search struct {
	prefixes       []string
	found, visited map[string]bool
	read           int64
	buffer         []byte
}

func (s *search) add(path string) { s.found[path] = true }

// visit searches a file or a folder. What cannot be read refers to nothing.
func (s *search) visit(path string) error {
	info, err := os.Lstat(path)
	if s.visited[path] || err != nil {
		return nil //nolint:nilerr // See above.
	}
	s.visited[path] = true
	if info.Mode().IsRegular() {
		s.read += info.Size()
	}
	if len(s.visited) > maxEntries || s.read > maxBytes {
		return errTooMuch
	}

	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target := resolve(path)
		s.add(target)
		return s.visit(target)
	case fs.ModeDir:
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if err := s.visit(filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	case 0:
		s.scanFile(path)
	}
	return nil
}

func (s *search) scanFile(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Buffer(s.buffer, maxBytes+1); lines.Scan(); {
		s.scan(lines.Bytes())
	}
}

// scan adds each mention of a prefix, with as much of what follows as is plainly part of a path.
func (s *search) scan(content []byte) {
	for _, prefix := range s.prefixes {
		for _, rest, ok := bytes.Cut(content, []byte(prefix)); ok; _, rest, ok = bytes.Cut(rest, []byte(prefix)) {
			end := len(rest) - len(bytes.TrimLeftFunc(rest, inPath))
			s.add(prefix + string(rest[:end]))
			rest = rest[end:]
		}
	}
}

func inPath(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_./-", r)
}

// resolve follows the links in a path, even if they lead to nothing.
func resolve(path string) string {
	resolved, todo := "/", strings.Split(path, "/")
	for links := 0; len(todo) > 0; {
		next := filepath.Join(resolved, todo[0])
		todo = todo[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if links++; filepath.IsAbs(target) {
			resolved = "/"
		}
		todo = append(strings.Split(target, "/"), todo...)
	}
	return resolved
}
