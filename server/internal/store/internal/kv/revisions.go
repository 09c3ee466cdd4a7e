package kv

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	chunks         table = "file"            // sum, index
	revisions      table = "revision"        // id
	revisionsByAge table = "revision by age" // time stored, id -> id
	marks          table = "marked revision" // mark -> id
)

func chunkKey(sum string, index int) key {
	return text(sum).number(int64(index))
}

func (t *Tx) Chunk(sum string, index int) ([]byte, error) {
	return t.getBytes(chunks, chunkKey(sum, index))
}

func (t *Tx) HasChunk(sum string, index int) (bool, error) {
	return t.has(chunks, chunkKey(sum, index)), nil
}

func (t *Tx) PutChunk(sum string, index int, data []byte) error {
	return t.putBytes(chunks, chunkKey(sum, index), data)
}

func ageKey(revision *storev1.Revision) key {
	info := revision.GetInfo()
	return key{}.number(info.GetCreatedAt().AsTime().UnixNano()).last(info.GetId())
}

func (t *Tx) Revision(id string) (*storev1.Revision, error) {
	return get[storev1.Revision](t, revisions, key(id))
}

func (t *Tx) FindRevisions(prefix string, limit int) ([]string, error) {
	var ids []string
	for id := range t.rising(revisions, key(prefix), nil) {
		if len(ids) == limit {
			break
		}
		ids = append(ids, string(id))
	}
	return ids, nil
}

func (t *Tx) Revisions(page store.Page[string]) ([]*storev1.Revision, error) {
	var before key
	if page.After != "" {
		last, err := t.Revision(page.After)
		if err != nil {
			return nil, err
		}
		before = ageKey(last)
	}
	return list[storev1.Revision](t.through(t.falling(revisionsByAge, nil, before), revisions), page.Limit)
}

func (t *Tx) PutRevision(revision *storev1.Revision) error {
	id := key(revision.GetInfo().GetId())
	if err := t.putBytes(revisionsByAge, ageKey(revision), id); err != nil {
		return err
	}
	return t.put(revisions, id, revision)
}

func (t *Tx) MarkedRevision(mark store.Mark) (string, error) {
	return t.getString(marks, key(mark))
}

func (t *Tx) MarkRevision(mark store.Mark, id string) error {
	return t.putBytes(marks, key(mark), []byte(id))
}
