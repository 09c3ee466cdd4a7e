package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// Follow brings the schedule up to a revision that is current. It must run in the
// transaction that makes it so: a node that leaves the site is not repaired from that moment.
func Follow(tx store.Tx, id string, s *site.Site) error {
	c := current{id, s}
	last, err := store.Optional(tx.Calendar())
	if err == nil && last.GetRevision() != id {
		calendar := &storev1.Calendar{Revision: id, Generation: last.GetGeneration() + 1, RolloutOwed: len(rolloutNodes(c)) > 0, ServedAt: last.GetServedAt()}
		err = errors.Join(supersedeRollout(tx, last, c), tx.PutCalendar(calendar))
	}
	if err != nil {
		return err
	}
	p, err := tx.Policy()
	if err != nil {
		return err
	}
	return updateMachines(tx, c, p)
}

// updateMachines gives each node its appointment, and retires the machines that the site lacks.
func updateMachines(tx machine.Tx, c current, p *suilv1.Policy) error {
	all, err := machine.All(tx)
	if err != nil {
		return err
	}
	left := map[string]*storev1.Machine{}
	for _, m := range all {
		left[m.GetNode()] = m
	}
	var errs []error
	for _, node := range c.Nodes() {
		// A new node is not enforced yet, which is no news.
		m := cmp.Or(left[node.Name], &storev1.Machine{Node: node.Name, Announced: suilv1.Enforcement_ENFORCEMENT_NEVER_APPLIED})
		delete(left, node.Name)
		errs = append(errs, machine.Edit(tx, m, func(m *storev1.Machine) (err error) {
			if m.GetRetired() {
				err = machine.Return(tx, m, node)
			}
			m.Appointment = appoint(m.GetAppointment(), node)
			// New labels take a node out of an environment only through an apply, even its first.
			if len(policy.Of(p, m.GetPlacement().GetLabels(), node.Labels)) == len(policy.Of(p, node.Labels)) {
				machine.Expect(m, machine.NodeOf(node))
			}
			return err
		}))
	}
	for _, m := range left {
		errs = append(errs, machine.Edit(tx, m, func(m *storev1.Machine) error { return machine.Retire(tx, m) }))
	}
	return errors.Join(errs...)
}

// appoint keeps the time of a node's appointment, unless its timing has changed.
func appoint(a *storev1.Appointment, node *site.Node) *storev1.Appointment {
	timing := node.Schedule
	if timing == nil {
		return nil
	}
	if a.GetInterval().AsDuration() != timing.Interval || a.GetSplay().AsDuration() != timing.Splay {
		a = &storev1.Appointment{Node: node.Name, Interval: durationpb.New(timing.Interval), Splay: durationpb.New(timing.Splay)}
		moveOn(a, time.Now())
	}
	a.AuditOnly = timing.Mode != site.Enforce
	return a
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

// rollOut starts the current revision's automatic rollout, if that is still to do.
func (s *Scheduler) rollOut(ctx context.Context, c current) error {
	owed, err := store.Optional(store.Get(ctx, s.Store, store.Reader.Calendar))
	if owed.GetRevision() != c.id || !owed.GetRolloutOwed() {
		return err
	}
	generation := owed.GetGeneration()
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
func supersedeRollout(tx rollout.Tx, last *storev1.Calendar, c current) error {
	request, err := store.Optional(tx.Request(rolloutKey(last.GetGeneration())))
	if request == nil {
		return err
	}
	return rollout.Supersede(tx, request.GetRunId(), supersededBy(c.id))
}

func supersededBy(revision string) string {
	return fmt.Sprintf("revision %.12s became current", revision)
}
