package kind

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const byteOrderMark = "\ufeff"

// document is a file's text with an index of its lines. It is passed from each
// edit of the file to the next, so that a thousand edits do not read it a thousand times.
type document struct {
	// data is shared with operations, so it is only ever appended to or replaced.
	data []byte
	// hash has been fed data, and sha256 is its sum.
	hash   hash.Hash
	sha256 string
	// sorted holds the bare lines.
	sorted []string
	binary bool
}

// document returns the text of a file whose content was observed.
func (s *Scope) document(found *executorv1.PathState) *document {
	doc := s.documents[found.GetPath()]
	if doc != nil && doc.sha256 == found.GetSha256() {
		return doc
	}
	text := string(found.GetContent())
	doc = &document{data: slices.Clip(found.GetContent()), hash: sha256.New(), sha256: found.GetSha256(), binary: isBinary(text)}
	doc.hash.Write(doc.data)
	for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
		doc.sorted = append(doc.sorted, bare(line))
	}
	slices.Sort(doc.sorted)
	s.documents[found.GetPath()] = doc
	return doc
}

// ending returns the line ending that the file uses, or "" if its last line has none.
func (doc *document) ending() string {
	if len(doc.sorted) > 0 && !bytes.HasSuffix(doc.data, []byte("\n")) {
		return ""
	}
	return lines{string(doc.data[:bytes.IndexByte(doc.data, '\n')+1])}.ending()
}

// find returns where the first of the file's lines with this text starts and ends. It must have one.
func (doc *document) find(text string) (start, end int) {
	body := bytes.TrimPrefix(doc.data, []byte(byteOrderMark))
	start = len(doc.data) - len(body)
	for line := range bytes.Lines(body) {
		if len(line) >= len(text) && string(line[:len(text)]) == text && bare(string(line)) == text {
			return start, start + len(line)
		}
		start += len(line)
	}
	return start, start
}

// splice replaces data[start:end] with line. Each is one line with its ending, or nothing.
// It returns the unified diff, or "" if the file is not text.
func (doc *document) splice(start, end int, line, name string) (diff string) {
	if doc.binary = doc.binary || isBinary(line); !doc.binary {
		diff = doc.diff(start, end, line, name)
	}
	if start < end {
		i, _ := slices.BinarySearch(doc.sorted, bare(string(doc.data[start:end])))
		doc.sorted = slices.Delete(doc.sorted, i, i+1)
	}
	if line != "" {
		i, _ := slices.BinarySearch(doc.sorted, bare(line))
		doc.sorted = slices.Insert(doc.sorted, i, bare(line))
	}
	if start == len(doc.data) {
		doc.data = append(doc.data, line...)
		doc.hash.Write([]byte(line))
	} else {
		doc.data = slices.Concat(doc.data[:start], []byte(line), doc.data[end:])
		doc.hash.Reset()
		doc.hash.Write(doc.data)
	}
	doc.sha256 = hex.EncodeToString(doc.hash.Sum(nil))
	return diff
}

// diff compares only the lines around a splice.
func (doc *document) diff(start, end int, line, name string) string {
	from, to := start, end
	for range udiff.DefaultContextLines {
		from = bytes.LastIndexByte(doc.data[:max(from-1, 0)], '\n') + 1
		next, _, _ := bytes.Cut(doc.data[to:], []byte("\n"))
		to = min(to+len(next)+1, len(doc.data))
	}
	before := string(doc.data[from:to])
	after := before[:start-from] + line + before[end-from:]
	unified, err := udiff.ToUnifiedDiff(name, name, before, udiff.Lines(before, after), udiff.DefaultContextLines)
	if err != nil {
		return ""
	}
	skipped := len(doc.sorted) - strings.Count(before[:start-from], "\n")
	if start < len(doc.data) {
		skipped = bytes.Count(doc.data[:from], []byte("\n"))
	}
	for _, hunk := range unified.Hunks {
		hunk.FromLine, hunk.ToLine = hunk.FromLine+skipped, hunk.ToLine+skipped
	}
	return unified.String()
}

func (doc *document) content() *executorv1.FileContent {
	return &executorv1.FileContent{Sha256: doc.sha256, Data: slices.Clip(doc.data)}
}
