package schedule

import (
	"context"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// batch bounds the appointments of one transaction.
const batch = 500

// startDue starts the runs that are due, as far as there is room.
func (s *Scheduler) startDue(ctx context.Context, c current) error {
	due, err := store.Get(ctx, s.Store, func(r store.Reader) ([]*storev1.Machine, error) { return r.DueMachines(time.Now(), 1) })
	if len(due) == 0 {
		return err
	}
	return s.Engine.Admit(ctx, func(tx store.Tx) error {
		st, err := newStarter(tx, c)
		if st == nil || err != nil {
			return err // The next poll has the revision that these belong to.
		}
		due, err := tx.DueMachines(st.now, batch)
		for _, m := range due {
			if err == nil {
				err = machine.Edit(tx, m, st.startOrPostpone)
			}
		}
		return err
	})
}

// starter starts runs within one transaction.
type starter struct {
	tx      rollout.ScheduleTx
	current current
	now     time.Time
	claims  []*storev1.Claim
}

// newStarter returns nil if c is no longer the current revision.
func newStarter(tx rollout.ScheduleTx, c current) (*starter, error) {
	if id, err := currentID(tx); err != nil || id != c.id {
		return nil, err
	}
	claims, err := tx.Claims()
	return &starter{tx: tx, current: c, now: time.Now(), claims: claims}, err
}

// startOrPostpone starts an appointment's run, or puts it off. A node whose last scheduled
// run is still going loses its slot, so runs never pile up.
func (st *starter) startOrPostpone(m *storev1.Machine) error {
	a := m.GetAppointment()
	if spreadIfMissed(a, st.now) {
		return nil
	}
	if st.full() {
		return nil // It stays at the head of the queue.
	}
	if claim := st.claimOn(a.GetNode()); claim != nil && claim.GetRunId() == a.GetLastRun() {
		moveOn(a, st.now)
		return nil
	}
	node, err := st.current.Node(a.GetNode())
	if err != nil {
		return err
	}
	run, err := st.start(rollout.Scheduled{Node: node, Trigger: suilv1.Trigger_TRIGGER_INTERVAL, Caller: policy.Caller{Actor: "schedule:" + string(node.Schedule.Mode)}}, m)
	if run == nil {
		putOff(a, st.now, retryAfter)
	} else {
		a.LastRun = run.GetId()
		moveOn(a, st.now)
	}
	return err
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
// frees it. So operators' runs always come before these. The caller must put the record.
func (st *starter) start(scheduled rollout.Scheduled, m *storev1.Machine) (*suilv1.Run, error) {
	node := scheduled.Node
	scheduled.Current, scheduled.Mode = st.current.id, suilv1.RunMode_RUN_MODE_PLAN
	if machine.Held(m) { // Otherwise it is compared with the current revision, and left alone.
		scheduled.Hold = m.GetHold()
	}
	limitFull := pace.DrainedOut(node, st.current.Rollout.GetLimits(), st.claims) // That may last, and drift must still show.
	hasRoom := pace.HasRoom(node, st.current.Rollout.GetLimits(), st.claims)
	if scheduled.Hold != nil && (limitFull || hasRoom) { // Otherwise it is not yet known how the others' runs end.
		m.Hold.LimitFull = limitFull
	}
	restores := scheduled.Hold != nil && !limitFull && !machine.Unconfirmed(m) && !m.GetAppointment().GetAuditOnly() && len(machine.Pauses(m, st.now)) == 0
	if restores {
		scheduled.Mode = suilv1.RunMode_RUN_MODE_APPLY
	}
	if st.claimOn(node.Name) != nil || restores && !hasRoom {
		return nil, nil
	}
	run, err := scheduled.Start(st.tx)
	if err == nil {
		st.claims, err = st.tx.Claims()
	}
	return run, err
}

// Converge does now, for a node that has booted, what the schedule would do. It
// waits until the node is free, and returns when the run has started.
func (s *Scheduler) Converge(ctx context.Context, caller policy.Caller, name string) (run *suilv1.Run, _ error) {
	for {
		if err := s.Engine.Heartbeat(ctx); err != nil {
			return nil, err
		}
		c, err := s.load(ctx, "")
		if err != nil {
			return nil, err
		}
		node, err := c.Node(name)
		if err != nil {
			return nil, err
		}
		read, err := store.Get(ctx, s.Store, func(r store.Reader) (*storev1.Machine, error) { return machine.Get(r, name) })
		if err != nil {
			return nil, err
		}
		boot := rollout.Scheduled{Node: node, Trigger: suilv1.Trigger_TRIGGER_BOOT, Caller: caller}
		if boot.Hosts, err = s.Engine.HostsOf(ctx, read); err != nil {
			// The run says better why a hold cannot be read, and checks the hosts again before any hook.
			s.Log.WarnContext(ctx, "could not read the hooks of a hold", "node", name, "error", err)
		}
		err = s.Engine.Admit(ctx, func(tx store.Tx) error {
			run = nil
			st, err := newStarter(tx, c)
			if st == nil || err != nil || st.full() {
				return err
			}
			return machine.Update(tx, name, func(m *storev1.Machine) (err error) {
				if m.GetHold().GetRevision() == read.GetHold().GetRevision() { // Another has other hooks.
					run, err = st.start(boot, m)
				}
				return err
			})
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
