package kind

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

const (
	// maxShown is the size of the largest file whose replacement is shown as a
	// diff, and of the largest diff.
	maxShown = 256 << 10
	// maxEdited is the size of the largest file that can be edited.
	maxEdited = 16 << 20
)

// Opener opens content on the server.
type Opener func(context.Context) (io.ReadCloser, error)

func (b *Blob) opener() Opener {
	return func(context.Context) (io.ReadCloser, error) { return b.Open() }
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// textProbe asks for a file that a resource edits.
func textProbe(path string, follow bool) *executorv1.Probe {
	return PathProbe(&executorv1.PathProbe{Path: path, Follow: follow, ContentLimit: maxEdited})
}

// textOf returns what a textProbe found. A missing file is empty.
func textOf(found *executorv1.PathState) (string, error) {
	switch {
	case found.GetType() != typeFile && found.GetType() != typeAbsent:
		return "", inTheWay(found, typeFile)
	case found.GetType() == typeFile && !found.GetHasContent():
		return "", fmt.Errorf("%s is too large to edit: the limit is %d MiB", found.GetPath(), maxEdited>>20)
	}
	return string(found.GetContent()), nil
}

// writeText makes a file hold text, unless a textProbe found that it does.
// Sensitive text also makes the file private.
func (d *Diff) writeText(found *executorv1.PathState, text string, sensitive bool) {
	if found.GetSha256() == hashOf(text) {
		return
	}
	var metadata *executorv1.Metadata
	if sensitive {
		metadata = &executorv1.Metadata{Mode: new(uint32(privateMode))}
	}
	d.compareText(found, text)
	d.write(found, metadata, inline(text))
}

func inline(text string) *executorv1.FileContent {
	return &executorv1.FileContent{Sha256: hashOf(text), Data: []byte(text)}
}

// streamed returns content that is opened only when it is sent.
func (d *Diff) streamed(sha256 string, open Opener) *executorv1.FileContent {
	if d.Contents == nil {
		d.Contents = make(map[string]Opener)
	}
	d.Contents[sha256] = open
	return &executorv1.FileContent{Sha256: sha256, Streamed: true}
}

// write adds the operation that replaces a file.
func (d *Diff) write(found *executorv1.PathState, metadata *executorv1.Metadata, content *executorv1.FileContent) {
	if found.GetType() == typeFile && found.GetLinks() > 1 && !found.GetMountPoint() {
		d.note("%s has %d hard links: the other names keep the old content", found.GetPath(), found.GetLinks())
	}
	d.changePath(found, metadata).Becomes = &executorv1.ChangePath_File{File: content}
}

// compareHash records that a file's content changes.
func (d *Diff) compareHash(found *executorv1.PathState, sha256 string) *suilv1.Change {
	d.change("content", shortHash(found.GetSha256()), shortHash(sha256))
	return d.Changes[len(d.Changes)-1]
}

// compareText is compareHash, with a diff if both sides are available and are text.
func (d *Diff) compareText(found *executorv1.PathState, text string) {
	d.compareHash(found, hashOf(text)).Diff = textDiff(found, text)
}

// textDiff returns how a file differs from a text, or "" if that cannot be shown.
func textDiff(found *executorv1.PathState, text string) string {
	old := string(found.GetContent())
	if (found.GetType() == typeFile && !found.GetHasContent()) || isBinary(old) || isBinary(text) {
		return ""
	}
	oldName := found.GetPath()
	if found.GetType() != typeFile {
		oldName = "/dev/null"
	}
	return shownDiff(udiff.Unified(oldName, found.GetPath(), old, text))
}

// shownDiff returns a diff as valid text, or "" if it is too large to show.
func shownDiff(diff string) string {
	if len(diff) > maxShown {
		return ""
	}
	return strings.ToValidUTF8(diff, "\uFFFD")
}

func isBinary(text string) bool { return strings.Contains(text, "\x00") }

func shortHash(sha256 string) string {
	if sha256 == "" {
		return ""
	}
	return fmt.Sprintf("sha256:%.16s", sha256)
}
