package rollout

import (
	"context"
	"errors"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// A hook borrows the node that it runs on, and waits for that while its own job holds another.
// These rules keep that from deadlocking:
//
//   - A hook holds one borrowed node, and waits for nothing meanwhile.
//   - A hook waits only for a job that is at work. It borrows a node from one that has yet to begin,
//     since that may be waiting for a limit, or for a server's capacity, that the hook's own job fills.
//   - Before it begins, a job declares which nodes it may borrow. If that closes a circle, which the hooks
//     of two revisions can, it yields its own node until the others are done.

// claimsTopic is notified when claims have changed, and a job may be waiting for that.
const claimsTopic = "claims"

// wakeBorrowers notifies claimsTopic, unless no job has anything to do with hooks.
func wakeBorrowers(tx Tx, claims []*storev1.Claim) error {
	if slices.ContainsFunc(claims, func(c *storev1.Claim) bool { return len(c.GetNeeds()) > 0 || c.GetYielded() || c.GetHookOf() != nil }) {
		return tx.Notify(claimsTopic)
	}
	return nil
}

// claimOn returns a node's claim, which is empty if it has none.
func claimOn(node string, claims []*storev1.Claim) *storev1.Claim {
	if i := slices.IndexFunc(claims, func(c *storev1.Claim) bool { return c.GetNode() == node }); i >= 0 {
		return claims[i]
	}
	return &storev1.Claim{Node: node}
}

// awaitClaims calls try now, and whenever claims change, until it reports that it is done.
func (r *activeRun) awaitClaims(ctx context.Context, try func() (done bool, _ error)) error {
	changed, unsubscribe := r.store.Subscribe(claimsTopic)
	defer unsubscribe()
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}

// begin waits until no hook has a job's node, and then lets none borrow it. Only servers that
// share a store need this: their jobs may wait for capacity, where others begin at once.
func (r *activeRun) begin(ctx context.Context, job store.Job) {
	if !r.shared {
		return
	}
	// If this fails, the job goes on and reports why. The node's own lock still keeps it from a hook.
	_ = r.awaitClaims(r.work, func() (begun bool, err error) {
		err = r.store.Update(ctx, func(tx store.Tx) error {
			claims, err := tx.Claims()
			claim := claimOn(job.Node, claims)
			if begun = claim.GetHookOf() == nil; err != nil || !begun || claim.GetRunId() != job.Run {
				return err
			}
			claim.Begun = true
			return tx.PutClaim(claim)
		})
		return begun, err
	})
}

// declare waits until the job may go on to borrow those nodes.
func (j *nodeJob) declare(ctx context.Context, needs []string) error {
	var yielded bool
	return j.run.awaitClaims(ctx, func() (bool, error) {
		for {
			var declared bool
			err := j.journal.commit(ctx, func(tx store.Tx) error {
				claims, err := tx.Claims()
				claim := claimOn(j.name, claims)
				switch declared = claim.GetHookOf() == nil && !pace.WouldDeadlock(j.name, needs, claims); {
				case err != nil:
					return err
				case declared:
					claim.Needs, claim.Yielded = needs, false
					return tx.PutClaim(claim)
				case yielded && !claim.GetYielded():
					claim.Yielded = true
					return errors.Join(tx.PutClaim(claim), tx.Notify(claimsTopic))
				}
				return nil
			})
			if declared || yielded || err != nil {
				return declared, err
			}
			j.warm.close() // Its lock must go before a hook is let in.
			j.warm, yielded = warmStart{}, true
			j.journal.emit(nodeProgressed(j.name, suilv1.Phase_PHASE_QUEUED))
		}
	})
}

// borrow waits until a hook of the job may use another node. Allow can refuse that, in the same transaction.
func (j *nodeJob) borrow(ctx context.Context, node string, allow func(store.Tx) error) (giveBack func(), _ error) {
	leave, err := j.run.enterQueue(ctx, node)
	if err != nil {
		return nil, err
	}
	var lender string
	var announced bool
	err = j.run.awaitClaims(ctx, func() (free bool, err error) {
		// A commit that ctx cut short might still have borrowed the node.
		err = j.journal.commit(context.WithoutCancel(ctx), func(tx store.Tx) error {
			claims, err := tx.Claims()
			if err != nil {
				return err
			}
			claim := claimOn(node, claims)
			if free, err = j.run.lends(tx, claim); !free || err != nil {
				return err
			}
			lender, claim.HookOf = claim.GetRunId(), &storev1.JobId{RunId: j.run.id, Node: j.name}
			return errors.Join(allow(tx), tx.PutClaim(claim))
		})
		if !free && !announced {
			announced = true
			j.journal.emit(nodeProgressed(j.name, suilv1.Phase_PHASE_QUEUED))
		}
		return free, err
	})
	if err != nil {
		leave()
		return nil, err
	}
	j.run.closeWarmStart(lender, node)
	return func() {
		defer leave()
		// If this fails, the job's last commit does the same.
		_ = j.journal.commit(context.WithoutCancel(ctx), func(tx store.Tx) error {
			err := returnBorrowed(tx, func(c *storev1.Claim) bool { return c.GetNode() == node && isLentTo(c, j.run.id, j.name) })
			return errors.Join(err, advance(tx, ""))
		})
	}, nil
}

// lends reports whether a hook may have the node of a claim now.
func (r *activeRun) lends(tx store.RunReader, claim *storev1.Claim) (bool, error) {
	switch {
	case claim.GetHookOf() != nil:
		return false, nil
	case claim.GetRunId() == "", claim.GetYielded():
		return true, nil
	case r.shared:
		return !claim.GetBegun(), nil
	}
	progress, err := tx.Progress(claim.GetRunId())
	if !progress.GetPrepared() { // It may be probing the node.
		return false, err
	}
	node, err := tx.RunNode(claim.GetRunId(), claim.GetNode())
	return node.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_PENDING, err
}

// enterQueue lines up the run's hooks on one node, so that only the first asks the store for it.
func (r *activeRun) enterQueue(ctx context.Context, node string) (leave func(), _ error) {
	r.mu.Lock()
	if r.queues[node] == nil {
		r.queues[node] = make(chan struct{}, 1)
	}
	queue := r.queues[node]
	r.mu.Unlock()
	select {
	case queue <- struct{}{}:
		return func() { <-queue }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// closeWarmStart ends the session, and so the lock, with which a run has reserved a node.
func (e *Engine) closeWarmStart(run, node string) {
	e.mu.Lock()
	r := e.runs[run]
	e.mu.Unlock()
	if r != nil {
		r.takeWarmStart(node).close()
	}
}

func isLentTo(claim *storev1.Claim, run, node string) bool {
	return claim.GetHookOf().GetRunId() == run && claim.GetHookOf().GetNode() == node
}

// returnAll gives back whatever the job of a node has borrowed. The caller must advance the runs.
func returnAll(tx Tx, node *storev1.RunNode) error {
	return returnBorrowed(tx, func(c *storev1.Claim) bool { return isLentTo(c, node.GetRunId(), node.GetNode()) })
}

func returnBorrowed(tx Tx, chosen func(*storev1.Claim) bool) error {
	claims, err := tx.Claims()
	for _, claim := range claims {
		if chosen(claim) {
			claim.HookOf = nil
			err = errors.Join(err, putOrDelete(tx, claim), tx.Notify(claimsTopic))
		}
	}
	return err
}

// putOrDelete stores a claim, unless neither a run nor a hook has it any longer.
func putOrDelete(tx store.ClaimTx, claim *storev1.Claim) error {
	if claim.GetRunId() == "" && claim.GetHookOf() == nil {
		return tx.DeleteClaim(claim.GetNode())
	}
	return tx.PutClaim(claim)
}
