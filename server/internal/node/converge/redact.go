package converge

import (
	"slices"
	"strings"
	"unicode/utf8"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// Limits on the text that a node can put in a report.
const (
	maxMessage = 4 << 10
	maxNotes   = 20
	maxOutput  = 8 << 10
)

// holdsSecret reports whether a resource puts a secret in its path, or says
// that one is there.
func holdsSecret(res *catalog.Resource) bool {
	return slices.ContainsFunc(slices.Concat(res.Sensitive, kind.Sensitive(res.Desired)), func(name string) bool {
		a, _ := attributeOf(res, name)
		return !a.Meta
	})
}

func attributeOf(res *catalog.Resource, name string) (kind.Attribute, bool) {
	k, _ := kind.Lookup(res.ID.GetKind())
	return k.Attribute(name)
}

func (r *run) gatherSensitivePaths() {
	r.sensitivePaths = setOf(r.memory.SensitivePaths)
	for _, res := range slices.Concat(r.catalog.Resources, r.catalog.Omitted) {
		if holdsSecret(res) {
			for _, path := range kind.Paths(res.Desired) {
				r.sensitivePaths[pathDigest(path)] = true
			}
		}
		if len(kind.Paths(res.Desired)) == 0 && kind.Lasting(res.Desired) {
			for _, name := range res.Sensitive {
				r.sensitivePaths[pathDigest(attributePath(idOf(res.ID), name))] = true
			}
		}
	}
}

// attributePath stands for where an attribute is kept, if its resource has no
// file of its own, as with a user's comment.
func attributePath(id kind.ID, name string) string { return id.String() + "." + name }

// spreadSensitivity marks the files that links make the same as sensitive ones.
func (r *run) spreadSensitivity(observed []*resource) {
	for _, res := range observed {
		if !holdsSecret(res.Resource) && !slices.ContainsFunc(kind.Paths(res.Desired), r.isSensitive) {
			continue
		}
		for _, path := range r.filesOf(res) {
			r.sensitivePaths[pathDigest(path)] = true
		}
	}
}

// filesOf returns the resolved paths of the files whose content a resource reads.
func (r *run) filesOf(res *resource) []string {
	var paths []string
	for i, observation := range r.observer.answers(res.probes) {
		if path := observation.GetPath().GetPath(); path != "" && res.probes[i].GetPath().GetContentLimit() > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r *run) isSensitive(path string) bool { return r.sensitivePaths[pathDigest(path)] }

// pathDigest is how a path is remembered, since an edit's path may itself be made of a secret.
func pathDigest(path string) string { return secret.Digester{}.Digest(path) }

// onSensitivePath reports whether a resource's file has, or ever had, a secret in it.
func (r *run) onSensitivePath(res *resource) bool {
	return slices.ContainsFunc(kind.Paths(res.Desired), r.isSensitive) || slices.ContainsFunc(r.filesOf(res), r.isSensitive)
}

// redact returns changes as they may be shown and stored.
func (r *run) redact(res *resource, changes []*suilv1.Change) []*suilv1.Change {
	shown := make([]*suilv1.Change, len(changes))
	for i, c := range changes {
		shown[i] = &suilv1.Change{Attribute: r.clean(c.GetAttribute()), Sensitive: r.hides(res, c)}
		if !shown[i].GetSensitive() {
			shown[i].Before, shown[i].After, shown[i].Diff = r.clean(c.GetBefore()), r.clean(c.GetAfter()), r.scrub(c.GetDiff())
		}
	}
	return shown
}

func (r *run) hides(res *resource, c *suilv1.Change) bool {
	name, sensitivePath := c.GetAttribute(), r.onSensitivePath(res)
	switch {
	case r.isSensitive(attributePath(res.id, name)):
		return true
	case len(res.Sensitive) == 0 && !sensitivePath:
		return false
	case slices.Contains(res.Sensitive, name), name == "content", c.GetDiff() != "":
		return true
	}
	if a, known := attributeOf(res.Resource, name); known {
		// The old side may be a secret that has since left the site.
		return sensitivePath && !a.Meta
	}
	// A change that is not one attribute's may be made of any of them.
	return len(res.Sensitive) > 0 && name != "state"
}

// mayQuoteSecret reports whether a step's programs are handed a secret. They may
// print it in any form, or in pieces too small to recognise, so no scrubbing will do.
func (r *run) mayQuoteSecret(s *step) bool {
	return slices.ContainsFunc(s.members, func(res *resource) bool {
		switch {
		case r.onSensitivePath(res), kind.IsAction(res.Desired) && len(res.Sensitive) > 0:
			return true
		case s.inSet(): // Its validator reads files that did not change, too.
			return slices.ContainsFunc(r.resources, func(other *resource) bool { return other.Module == res.Module && r.onSensitivePath(other) })
		case res.id.Kind == "service": // Its journal may complain of its configuration.
			return slices.ContainsFunc(res.Requires, func(i int) bool { return r.onSensitivePath(r.resources[i]) })
		}
		return false
	})
}

// scrub makes text from the node fit to store: valid UTF-8, with no secret.
func (r *run) scrub(text string) string {
	if r.catalog != nil {
		text = r.catalog.Scrubber.Scrub(text)
	}
	return validText(text)
}

// clean is scrub for text that should be short.
func (r *run) clean(text string) string {
	if text = r.scrub(text); len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}

func (r *run) cleanAll(texts []string) []string {
	var cleaned []string
	for _, text := range texts[:min(len(texts), maxNotes)] {
		cleaned = append(cleaned, r.clean(text))
	}
	return cleaned
}

func validText(text string) string { return strings.ToValidUTF8(text, string(utf8.RuneError)) }

// transcript passes on what a step prints, scrubbed and by whole lines, and
// keeps the end of it.
type transcript struct {
	emit   func(text string)
	stream *secret.Stream
	// withheld says that none of it may be shown.
	withheld bool
	partial  string
	tail     string
}

func (r *run) newTranscript(s *step) *transcript {
	return &transcript{
		stream:   r.catalog.Scrubber.Stream(),
		withheld: r.mayQuoteSecret(s),
		emit: func(text string) {
			printed := &suilv1.ResourcePrinted{Id: s.members[0].ID, Text: text}
			r.emit(&suilv1.Event{Kind: &suilv1.Event_ResourcePrinted{ResourcePrinted: printed}})
		},
	}
}

func (t *transcript) write(output []byte) {
	if t.withheld {
		t.tail = "(withheld: it may quote a secret)\n"
		return
	}
	text := t.partial + t.stream.Next(string(output))
	whole := strings.LastIndexByte(text, '\n') + 1
	t.partial = text[whole:]
	t.pass(text[:whole])
}

func (t *transcript) pass(text string) {
	if text = validText(text); text != "" {
		t.emit(text)
		t.tail += text
		t.tail = t.tail[max(0, len(t.tail)-maxOutput):]
	}
}

// close returns the end of the output.
func (t *transcript) close() string {
	t.pass(t.partial + t.stream.Flush())
	return strings.ToValidUTF8(t.tail, "")
}
