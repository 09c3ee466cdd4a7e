package storetest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing/iotest"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

func at(second int64) *timestamppb.Timestamp { return timestamppb.New(time.Unix(second, 0)) }

func (s *suite) records() {
	facts, machine := &suilv1.Facts{Hostname: "a"}, &storev1.Machine{Node: "a", Resources: "r"}
	request, claim := &storev1.Request{Key: "k\x00", RunId: "r"}, &storev1.Claim{Node: "a", RunId: "r"}
	entries := list(&suilv1.AuditEntry{Id: "2"}, &suilv1.AuditEntry{Id: "1"})
	s.update(func(tx store.Tx) error {
		return errors.Join(
			tx.PutFacts("a", facts), tx.PutMachine(machine), tx.PutHostKey("a", "key"),
			tx.MarkRevision(store.MarkCurrent, "r"), tx.PutRequest(request), tx.PutAuditEntry(entries[1]), tx.PutAuditEntry(entries[0]),
			tx.PutClaim(claim), tx.PutClaim(&storev1.Claim{Node: "b"}), tx.DeleteClaim("b"), tx.PutToken(&storev1.Token{Info: &suilv1.Token{Name: "a"}, Hash: "h"}),
		)
	})

	owner := s.store.Account()
	s.open(uuid.New())
	s.check(s.store.View(s.Context(), func(r store.Reader) error {
		for i, err := range list(
			errorOf(r.Facts("a")), errorOf(r.Machine("a")), errorOf(r.HostKey("a")),
			errorOf(r.MarkedRevision(store.MarkCurrent)), errorOf(r.Request("k\x00")), errorOf(r.TokenByHash("h")),
		) {
			if !errors.Is(err, store.ErrNotFound) {
				s.Errorf("read %d of another account got %v", i, err)
			}
		}
		return nil
	}))
	expect(s, nil, store.Reader.Claims)
	expect(s, nil, store.Reader.AllFacts)

	s.open(owner)
	expect(s, map[string]*suilv1.Facts{"a": facts}, store.Reader.AllFacts)
	expect(s, list(claim), store.Reader.Claims)
	expect(s, machine, func(r store.Reader) (*storev1.Machine, error) { return r.Machine("a") })
	expect(s, "key", func(r store.Reader) (string, error) { return r.HostKey("a") })
	expect(s, "r", func(r store.Reader) (string, error) { return r.MarkedRevision(store.MarkCurrent) })
	expect(s, request, func(r store.Reader) (*storev1.Request, error) { return r.Request("k\x00") })
	expect(s, entries, func(r store.Reader) ([]*suilv1.AuditEntry, error) { return r.AuditEntries(page("", 9)) })
	expect(s, entries[1], func(r store.Reader) (*suilv1.AuditEntry, error) { return r.AuditEntry(entries[1].GetId()) })
	expect(s, entries[1:], func(r store.Reader) ([]*suilv1.AuditEntry, error) { return r.AuditEntries(page("2", 9)) })
}

func errorOf[T any](_ T, err error) error { return err }

func (s *suite) content() {
	for _, size := range []int{0, 100, store.ChunkSize, store.ChunkSize + 1} {
		data := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		sum := fmt.Sprintf("%x", sha256.Sum256(data))
		has := func(r store.Reader) (bool, error) { return store.HasFile(r, sum, int64(size)) }
		loader := store.NewLoader(s.store)
		if size > 0 && loader.Add(s.Context(), sum, int64(size), bytes.NewReader(make([]byte, size))) == nil {
			s.Error("bytes with the wrong sum were accepted")
		}
		s.check(loader.Flush(s.Context(), nil))
		expect(s, false, has)

		s.check(errors.Join(loader.Add(s.Context(), sum, int64(size), bytes.NewReader(data)), loader.Flush(s.Context(), nil)))
		expect(s, true, has)
		file := store.OpenFile(s.store, sum, int64(size))
		tail := make([]byte, min(size, 5))
		if _, err := file.ReadAt(tail, int64(size-len(tail))); err != nil || !bytes.HasSuffix(data, tail) {
			s.Errorf("%d bytes end in %q, %v", size, tail, err)
		}
		s.check(iotest.TestReader(struct{ io.Reader }{file}, data))

		message := &suilv1.Facts{Hostname: strings.Repeat("x", max(0, size-4))} // 4 bytes of framing
		content, err := store.Encode(message)
		s.check(err)
		s.update(func(tx store.Tx) error { return content.Put(tx) })
		expect(s, message, func(r store.Reader) (*suilv1.Facts, error) {
			var read suilv1.Facts
			return &read, store.Decode(r, content.Sum, &read)
		})
	}
}

