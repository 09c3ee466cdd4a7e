package schedule

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

func readCalendar(r store.Reader) (*storev1.Calendar, error) { return store.Optional(r.Calendar()) }

// follow brings the appointments up to the current revision, and starts its
// automatic rollout if it has one.
func (s *Scheduler) follow(ctx context.Context, c current) error {
	calendar, err := store.Get(ctx, s.Store, readCalendar)
	if err == nil && calendar.GetRevision() != c.id {
		err = s.Store.Update(ctx, func(tx store.Tx) (err error) {
			calendar, err = updateCalendar(tx, c, time.Now())
			return err
		})
	}
	if err != nil || calendar.GetRevision() != c.id || !calendar.GetRolloutOwed() {
		return err
	}
	return s.rollOut(ctx, c, calendar.GetGeneration())
}

func updateCalendar(tx store.Tx, c current, now time.Time) (*storev1.Calendar, error) {
	last, err := readCalendar(tx)
	if err != nil {
		return nil, err
	}
	if id, err := currentID(tx); err != nil || id != c.id || last.GetRevision() == c.id {
		return last, err // Another server, or another revision, came first.
	}
	calendar := &storev1.Calendar{Revision: c.id, Generation: last.GetGeneration() + 1, RolloutOwed: len(rolloutNodes(c)) > 0}
	return calendar, errors.Join(supersedeRollout(tx, last, c), tx.PutCalendar(calendar), makeAppointments(tx, c, now))
}

// makeAppointments leaves alone those whose timing has not changed.
func makeAppointments(tx store.Tx, c current, now time.Time) error {
	appointments, err := tx.Appointments(store.Page[string]{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	former := map[string]*storev1.Appointment{}
	for _, a := range appointments {
		former[a.GetNode()] = a
	}
	var errs []error
	for _, node := range c.Nodes() {
		timing, a := node.Schedule, former[node.Name]
		if timing == nil {
			continue
		}
		delete(former, node.Name)
		if a.GetInterval().AsDuration() != timing.Interval || a.GetSplay().AsDuration() != timing.Splay {
			a = &storev1.Appointment{Node: node.Name, Interval: durationpb.New(timing.Interval), Splay: durationpb.New(timing.Splay)}
			moveOn(a, now)
			errs = append(errs, tx.PutAppointment(a))
		}
	}
	for node := range former {
		errs = append(errs, tx.DeleteAppointment(node))
	}
	return errors.Join(errs...)
}

// rolloutNodes returns the nodes that the revision rolls out to by itself.
func rolloutNodes(c current) (names []string) {
	for _, node := range c.Nodes() {
		if c.AutoRollout && (node.Schedule == nil || node.Schedule.Mode != site.Audit) {
			names = append(names, node.Name)
		}
	}
	return names
}

// rolloutKey is the idempotency key of a generation's automatic rollout. However
// many servers try, and wherever one dies, it names one run.
func rolloutKey(generation int64) string { return fmt.Sprint("automatic rollout ", generation) }

func (s *Scheduler) rollOut(ctx context.Context, c current, generation int64) error {
	run, err := s.Engine.RollOut(ctx, c.id, rolloutNodes(c), rolloutKey(generation))
	if err != nil {
		return fmt.Errorf("start the automatic rollout: %w", err)
	}
	return s.Store.Update(ctx, func(tx store.Tx) error {
		calendar, err := tx.Calendar()
		if err != nil {
			return err
		}
		if calendar.GetGeneration() != generation {
			return rollout.Supersede(tx, run.GetId(), supersededBy(calendar.GetRevision()))
		}
		calendar.RolloutOwed = false
		return tx.PutCalendar(calendar)
	})
}

// supersedeRollout stops the last revision's automatic rollout, which could
// otherwise reach a node after the new revision has.
func supersedeRollout(tx store.Tx, last *storev1.Calendar, c current) error {
	request, err := store.Optional(tx.Request(rolloutKey(last.GetGeneration())))
	if request == nil {
		return err
	}
	return rollout.Supersede(tx, request.GetRunId(), supersededBy(c.id))
}

func supersededBy(revision string) string {
	return fmt.Sprintf("revision %.12s became current", revision)
}
