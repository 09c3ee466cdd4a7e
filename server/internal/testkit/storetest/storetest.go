// Package storetest is the conformance suite of package store. Every
// implementation runs it.
package storetest

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"google.golang.org/protobuf/testing/protocmp"

	"suil.dev/suil/server/internal/store"
)

// A Database opens one database for an account. The suite closes each store
// before it opens another.
type Database func(account uuid.UUID) (store.Store, error)

// Run checks an implementation. Each call of create must return an empty database.
func Run(t *testing.T, create func(*testing.T) Database) {
	t.Helper()
	for name, test := range map[string]func(*suite){
		"RecordsPersistAndBelongToTheirAccount": (*suite).records,
		"AppointmentsComeDueInOrder":            (*suite).schedule,
		"FailedUpdateLeavesNothing":             (*suite).rollback,
		"ConcurrentUpdatesAreSerial":            (*suite).serial,
		"SignalsAndJobsFollowCommits":           (*suite).dispatch,
		"ContentOfAnySizeComesBackWhole":        (*suite).content,
		"RevisionsAreListedAndFound":            (*suite).revisions,
		"RunsAreListedAndFound":                 (*suite).runs,
		"PendingNodesFollowTheirState":          (*suite).pending,
		"RowsObeyTheLedgerAndAreIndexed":        (*suite).rows,
		"SimilarRowsComeBackWholeUntilDeleted":  (*suite).similarRows,
		"ChangesAreIndexedByTimeNodeAndDrift":   (*suite).changes,
		"SummariesArePagedByMachine":            (*suite).summaries,
		"UsageHasOneEventOnceItIsMetered":       (*suite).usage,
		"ReplacedTokenLosesItsFormerSecret":     (*suite).tokens,
		"FleetEventsAndWebhooksAreKept":         (*suite).fleetEvents,
		"ContentIsRemovedWithItsLastUse":        (*suite).useCounts,
		"DeletingARunLeavesOtherRunsIntact":     (*suite).deletion,
		"OriginalsAreFoundByNodeAndPath":        (*suite).originals,
		"AShardStaysWhileAPackageListHasIt":     (*suite).packages,
		"ExpiryQueueIsOrderedByAge":             (*suite).expiry,
		"EventsAreNumberedWithoutGapsInOneRun":  (*suite).events,
	} {
		t.Run(name, func(t *testing.T) {
			s := &suite{T: t, database: create(t)}
			s.open(uuid.New())
			t.Cleanup(func() { s.check(s.store.Close()) })
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	database Database
	store    store.Store
}

func (s *suite) open(account uuid.UUID) {
	s.Helper()
	if s.store != nil {
		s.check(s.store.Close())
	}
	var err error
	s.store, err = s.database(account)
	s.check(err)
}

func (s *suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) update(write func(store.Tx) error) {
	s.Helper()
	s.check(s.store.Update(s.Context(), write))
}

// expect checks the result of a read.
func expect[T any](s *suite, want T, read func(store.Reader) (T, error)) {
	s.Helper()
	got, err := store.Get(s.Context(), s.store, read)
	s.check(err)
	if diff := cmp.Diff(want, got, protocmp.Transform(), cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("(-want +got):\n%s", diff)
	}
}

// putAll puts records in one transaction.
func putAll[T any](s *suite, put func(store.Tx, T) error, records ...T) {
	s.Helper()
	s.update(func(tx store.Tx) (err error) {
		for _, record := range records {
			err = errors.Join(err, put(tx, record))
		}
		return err
	})
}

func page[K any](after K, limit int) store.Page[K] {
	return store.Page[K]{After: after, Limit: limit}
}

func list[T any](items ...T) []T { return items }
