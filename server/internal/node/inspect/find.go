package inspect

import (
	"context"
	"path"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

// findFiles chooses the paths that the query's patterns match, or else the edited configuration files.
func (r *reader) findFiles(ctx context.Context) {
	if r.byDefault() {
		for name, edited := range r.conffiles(ctx) {
			// rpm counts these as configuration files, but other modules manage them.
			if edited && !accountDatabase.MatchString(name) && name != fstabFile {
				r.paths[name] = true
			}
		}
	}
	for _, p := range r.patternsOf(kindFile) {
		for _, name := range r.search(ctx, p.Name) {
			if name != "/" && p.matches(name) {
				r.describe(name)
			}
		}
	}
}

// describe asks for a path to be described, if it exists.
func (r *reader) describe(name string) {
	if _, asked := r.paths[name]; !asked {
		r.paths[name] = false
	}
}

// search returns paths that exist, among which are all that match a pattern.
func (r *reader) search(ctx context.Context, pattern string) []string {
	parts := strings.Split(pattern, "/")
	deep := slices.Index(parts, "**")
	if deep < 0 {
		return r.glob(ctx, pattern)
	}
	roots := r.glob(ctx, path.Join("/", path.Join(parts[:deep]...)))
	names := slices.Clone(roots)
	for i, answer := range r.askEach(ctx, roots, treeProbe) {
		if answer.GetError() != "" {
			r.fail(fault.Errorf("list %s: %s", asLine(roots[i]), asLine(answer.GetError())).Hint(hintNarrow))
		}
		for _, e := range answer.GetPath().GetEntries() {
			names = append(names, path.Join(roots[i], e.GetPath()))
		}
	}
	return names
}

func (r *reader) glob(ctx context.Context, pattern string) []string {
	answer := r.ask(ctx, kind.GlobProbe(pattern))[0]
	if answer.GetError() != "" {
		r.fail(fault.Errorf("%s", asLine(answer.GetError())).Hint(hintNarrow))
	}
	return answer.GetGlob().GetPaths()
}
