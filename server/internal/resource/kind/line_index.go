package kind

import (
	"iter"
	"regexp/syntax"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// anchoredPrefix returns the plain text that follows a valid pattern's "^", if any.
func anchoredPrefix(pattern string) string {
	re, _ := syntax.Parse(pattern, syntax.Perl)
	if re.Op != syntax.OpConcat || re.Sub[0].Op != syntax.OpBeginText || re.Sub[1].Op != syntax.OpLiteral || re.Sub[1].Flags&syntax.FoldCase != 0 {
		return ""
	}
	prefix, _, _ := strings.Cut(string(re.Sub[1].Rune), "\uFFFD") // That also matches any invalid byte.
	return prefix
}

// diffByIndex reads the whole file only if the edit affects several lines, or depends on others.
func (l *Line) diffByIndex(in Input) (Diff, error) {
	found := in.Observed[0].GetPath()
	if l.hasGroups() {
		return l.diff(in, func(text lines) (lines, error) { return l.rewriteAmong(in.Scope.OfKind("line"), text) })
	}
	if !found.GetHasContent() {
		return l.diff(in, l.edit)
	}
	d, doc := Diff{Set: l.Set}, in.Scope.document(found)
	var claimed lines
	for i := range l.claimsAmong(doc.sorted) {
		claimed = append(claimed, doc.sorted[i]+"\r\n")
	}
	if edited, err := l.edit(slices.Clone(claimed)); err != nil || slices.Equal(edited, claimed) {
		return d, err
	}
	if len(claimed) > 1 || len(claimed) == 0 && !l.appends() || doc.ending() == "" {
		return l.diff(in, l.edit)
	}

	start, end, line := len(doc.data), len(doc.data), l.Line+doc.ending()
	if len(claimed) == 1 {
		start, end = doc.find(bare(claimed[0]))
		edited, _ := l.edit(lines{string(doc.data[start:end])})
		line = edited.String()
	}
	diff := doc.splice(start, end, line, found.GetPath())
	d.compareHash(found, doc.sha256).Diff = shownDiff(diff)
	d.write(found, new(executorv1.Metadata), l.validated(doc.content()))
	return d, nil
}

// claimsAmong yields the indexes of the sorted, bare lines that l claims.
func (l *Line) claimsAmong(sorted []string) iter.Seq[int] {
	prefix := anchoredPrefix(l.Match)
	return func(yield func(int) bool) {
		for i, _ := slices.BinarySearch(sorted, l.Line); l.Line != "" && i < len(sorted) && sorted[i] == l.Line; i++ {
			if !yield(i) {
				return
			}
		}
		for i, _ := slices.BinarySearch(sorted, prefix); l.match != nil && i < len(sorted) && strings.HasPrefix(sorted[i], prefix); i++ {
			if (l.Line == "" || sorted[i] != l.Line) && l.match.MatchString(sorted[i]) && !yield(i) {
				return
			}
		}
	}
}
