package kv

import (
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	revisions      table = "revision"        // id
	revisionsByAge table = "revision by age" // time stored, id -> id
	marks          table = "marked revision" // mark -> id
	pushes         table = "push"            // id
)

func ageKey(revision *storev1.Revision) key {
	info := revision.GetInfo()
	return key{}.number(info.GetCreatedAt().AsTime().UnixNano()).last(info.GetId())
}

func (t *Tx) Revision(id string) (*storev1.Revision, error) {
	return get[storev1.Revision](t, revisions, key(id))
}

func (t *Tx) FindRevisions(prefix string, limit int) ([]string, error) {
	return listKeys(t.ascending(revisions, key(prefix), nil), limit), nil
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
	return list[storev1.Revision](t.through(t.descending(revisionsByAge, nil, before), revisions), page.Limit)
}

func (t *Tx) PutRevision(revision *storev1.Revision) error {
	id := key(revision.GetInfo().GetId())
	return errors.Join(t.putBytes(revisionsByAge, ageKey(revision), id), t.put(revisions, id, revision))
}

func (t *Tx) MarkedRevision(mark store.Mark) (string, error) {
	return t.getString(marks, key(mark))
}

func (t *Tx) MarkRevision(mark store.Mark, id string) error {
	return t.putBytes(marks, key(mark), []byte(id))
}

func (t *Tx) Pushes(page store.Page[string]) ([]*suilv1.Push, error) {
	return list[suilv1.Push](t.descending(pushes, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) PutPush(push *suilv1.Push) error {
	return t.put(pushes, key(push.GetId()), push)
}
