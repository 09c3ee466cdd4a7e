package converge

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

const (
	// maxOriginal is the size of the largest file that is kept. maxOriginals is how
	// much is kept for one change of one resource, such as the purge of a directory.
	maxOriginal  = 16 << 20
	maxOriginals = 64 << 20
)

// shippedScript prints those of its arguments that are files just as a package shipped them.
//
//go:embed shipped.sh
var shippedScript string

// Original is a file as it was before Suil took it over.
type Original struct {
	Info *suilv1.Original
	// Digest tells whether two originals have the same content, and Sealed holds that.
	Digest string
	Sealed []byte
}

// takeover is a change to content that Suil did not write, and of which no diff is stored.
type takeover struct {
	kind.Write
	by      *resource
	reason  suilv1.TakeoverReason
	keeping suilv1.Keeping
}

const (
	overEdit   = suilv1.TakeoverReason_TAKEOVER_REASON_EDITED
	overUnseen = suilv1.TakeoverReason_TAKEOVER_REASON_UNSEEN
)

// markTakeovers says in a plan which files would be taken over, and fails the resources that would lose one.
func (r *run) markTakeovers(ctx context.Context) error {
	changing := r.resources.with(wouldChange)
	_, refusals, err := r.findTakeovers(ctx, changing)
	for _, res := range changing.where(func(res *resource) bool { return refusals[res] != nil }) {
		var earlier []foreseen
		for _, other := range r.resources[:res.index].with(wouldChange, knownAfterApply) {
			earlier = append(earlier, foresee(other, kind.Diff{}))
		}
		if menderAmong(earlier, res, refusals[res]) == nil {
			res.fail(refusals[res])
		} else {
			res.notes, res.failsForNow = append(res.notes, "for now, "+fault.Text(refusals[res])), true
		}
	}
	return err
}

// findTakeovers returns the takeovers among the writes of some resources, and puts them in their results.
// A resource that would lose a file without leave gets a refusal instead.
func (r *run) findTakeovers(ctx context.Context, rs resources) (_ []*takeover, refusals map[*resource]error, _ error) {
	all, err := r.foreignFiles(ctx, rs)
	if err != nil || len(all) == 0 {
		return nil, nil, err
	}
	shipped, err := r.shipped(ctx, all)
	if err != nil {
		return nil, nil, err
	}
	kept, refusals := make(map[*resource]int64), make(map[*resource]error)
	for _, t := range all {
		switch size := t.Found.GetSize(); {
		case shipped[t.Path]:
			t.keeping = suilv1.Keeping_KEEPING_SHIPPED
		case size > maxOriginal || kept[t.by]+size > maxOriginals:
			t.keeping = suilv1.Keeping_KEEPING_TOO_LARGE
			refusals[t.by] = cmp.Or(refusals[t.by], r.refuseLoss(t))
		default:
			t.keeping, kept[t.by] = suilv1.Keeping_KEEPING_KEPT, kept[t.by]+size
		}
	}
	maps.DeleteFunc(refusals, func(_ *resource, refusal error) bool { return refusal == nil })
	all = slices.DeleteFunc(all, func(t *takeover) bool { return refusals[t.by] != nil })
	for _, t := range all {
		t.by.takeovers = append(t.by.takeovers, &suilv1.Takeover{Path: r.nameOf(t, t.Path), Keeping: t.keeping, Reason: t.reason})
	}
	return all, refusals, nil
}

// refuseLoss returns why a takeover may not go ahead without an original, if it may not. The repair
// of Suil's own file may: a run that was cut short leaves its old content looking like an edit.
func (r *run) refuseLoss(t *takeover) error {
	if err := kind.RefuseLoss(t.by.Desired, r.nameOf(t, t.Path)); err != nil && t.reason != overEdit {
		return refused(err)
	}
	return nil
}

// nameOf returns a path of a takeover as it may be shown and stored.
func (r *run) nameOf(t *takeover, path string) string {
	if slices.Contains(t.by.Sensitive, "path") && path != "" {
		return t.by.id.String()
	}
	return validText(r.catalog.Scrubber.Scrub(path))
}

// foreignFiles returns the writes that would lose what Suil did not write.
func (r *run) foreignFiles(ctx context.Context, rs resources) (all []*takeover, _ error) {
	earlier := make(map[string]bool)
	for _, res := range rs {
		res.takeovers = nil
		for _, w := range res.writes {
			if w.Existed && !earlier[w.Path] && (!r.written[w.Path] || res.unseen[w.Path]) {
				all = append(all, &takeover{Write: w, by: res})
			}
			earlier[w.Path] = true
		}
	}
	if len(all) == 0 {
		return nil, nil
	}

	past := r.record.authorship()
	for _, t := range all {
		if t.by.unseen[t.Path] {
			t.reason = overUnseen
		} else if past.repeats(t) {
			t.reason = overEdit
		}
	}
	all = slices.DeleteFunc(all, func(t *takeover) bool { return t.reason == overEdit && (t.Partly || t.Shown) })
	var unobserved []*takeover
	var questions []*executorv1.Probe
	for _, t := range all {
		if hash := past.wrote[t.Path] != nil; t.Found == nil || hash && t.Found.GetSha256() == "" {
			unobserved, questions = append(unobserved, t), append(questions, kind.PathProbe(&executorv1.PathProbe{Path: t.Path, Hash: hash}))
		}
	}
	probes := keyed(questions)
	if err := r.observer.observe(ctx, probes); err != nil {
		return nil, err
	}
	for i, answer := range r.observer.seen.of(probes) {
		unobserved[i].Found = answer.GetPath()
	}
	return slices.DeleteFunc(all, past.isOwn), nil
}

