package environment

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// List says what each environment of the policy in force runs.
func List(ctx context.Context, s store.Store, library *revision.Library) (all []*suilv1.EnvironmentStatus, _ error) {
	var nodes []machine.Node
	if current, err := inventory(ctx, library, ""); err == nil {
		nodes = machine.NodesOf(current.Nodes())
	} else if !errors.Is(err, revision.ErrNoCurrent) {
		return nil, err
	}
	err := s.View(ctx, func(r store.Reader) error {
		p, err := r.Policy()
		if p == nil {
			return err
		}
		members, err := Of(r, p, nodes...)
		if err != nil {
			return err
		}
		for _, env := range p.GetEnvironments() {
			status, err := describe(r, p, env, members)
			if err != nil {
				return err
			}
			all = append(all, status)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, status := range all {
		if len(status.GetBehind()) == 0 || status.GetRevision() == "" {
			continue
		}
		// A node that the revision lacks cannot take it. If the revision no longer loads, all count.
		if its, err := inventory(ctx, library, status.GetRevision()); err == nil {
			status.Behind = slices.DeleteFunc(status.GetBehind(), func(name string) bool {
				_, err := its.Node(name)
				return err != nil
			})
		}
	}
	return all, nil
}

func inventory(ctx context.Context, library *revision.Library, name string) (*site.Site, error) {
	rev, err := library.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return rev.Inventory()
}

func describe(r store.Reader, p *suilv1.Policy, env *suilv1.Environment, members []Member) (*suilv1.EnvironmentStatus, error) {
	status := &suilv1.EnvironmentStatus{Environment: env, Freeze: policy.Frozen(env, time.Now())}
	for _, m := range members {
		if m.Own.Has(env.GetName()) {
			status.Nodes++
		}
	}
	machines := witnesses(p, env, members)
	status.Revision = latest(machines)
	for _, m := range machines {
		if !machine.Held(m) || m.GetHold().GetRevision() != status.GetRevision() {
			status.Behind = append(status.Behind, m.GetNode())
		}
	}
	if status.GetRevision() == "" {
		return status, nil
	}
	record, err := r.Revision(status.GetRevision())
	if err != nil {
		return nil, err
	}
	status.Commit = record.GetInfo().GetCommit()
	status.RollbackRevision, err = before(r, machines, record.GetInfo())
	return status, err
}

// position returns the revision of a machine's last apply. One that failed counts, so
// that a rollback after it does not leave the good revision too.
func position(m *storev1.Machine) string {
	return cmp.Or(m.GetLastApply().GetRevision(), m.GetHold().GetRevision())
}

// latest returns the position of the machine that was applied to last.
func latest(machines []*storev1.Machine) (revision string) {
	var order string
	for _, m := range machines {
		if at := position(m); at != "" && m.GetLastApply().GetOrder() >= order {
			revision, order = at, m.GetLastApply().GetOrder()
		}
	}
	return revision
}

// before returns what most of the machines at a revision had before it. But if the way back to that
// revision is itself unfinished, it returns the revision: to repeat a rollback must not undo it.
func before(r store.Reader, machines []*storev1.Machine, at *suilv1.Revision) (string, error) {
	past, left, votes := newPast(r), map[string]bool{}, map[string]int{}
	for _, m := range machines {
		list := past.of(m)
		if len(list) == 0 {
			continue
		}
		last := list[len(list)-1].GetRevision()
		if last != at.GetId() && past.had(m, at.GetId()) {
			left[last] = true
		}
		switch {
		case position(m) != at.GetId():
		case last != at.GetId():
			votes[last]++
		case len(list) > 1:
			votes[list[len(list)-2].GetRevision()]++
		}
	}
	for id := range left {
		other, err := r.Revision(id)
		if err != nil {
			return "", err
		}
		if other.GetInfo().GetCreatedAt().AsTime().After(at.GetCreatedAt().AsTime()) {
			return at.GetId(), past.err
		}
	}
	if len(votes) == 0 {
		return "", past.err
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return cmp.Compare(votes[a], votes[b]) }), past.err
}
