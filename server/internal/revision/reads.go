package revision

import (
	"cmp"
	"errors"
	"io"
	"sync/atomic"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/site/snapshot"
)

// reads notes whether reading any file of a revision has failed. Such an error says nothing
// about the site, so nothing that was computed from it may be kept.
type reads struct{ failed atomic.Bool }

// watch takes the result of opening a file, and watches the reads from it.
func (r *reads) watch(content snapshot.Content, err error) (snapshot.Content, error) {
	if err != nil {
		return nil, r.note(err)
	}
	return watchedContent{content, r}, nil
}

func (r *reads) note(err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	r.failed.Store(true)
	return fault.Unavailable.Errorf("%w", err).Hint("%s", cmp.Or(fault.HintOf(err), "the file could not be read this time, so try again"))
}

type watchedContent struct {
	snapshot.Content
	reads *reads
}

func (c watchedContent) Read(p []byte) (int, error) {
	n, err := c.Content.Read(p)
	return n, c.reads.note(err)
}

func (c watchedContent) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.Content.ReadAt(p, offset)
	return n, c.reads.note(err)
}