func (s *suite) revisions() {
	revision := func(id string, second int64) *storev1.Revision {
		return &storev1.Revision{Info: &suilv1.Revision{Id: id, CreatedAt: at(second)}}
	}
	oldest, middle, newest := revision("bb", 1), revision("aa", 2), revision("ab", 3)
	putAll(s, store.Tx.PutRevision, middle, newest, oldest, middle)
	expect(s, list(newest, middle), func(r store.Reader) ([]*storev1.Revision, error) { return r.Revisions(page("", 2)) })
	expect(s, list(oldest), func(r store.Reader) ([]*storev1.Revision, error) { return r.Revisions(page("aa", 2)) })
	expect(s, list("aa", "ab"), func(r store.Reader) ([]string, error) { return r.FindRevisions("a", 9) })
	expect(s, nil, func(r store.Reader) ([]string, error) { return r.FindRevisions("%", 9) })

	pushes := list(&suilv1.Push{Id: "2", Revision: "aa"}, &suilv1.Push{Id: "1", Revision: "aa"})
	putAll(s, store.Tx.PutPush, pushes...)
	expect(s, pushes, func(r store.Reader) ([]*suilv1.Push, error) { return r.Pushes(page("", 9)) })
	expect(s, pushes[1:], func(r store.Reader) ([]*suilv1.Push, error) { return r.Pushes(page("2", 9)) })
}

func (s *suite) runs() {
	run := func(id string) *storev1.Run { return &storev1.Run{Info: &suilv1.Run{Id: id}} }
	first, middle, last := run("1a1"), run("2bc"), run("3dc")
	putAll(s, store.Tx.PutRun, middle, first, last)
	putAll(s, store.Tx.PutRunNode,
		&storev1.RunNode{RunId: "1a1", Node: "web", Position: 1}, &storev1.RunNode{RunId: "3dc", Node: "web", Position: 1},
		&storev1.RunNode{RunId: "2bc", Node: "web2", Position: 1})
	expect(s, list(last, middle), func(r store.Reader) ([]*storev1.Run, error) { return r.Runs("", page("", 2)) })
	expect(s, list(first), func(r store.Reader) ([]*storev1.Run, error) { return r.Runs("", page("2bc", 2)) })
	expect(s, list(last, first), func(r store.Reader) ([]*storev1.Run, error) { return r.Runs("web", page("", 9)) })
	for fragment, ids := range map[string][]string{"1": {"1a1"}, "2b": {"2bc"}, "dc": {"3dc"}, "c": {"2bc", "3dc"}, "b": nil} {
		expect(s, ids, func(r store.Reader) ([]string, error) { return r.FindRuns(fragment, 2) })
	}

	active := list(&storev1.Progress{RunId: "1a1"}, &storev1.Progress{RunId: "3dc"})
	putAll(s, store.Tx.PutProgress, active[1], active[0], &storev1.Progress{RunId: "2bc"}, &storev1.Progress{RunId: "2bc", Over: true})
	expect(s, active, store.Reader.ActiveRuns)
}

func (s *suite) pending() {
	var nodes []*storev1.RunNode
	for i := range int32(600) {
		nodes = append(nodes, &storev1.RunNode{
			RunId: "r", Node: fmt.Sprint(1000 - i), Position: i + 1, Lane: i % 2, State: suilv1.RunNodeState_RUN_NODE_STATE_PENDING,
		})
	}
	putAll(s, store.Tx.PutRunNode, nodes...)
	for _, node := range nodes[:500] {
		node.State = suilv1.RunNodeState_RUN_NODE_STATE_RUNNING
	}
	var seen []*storev1.RunNode
	s.update(func(tx store.Tx) (err error) {
		for _, node := range nodes[:500] {
			err = errors.Join(err, tx.PutRunNode(node))
		}
		if err == nil {
			seen, err = tx.PendingNodes("r", 0, page[int32](0, 1))
		}
		return err
	})
	if len(seen) != 1 || !proto.Equal(seen[0], nodes[500]) {
		s.Errorf("a transaction does not see its own writes: %v", seen)
	}
	expect(s, list(nodes[501], nodes[503]), func(r store.Reader) ([]*storev1.RunNode, error) {
		return r.PendingNodes("r", 1, page[int32](0, 2))
	})
	expect(s, nodes[255:258], func(r store.Reader) ([]*storev1.RunNode, error) { return r.RunNodes("r", page[int32](255, 3)) })
}

