package bolt

import (
	"errors"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
)

// A store records when its file was created. In a file that was created at another time
// it is a copy, and cannot know what the original has done since.
const (
	originKey = "origin"
	// noOrigin is that of no file, so a store that has it is a copy wherever it is.
	noOrigin = "copy"
)

// MarkCopy makes the store at path count as restored when it is next opened. It keeps
// its format, so a backup still suits the version of Suil that wrote the store.
func MarkCopy(path string) error {
	s, err := checkAndOpen(path, uuid.Nil)
	if err != nil {
		return err
	}
	return errors.Join(s.update(func(tx *bbolt.Tx) error { return putOrigin(tx, noOrigin) }), s.Close())
}

// adopt makes this file the store's origin. If the store came from another, it is first marked as restored.
func (s *Store) adopt() error {
	origin, err := s.origin()
	born := birth(s.path)
	if err != nil || origin == born {
		return err
	}
	if s.isCopy(origin) {
		if err := s.MarkRestored(); err != nil {
			return err
		}
	}
	return s.update(func(tx *bbolt.Tx) error { return errors.Join(stampFormat(tx), putOrigin(tx, born)) })
}

func (s *Store) isCopy(origin string) bool { return origin != "" && origin != birth(s.path) }

func (s *Store) origin() (origin string, err error) {
	err = s.view(func(tx *bbolt.Tx) error { origin = originOf(tx); return nil })
	return origin, err
}

// originOf returns "" if no origin is recorded.
func originOf(tx *bbolt.Tx) string {
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		return string(meta.Get([]byte(originKey)))
	}
	return ""
}

// putOrigin does nothing to a store that was never written to.
func putOrigin(tx *bbolt.Tx, origin string) error {
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		return meta.Put([]byte(originKey), []byte(origin))
	}
	return nil
}
