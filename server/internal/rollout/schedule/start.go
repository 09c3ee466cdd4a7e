package schedule

import (
	"context"
	"errors"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// batch bounds the appointments of one transaction.
const batch = 500

// startDue starts the runs that are due, as far as there is room.
func (s *Scheduler) startDue(ctx context.Context, c current) error {
	due, err := store.Get(ctx, s.Store, func(r store.Reader) ([]*storev1.Appointment, error) { return r.DueAppointments(time.Now(), 1) })
	if len(due) == 0 {
		return err
	}
	return s.Engine.Admit(ctx, func(tx store.Tx) error {
		st, err := newStarter(tx, c)
		if err != nil {
			return err
		}
		if calendar, err := readCalendar(tx); err != nil || st == nil || calendar.GetRevision() != c.id {
			return err // The next poll has the revision that these belong to.
		}
		due, err := tx.DueAppointments(st.now, batch)
		for _, a := range due {
			if err == nil {
				err = st.startOrPostpone(a)
			}
		}
		return err
	})
}

// starter starts runs within one transaction.
type starter struct {
	tx      store.Tx
	current current
	now     time.Time
	claims  []*storev1.Claim
}

// newStarter returns nil if c is no longer the current revision.
func newStarter(tx store.Tx, c current) (*starter, error) {
	if id, err := currentID(tx); err != nil || id != c.id {
		return nil, err
	}
	claims, err := tx.Claims()
	return &starter{tx: tx, current: c, now: time.Now(), claims: claims}, err
}

// startOrPostpone starts an appointment's run, or puts it off. A node whose last scheduled
// run is still going loses its slot, so runs never pile up.
func (st *starter) startOrPostpone(a *storev1.Appointment) error {
	if spreadIfMissed(a, st.now) {
		return st.tx.PutAppointment(a)
	}
	if st.full() {
		return nil // It stays at the head of the queue.
	}
	if claim := st.claimOn(a.GetNode()); claim != nil && claim.GetRunId() == a.GetLastRun() {
		moveOn(a, st.now)
		return st.tx.PutAppointment(a)
	}
	node, err := st.current.Node(a.GetNode())
	if err != nil {
		return err
	}
	run, err := st.start(node, suilv1.Trigger_TRIGGER_INTERVAL, "schedule:"+string(node.Schedule.Mode))
	if run == nil {
		putOff(a, st.now, retryAfter)
	} else {
		a.LastRun = run.GetId()
		moveOn(a, st.now)
	}
	return errors.Join(err, st.tx.PutAppointment(a))
}

// full reports whether the schedule has as many running nodes as it may.
func (st *starter) full() bool {
	var running int32
	for _, claim := range st.claims {
		if claim.GetScheduled() {
			running++
		}
	}
	return running >= st.current.Rollout.GetParallel()
}

func (st *starter) claimOn(node string) *storev1.Claim {
	if i := slices.IndexFunc(st.claims, func(c *storev1.Claim) bool { return c.GetNode() == node }); i >= 0 {
		return st.claims[i]
	}
	return nil
}

// start starts a node's run, or returns nil if it would have to wait. A run that
// does wait gets a node, or room under a limit, in the very transaction that
// frees it. So operators' runs always come before these.
func (st *starter) start(node *site.Node, trigger suilv1.Trigger, actor string) (*suilv1.Run, error) {
	if st.claimOn(node.Name) != nil {
		return nil, nil
	}
	hold, err := st.holdFor(node)
	applies := hold.Mode == suilv1.RunMode_RUN_MODE_APPLY
	if err != nil || applies && !pace.HasRoom(node, st.current.Rollout.GetLimits(), st.claims) {
		return nil, err
	}
	hold.Trigger, hold.Actor = trigger, actor
	run, err := hold.Start(st.tx)
	if err == nil {
		st.claims, err = st.tx.Claims()
	}
	return run, err
}

// holdFor decides what the schedule does to a node. It applies only what last
// converged there. A node with no such revision, or with a failed or partial
// apply since, is compared with the current revision and left alone.
func (st *starter) holdFor(node *site.Node) (rollout.Hold, error) {
	hold := rollout.Hold{Node: node, Current: st.current.id, Revision: st.current.id, Mode: suilv1.RunMode_RUN_MODE_PLAN}
	standing, err := store.Optional(st.tx.Standing(node.Name))
	if standing.GetRevision() == "" || standing.GetUnsettled() {
		return hold, err
	}
	hold.Revision, hold.LookedUp = standing.GetRevision(), standing.GetLookedUp()
	pause, err := ledger.PauseOf(st.tx, node.Name, st.now)
	if pause == nil && (node.Schedule == nil || node.Schedule.Mode == site.Enforce) {
		hold.Mode = suilv1.RunMode_RUN_MODE_APPLY
	}
	return hold, err
}

// Converge does now, for a node that has booted, what the schedule would do. It
// waits until the node is free, and returns when the run has started.
func (s *Scheduler) Converge(ctx context.Context, actor, name string) (run *suilv1.Run, _ error) {
	for {
		c, err := s.load(ctx, "")
		if err != nil {
			return nil, err
		}
		node, err := c.Node(name)
		if err != nil {
			return nil, err
		}
		err = s.Engine.Admit(ctx, func(tx store.Tx) error {
			run = nil
			st, err := newStarter(tx, c)
			if st != nil && err == nil && !st.full() {
				run, err = st.start(node, suilv1.Trigger_TRIGGER_BOOT, actor)
			}
			return err
		})
		if run != nil || err != nil {
			return run, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryAfter):
		}
	}
}
