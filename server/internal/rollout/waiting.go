package rollout

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/store"
)

// The list of waiting plans is for people. A plan that has left it is judged by the same rules as any.

// announceWaiting lists a plan whose approval has been requested, if it could be applied. The caller must put the plan.
func announceWaiting(tx Tx, plan *storev1.Run) error {
	info := plan.GetInfo()
	a := info.GetApproval()
	if !a.GetRequested() {
		return nil
	}
	if a.Requested = checkFinishedPlan(info) == nil; !a.GetRequested() {
		return nil
	}
	err := editWaiting(tx, func(other *storev1.Run) error {
		if supersedes(plan, other) {
			other.Info.Approval.Requested = false
		}
		return nil
	})
	if err != nil {
		return err
	}
	described, err := history.Describe(tx, plan)
	why := fmt.Sprintf("%s needs approval by %d more", strings.Join(a.GetEnvironments(), " and "), a.GetMissing())
	return errors.Join(err, tx.SetWaiting(info.GetId(), true), events.PlanWaits(tx, described, why))
}

// supersedes reports whether a plan is its author's later request for the same nodes and work as one that nobody has approved.
func supersedes(plan, other *storev1.Run) bool {
	a, b := plan.GetInfo(), other.GetInfo()
	return a.GetId() > b.GetId() && len(b.GetApproval().GetJudgements()) == 0 && plan.GetPerson() == other.GetPerson() &&
		proto.Equal(plan.GetTask(), other.GetTask()) && slices.Equal(a.GetModules(), b.GetModules()) &&
		(proto.Size(a.GetTargets())+proto.Size(b.GetTargets()) == 0 || proto.Equal(a.GetTargets(), b.GetTargets())) &&
		a.GetEnvironment() == b.GetEnvironment() && a.GetResumedFrom() == b.GetResumedFrom()
}

// ReviewWaiting brings what the waiting plans need, and have, up to a new policy, or a token that was revoked or reinstated.
func ReviewWaiting(tx Tx) error {
	p, err := tx.Policy()
	if err != nil {
		return err
	}
	return editWaiting(tx, func(plan *storev1.Run) error {
		names := slices.Concat(plan.GetEnvironments(), plan.GetInfo().GetApproval().GetEnvironments())
		in := slices.DeleteFunc(slices.Clone(p.GetEnvironments()), func(env *suilv1.Environment) bool { return !slices.Contains(names, env.GetName()) })
		return review(tx, plan.GetInfo(), in)
	})
}

// editWaiting edits each listed plan, and drops from the list those that then wait no longer.
func editWaiting(tx Tx, edit func(*storev1.Run) error) error {
	ids, err := tx.WaitingPlans(store.Page[string]{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	for _, id := range ids {
		plan, err := store.Optional(tx.Run(id))
		if before := proto.CloneOf(plan); plan != nil {
			if err = edit(plan); err == nil && !proto.Equal(before, plan) {
				err = tx.PutRun(plan)
			}
		}
		if err != nil {
			return err
		}
		waits, err := stillWaits(tx, plan)
		if err == nil && !waits {
			err = tx.SetWaiting(id, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type waitingReader interface {
	store.RunReader
	store.MachineReader
}

// stillWaits reports whether a listed plan, which is nil if it has been deleted, is still worth a look.
func stillWaits(r waitingReader, plan *storev1.Run) (bool, error) {
	info := plan.GetInfo()
	switch live := policy.CheckLive(info, time.Now()) == nil; {
	case !info.GetApproval().GetRequested() || !live:
		return false, nil
	case len(info.GetApproval().GetJudgements()) > 0 || !convergesNodes(plan):
		return true, nil
	}
	nodes, err := history.Nodes(r, info.GetId())
	for _, node := range nodes {
		if m, err := machine.Get(r, node.GetNode()); err != nil || m.GetLastApply().GetOrder() < info.GetId() {
			return true, err
		}
	}
	return false, err // Later applies have been to all its nodes.
}

// Waiting lists, newest first, the plans that wait to be approved or applied.
func Waiting(r store.Reader, page store.Page[string]) (plans []*suilv1.Run, _ error) {
	ids, err := r.WaitingPlans(store.Page[string]{After: page.After, Limit: math.MaxInt})
	for _, id := range ids {
		record, err := store.Optional(r.Run(id))
		if err != nil || len(plans) == page.Limit {
			return plans, err
		}
		if waits, err := stillWaits(r, record); err != nil {
			return nil, err
		} else if waits {
			plan, err := history.Describe(r, record)
			if err != nil {
				return nil, err
			}
			plans = append(plans, plan)
		}
	}
	return plans, err
}