func (s *suite) events() {
	for _, run := range list("b", "a", "c", "b") {
		s.update(func(tx store.Tx) error {
			return errors.Join(tx.AppendEvents(run, &suilv1.Event{Node: run}, &suilv1.Event{Node: run}), tx.AppendEvents(run, &suilv1.Event{Node: run}))
		})
	}
	want := list(&suilv1.Event{Sequence: 5, Node: "b"}, &suilv1.Event{Sequence: 6, Node: "b"})
	expect(s, want, func(r store.Reader) ([]*suilv1.Event, error) { return r.Events("b", page[int64](4, 9)) })
}

func (s *suite) tokens() {
	token := func(name, hash string) *storev1.Token {
		return &storev1.Token{Info: &suilv1.Token{Name: name}, Hash: hash}
	}
	ann, bob := token("ann", "new"), token("bob", "other")
	putAll(s, store.Tx.PutToken, token("ann", "old"), bob, ann)
	expect(s, nil, func(r store.Reader) (*storev1.Token, error) { return store.Optional(r.TokenByHash("old")) })
	expect(s, ann, func(r store.Reader) (*storev1.Token, error) { return r.TokenByHash("new") })
	expect(s, list(bob), func(r store.Reader) ([]*storev1.Token, error) { return r.Tokens(page("ann", 9)) })

	ninth, tenth := token("ann", "9"), token("ann", "10")
	ninth.Info.Actor, tenth.Info.Actor = "user:ann#9", "user:ann#10"
	putAll(s, store.Tx.PutToken, tenth, ninth)
	expect(s, tenth, func(r store.Reader) (*storev1.Token, error) { return r.Token("ann") })
	expect(s, ann, func(r store.Reader) (*storev1.Token, error) { return r.TokenByHash("new") })
	expect(s, list(ann, ninth), func(r store.Reader) ([]*storev1.Token, error) { return r.Tokens(page("", 2)) })
	expect(s, list(tenth, bob), func(r store.Reader) ([]*storev1.Token, error) { return r.Tokens(page(store.TokenKey(ninth), 9)) })
}

func (s *suite) fleetEvents() {
	expect(s, &storev1.Counters{}, store.Reader.Counters)
	events := list(&suilv1.FleetEvent{Sequence: 1}, &suilv1.FleetEvent{Sequence: 2}, &suilv1.FleetEvent{Sequence: 256})
	counters, webhook := &storev1.Counters{LastEvent: 256}, &storev1.Webhook{Id: "a", Delivered: 2}
	putAll(s, store.Tx.PutFleetEvent, events...)
	putAll(s, store.Tx.PutWebhook, webhook, &storev1.Webhook{Id: "b"})
	s.update(func(tx store.Tx) error {
		return errors.Join(tx.PutCounters(counters), tx.PutSilence("n", "s"), tx.DeleteWebhook("b"), tx.DeleteFleetEvent(1))
	})

	s.open(s.store.Account())
	expect(s, counters, store.Reader.Counters)
	expect(s, list(webhook), store.Reader.Webhooks)
	expect(s, "s", func(r store.Reader) (string, error) { return r.Silence("n") })
	expect(s, events[1:], func(r store.Reader) ([]*suilv1.FleetEvent, error) { return r.FleetEvents(page[int64](0, 9)) })
	expect(s, events[2:], func(r store.Reader) ([]*suilv1.FleetEvent, error) { return r.FleetEvents(page[int64](2, 9)) })
	expect(s, events[2:], func(r store.Reader) ([]*suilv1.FleetEvent, error) { return r.LatestFleetEvents(page[int64](0, 1)) })
	expect(s, events[1:2], func(r store.Reader) ([]*suilv1.FleetEvent, error) { return r.LatestFleetEvents(page[int64](256, 9)) })
}
