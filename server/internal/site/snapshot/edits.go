package snapshot

import (
	"context"
	"regexp"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const (
	// MaxEdited is how many edited paths a checkout lists.
	MaxEdited = 200
	// MaxAuthor is the length of the longest e-mail address.
	MaxAuthor = 254
)

var addressInIdent = regexp.MustCompile(`<([!-~]+)>`)

// edited returns the paths in which the site in dir differs from its commit, or nil if it cannot list them all.
func edited(ctx context.Context, dir string) (paths []string) {
	for _, list := range [][]string{
		{"diff", "-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff", "HEAD", "--"},
		{"ls-files", "-z", "--others", "--"},
	} {
		out, err := gitOutput(ctx, dir, append(list, roots()...)...)
		if err != nil {
			return nil
		}
		for name := range strings.SplitSeq(out, "\x00") {
			if name = strings.TrimSuffix(name, "/"); belongs(name) {
				paths = append(paths, name)
			}
		}
	}
	if len(paths) > MaxEdited || slices.ContainsFunc(paths, func(name string) bool { return checkPath(name) != nil }) {
		return nil
	}
	return paths
}

// author returns the e-mail address that a new commit in dir would have, or "".
func author(ctx context.Context, dir string) string {
	ident, _ := gitOutput(ctx, dir, "var", "GIT_AUTHOR_IDENT")
	if found := addressInIdent.FindStringSubmatch(ident); found != nil && len(found[1]) <= MaxAuthor {
		return found[1]
	}
	return ""
}

// CommittedSince returns those of another checkout's edited paths that its author has changed since, by a commit that dir has.
func CommittedSince(ctx context.Context, dir string, other *suilv1.Checkout) []string {
	if other.GetAuthor() == "" || !IsCommitID(other.GetHead()) {
		return nil
	}
	out, _ := gitOutput(ctx, dir, "log", "-z", "--format=", "--name-only", "--relative", "--no-renames", "--no-show-signature",
		"--fixed-strings", "--author=<"+other.GetAuthor()+">", other.GetHead()+"..HEAD", "--")
	changed := strings.Split(out, "\x00")
	return slices.DeleteFunc(slices.Clone(other.GetEdited()), func(path string) bool { return !slices.Contains(changed, path) })
}
