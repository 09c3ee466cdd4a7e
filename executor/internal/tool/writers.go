package tool

import (
	"io"
	"strings"
	"sync"
)

// A lockedWriter lets stdout and stderr share a writer.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

// Write never fails: a tool must finish its work even if nobody listens any more.
func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(p)
	return len(p), nil
}

// A tailWriter keeps the last size bytes written to it.
type tailWriter struct {
	size int
	kept []byte
	cut  bool
}

func (w *tailWriter) Write(p []byte) (int, error) {
	w.kept = append(w.kept, p...)
	if excess := len(w.kept) - w.size; excess > 0 {
		w.kept, w.cut = w.kept[excess:], true
	}
	return len(p), nil
}

// String returns whole lines only, since the server could not recognise, and
// so could not scrub, the rest of a secret that was cut in two.
func (w *tailWriter) String() string {
	text := string(w.kept)
	if w.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "?")
}