// authorship is which content on a node is Suil's, by the memory that the run found.
type authorship struct {
	digest kind.Digester
	edited map[string]bool
	// wrote holds, by path, the record and the digest of each content that Suil wrote there.
	wrote map[string]map[*kind.Applied]string
}

func (r *record) authorship() authorship {
	a := authorship{digest: r.digest, edited: setOf(r.found.EditedPaths), wrote: make(map[string]map[*kind.Applied]string)}
	for _, record := range r.found.Resources {
		for path, digest := range kind.Wrote(record) {
			if a.wrote[path] == nil {
				a.wrote[path] = make(map[*kind.Applied]string)
			}
			a.wrote[path][record] = digest
		}
	}
	return a
}

// repeats reports whether a write does what Suil has done before, as the repair of drift does.
// A file that Suil only made, and left empty for others to fill, is not its own.
func (a authorship) repeats(t *takeover) bool {
	if t.Partly {
		return a.edited[a.digest(t.Path)]
	}
	for record, digest := range a.wrote[t.Path] {
		seeded := slices.ContainsFunc(record.GetTraces(), (*kind.Trace).GetSeeded)
		if !t.Removes && !seeded && !record.GetLeft() && kind.IDOf(record.GetId()) == t.by.id && digest != a.digest(kind.EmptySHA256) {
			return true
		}
	}
	return false
}

// isOwn reports whether a file is just as Suil wrote it.
func (a authorship) isOwn(t *takeover) bool {
	for _, digest := range a.wrote[t.Path] {
		if digest == a.digest(t.Found.GetSha256()) {
			return true
		}
	}
	return false
}

// shipped returns the paths of those files that are just as a package shipped them.
func (r *run) shipped(ctx context.Context, all []*takeover) (map[string]bool, error) {
	const perCommand = 200
	var paths []string
	for _, t := range all {
		if top, _, _ := strings.Cut(t.Path[1:], "/"); !slices.Contains([]string{"home", "root", "run", "srv", "tmp"}, top) {
			paths = append(paths, t.Path)
		}
	}
	var questions []*executorv1.Probe
	for some := range slices.Chunk(paths, perCommand) {
		questions = append(questions, kind.CommandProbe(script(shippedScript, some...)))
	}
	answers, err := r.observer.client.Observe(ctx, questions)
	shipped := make(map[string]bool)
	for _, answer := range answers { // If the script fails, the files are kept.
		for line := range strings.Lines(string(answer.GetCommand().GetStdout())) {
			shipped[strings.TrimSuffix(line, "\n")] = true
		}
	}
	return shipped, err
}

// keepOriginals stores, sealed, the files that a stage takes over. It holds few of them in memory at a time.
// If a resource would lose a file, that resource fails, and the rest of the stage must be planned again.
func (r *run) keepOriginals(ctx context.Context, s *stage) (stale bool, _ error) {
	all, refusals, err := r.findTakeovers(ctx, s.resources.with(undecided))
	if i := slices.IndexFunc(s.resources, func(res *resource) bool { return refusals[res] != nil }); i >= 0 {
		s.resources[i].fail(refusals[s.resources[i]])
		r.reporter.finished(s.resources[i])
		return true, nil
	}
	all = slices.DeleteFunc(all, func(t *takeover) bool { return t.keeping != suilv1.Keeping_KEEPING_KEPT })
	for err == nil && len(all) > 0 {
		n, size := 1, all[0].Found.GetSize()
		for ; n < len(all) && size+all[n].Found.GetSize() <= maxOriginal; n++ {
			size += all[n].Found.GetSize()
		}
		err, all = r.keep(ctx, all[:n]), all[n:]
	}
	return false, err
}

func (r *run) keep(ctx context.Context, some []*takeover) error {
	var unread []*takeover
	var questions []*executorv1.Probe
	for _, t := range some {
		if !t.Found.GetHasContent() {
			unread, questions = append(unread, t), append(questions, kind.PathProbe(&executorv1.PathProbe{Path: t.Path, ContentLimit: maxOriginal}))
		}
	}
	answers, err := r.observer.client.Observe(ctx, questions)
	if err != nil {
		return err
	}
	files := make(map[*takeover]*executorv1.PathState)
	for i, answer := range answers {
		file := answer.GetPath()
		if file == nil || file.GetType() == executorv1.PathType_PATH_TYPE_FILE && !file.GetHasContent() {
			return refused(fmt.Errorf("%s: read the original of %s: %s", unread[i].by.id, r.nameOf(unread[i], unread[i].Path), cmp.Or(answer.GetError(), "it has grown too large")))
		}
		files[unread[i]] = file
	}

	var originals []Original
	for _, t := range some {
		file := cmp.Or(files[t], t.Found)
		if !file.GetHasContent() {
			continue // It has gone since it was observed, which its operation will find.
		}
		sealed, err := r.job.Key.Seal(file.GetContent())
		if err != nil {
			return refused(fmt.Errorf("seal the original of a file: %w", err))
		}
		originals = append(originals, Original{Sealed: sealed, Digest: r.job.Key.Digest("original", r.job.Node, file.GetSha256()), Info: &suilv1.Original{
			Path: r.nameOf(t, t.Path), DeclaredPath: r.nameOf(t, t.Declared), Size: int64(len(file.GetContent())), Mode: file.GetMode(),
			Owner: kind.NameOrNumber(validText(file.GetOwner()), file.GetUid()), Group: kind.NameOrNumber(validText(file.GetGroup()), file.GetGid()),
		}})
	}
	if err := r.job.Store.KeepOriginals(ctx, originals); err != nil {
		return refused(fmt.Errorf("keep the originals of the files that would be overwritten: %w", err))
	}
	return nil
}
