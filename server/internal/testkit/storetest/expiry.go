package storetest

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func (s *suite) useCounts() {
	// Both contents contain the same long text, and one contains it twice.
	var shared strings.Builder
	for i := range 20_000 {
		fmt.Fprint(&shared, " 10.0.", i)
	}
	messages := list(&suilv1.Facts{Hostname: "a" + shared.String()}, &suilv1.Facts{Hostname: "bb" + shared.String(), Kernel: shared.String()})
	var contents []store.Content
	for _, message := range messages {
		content, err := store.Encode(message)
		s.check(err)
		s.update(func(tx store.Tx) error { return errors.Join(content.Put(tx), content.Put(tx)) })
		contents = append(contents, content)
	}
	want := func(i int, stays bool) {
		s.Helper()
		var read suilv1.Facts
		err := s.store.View(s.Context(), func(r store.Reader) error { return store.Decode(r, contents[i].Sum, &read) })
		if stays && (err != nil || !proto.Equal(&read, messages[i])) || !stays && !errors.Is(err, store.ErrNotFound) {
			s.Errorf("content %d should be there: %t; got %d bytes, %v", i, stays, proto.Size(&read), err)
		}
	}
	for _, stays := range list(true, false, false) {
		putAll(s, store.Tx.ReleaseContent, contents[1].Sum)
		want(0, true)
		want(1, stays)
	}
	putAll(s, store.Tx.ReleaseContent, contents[0].Sum, contents[0].Sum)
	s.update(func(tx store.Tx) error { return contents[1].Put(tx) })
	want(0, false)
	want(1, true)
}

func (s *suite) deletion() {
	const many = 500 // Enough to fill several of bbolt's pages.
	s.update(func(tx store.Tx) (err error) {
		for _, id := range list("a", "b", "c") {
			err = errors.Join(err,
				tx.PutRun(&storev1.Run{Info: &suilv1.Run{Id: id}}),
				tx.PutProgress(&storev1.Progress{RunId: id, Over: true}),
				tx.PutRunNode(&storev1.RunNode{RunId: id, Node: "n", Position: 1, State: suilv1.RunNodeState_RUN_NODE_STATE_PENDING}))
			for range many {
				err = errors.Join(err, tx.AppendEvents(id, &suilv1.Event{Node: strings.Repeat("n", 100)}))
			}
		}
		return err
	})

	var some, rest int
	added := &suilv1.Event{}
	s.update(func(tx store.Tx) error {
		var first, second error
		some, first = tx.DeleteEvents("b", 10)
		rest, second = tx.DeleteEvents("b", many)
		return errors.Join(first, second, tx.DeleteRun("b"), tx.AppendEvents("a", added))
	})
	if some != 10 || rest != many-10 || added.GetSequence() != many+1 {
		s.Errorf("deleted %d and %d events, and the next of another run has the number %d", some, rest, added.GetSequence())
	}
	left := list(&storev1.Run{Info: &suilv1.Run{Id: "c"}}, &storev1.Run{Info: &suilv1.Run{Id: "a"}})
	for _, node := range list("", "n") {
		expect(s, left, func(r store.Reader) ([]*storev1.Run, error) { return r.Runs(node, page("", 9)) })
	}
	expect(s, nil, func(r store.Reader) ([]string, error) { return r.FindRuns("b", 9) })
	for id, next := range map[string]string{"a": "c", "b": "c", "c": ""} {
		expect(s, next, func(r store.Reader) (string, error) { return store.Optional(r.NextRun("n", id)) })
	}
	expect(s, nil, func(r store.Reader) ([]*storev1.RunNode, error) { return r.RunNodes("b", page[int32](0, 9)) })
	expect(s, nil, func(r store.Reader) ([]*storev1.RunNode, error) { return r.PendingNodes("b", 0, page[int32](0, 9)) })
}

func (s *suite) expiry() {
	run := func(id string, since int64) *storev1.Expiring {
		return &storev1.Expiring{Since: at(since), Subject: &storev1.Expiring_RunId{RunId: id}}
	}
	putAll(s, store.Tx.PutExpiring, run("a", 3), run("b", 1), run("c", 2), run("d", 2), run("e", 4))
	putAll(s, store.Tx.DeleteExpiring, run("c", 2))
	putAll(s, store.Tx.PutRetention, time.Hour)
	expect(s, time.Hour, store.Reader.Retention)
	expect(s, list(run("b", 1), run("d", 2), run("a", 3)), func(r store.Reader) ([]*storev1.Expiring, error) { return r.Expiring(3) })
}
