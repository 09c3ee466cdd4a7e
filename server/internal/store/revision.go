package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A Mark singles out one revision.
type Mark string

// The marks.
const (
	MarkCurrent Mark = "current" // the one that runs use by default
	MarkFolder  Mark = "folder"  // the last taken from the server's site folder
)

// RevisionReader reads the records of stored sites. Their files are a [FileReader]'s.
type RevisionReader interface {
	Revision(id string) (*storev1.Revision, error)
	// FindRevisions returns up to limit ids that start with prefix.
	FindRevisions(prefix string, limit int) ([]string, error)
	// Revisions lists revisions, last stored first. The key is an id.
	Revisions(Page[string]) ([]*storev1.Revision, error)
	// MarkedRevision returns the id of the revision that has the mark.
	MarkedRevision(Mark) (string, error)
	// Pushes lists pushes, newest first. The key is an id.
	Pushes(Page[string]) ([]*suilv1.Push, error)
}

// RevisionTx also writes them.
type RevisionTx interface {
	RevisionReader
	// PutRevision must be given the same created_at each time.
	PutRevision(*storev1.Revision) error
	MarkRevision(mark Mark, id string) error
	PutPush(*suilv1.Push) error
}
