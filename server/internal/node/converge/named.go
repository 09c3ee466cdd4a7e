package converge

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// This file finds the paths that a command names, since its output may quote them.

var pathWord = regexp.MustCompile(`[^\s"'` + "`" + `;|&<>()=,:$]+`)

// maxPath is the length of the longest path on Linux.
const maxPath = 4096

// namedPaths returns the words of a command as paths. A relative word counts from
// the command's folder, and from the one after the latest cd.
func namedPaths(c *executorv1.Command) (paths []string) {
	start := cmp.Or(c.GetCwd(), "/")
	dir, previous := start, ""
	for _, text := range slices.Concat(c.GetArgv(), c.GetEnv(), []string{string(c.GetStdin())}) {
		for _, word := range append(pathWord.FindAllString(text, -1), text) {
			if word == "" || len(dir)+len(word) > maxPath || !utf8.ValidString(word) || strings.ContainsAny(word, "\x00\n") {
				continue
			}
			if dir == "/" && previous != "cd" && !strings.Contains(word, "/") {
				previous = word
				continue // A word such as root is not meant as /root.
			}
			name := path.Clean(word)
			if !path.IsAbs(word) {
				paths, name = append(paths, path.Join(start, word)), path.Join(dir, word)
			}
			if paths = append(paths, name); previous == "cd" {
				dir = name
			}
			previous = word
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// named returns what the node has at the paths that the commands name, and at those that their patterns match.
func (o *observer) named(ctx context.Context, commands []*executorv1.Command) (map[string]*executorv1.PathState, error) {
	var paths, globs []*executorv1.Probe
	for _, c := range commands {
		for _, name := range namedPaths(c) {
			// A pattern straight under the root is seldom one, as in a case statement.
			if paths = append(paths, statProbe(name)); strings.ContainsAny(name, "*?[") && path.Dir(name) != "/" {
				globs = append(globs, kind.GlobProbe(name))
			}
		}
	}
	if err := o.observe(ctx, keyed(slices.Concat(paths, globs))); err != nil {
		return nil, err
	}
	for _, matches := range o.seen.of(keyed(globs)) {
		for _, name := range matches.GetGlob().GetPaths() {
			paths = append(paths, statProbe(name))
		}
	}
	probes := keyed(paths)
	err := o.observe(ctx, probes)
	found := map[string]*executorv1.PathState{}
	for _, p := range probes {
		if state := o.seen[p.key].GetPath(); state != nil {
			found[p.GetPath().GetPath()] = state
		}
	}
	return found, err
}

// readsPrivate reports whether a command that names a path may print what is private. It runs a program, rather than read it.
func readsPrivate(found *executorv1.PathState) bool {
	return kind.Private(found) && found.GetMode()&0o111 == 0 || kind.PrivateFolder(found)
}

// commands returns the site's commands that a step runs.
func (s *step) commands() []*executorv1.Command {
	commands := []*executorv1.Command{{Argv: s.set.SetValidator}}
	for _, op := range s.operations {
		commands = append(commands, op.GetRun().GetCommand(), op.GetCheck().GetCommand(), op.GetChangePath().GetFile().GetValidator())
	}
	return commands
}

// learnNamed notes the steps whose commands name something private, managed or not.
func (s *sensitivity) learnNamed(ctx context.Context, node *observer, steps []*step) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step *step) bool {
		// The scripts of the built-in modules name private files only to check them.
		return slices.ContainsFunc(step.members, s.concerns) || strings.HasPrefix(step.members[0].Position.GetFile(), "builtin/")
	})
	var all []*executorv1.Command
	for _, step := range steps {
		all = append(all, step.commands()...)
	}
	if _, err := node.named(ctx, all); err != nil { // The steps share its round trips.
		return err
	}
	for _, step := range steps {
		named, err := node.named(ctx, step.commands())
		if err != nil {
			return err
		}
		for name, found := range named {
			if readsPrivate(found) && !s.public[name] && !s.public[found.GetPath()] || s.has(found.GetPath()) {
				s.namesPrivate[step.members[0]] = true
			}
		}
	}
	return nil
}
