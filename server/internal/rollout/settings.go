package rollout

import (
	"cmp"
	"context"
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/policy"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// compareSettings notes in a plan what its apply would change besides the nodes themselves. Each node is
// compared with the revision that last converged there or, if none has, with the current one.
func (p *preparation) compareSettings(ctx context.Context) error {
	var machines map[string]*storev1.Machine
	var rules *suilv1.Policy
	var current string
	err := p.run.store.View(ctx, func(r store.Reader) error {
		var errs [3]error
		machines, errs[0] = r.MachinesOf(names(p.nodes))
		rules, errs[1] = r.Policy()
		current, errs[2] = store.Optional(r.MarkedRevision(store.MarkCurrent))
		return errors.Join(errs[:]...)
	})
	if err != nil {
		return err
	}
	behind := map[string][]*storev1.RunNode{}
	for _, node := range p.nodes {
		m := machines[node.GetNode()]
		if placed := m.GetPlacement(); placed != nil {
			p.warnOfMoves(node.GetNode(), policy.Of(rules, placed.GetLabels()), policy.Of(rules, node.GetLabels()))
		}
		if id := cmp.Or(m.GetHold().GetRevision(), current); id != "" && id != p.source.revision.ID {
			behind[id] = append(behind[id], node)
		}
	}
	for id, nodes := range behind {
		if err := p.compareWith(ctx, id, nodes); err != nil {
			return err
		}
	}
	return nil
}

func (p *preparation) compareWith(ctx context.Context, revision string, nodes []*storev1.RunNode) error {
	rev, err := p.run.library.Open(ctx, revision)
	if err != nil {
		return err
	}
	older, unloaded := rev.Site()
	for _, node := range nodes {
		if unloaded != nil {
			p.problems.AddFor(node.GetNode(), problem.Warnf(problem.Pos{}, "revision %.12s no longer loads, so the plan cannot say whether a node's settings change", revision))
			continue
		}
		was, wasErr := older.Node(node.GetNode())
		is, isErr := p.source.compiler.Site().Node(node.GetNode())
		if wasErr == nil && isErr == nil {
			node.Settings = site.DiffSettings(was, is)
		}
	}
	return nil
}

// warnOfMoves warns of each environment that a node would leave or join.
func (p *preparation) warnOfMoves(node string, from, to policy.Environments) {
	for _, name := range from.Names() {
		if !to.Has(name) {
			p.problems.AddFor(node, problem.Warnf(problem.Pos{}, "applying this takes nodes out of the environment %s, and so from under its rules", name))
		}
	}
	for _, name := range to.Names() {
		if !from.Has(name) {
			p.problems.AddFor(node, problem.Warnf(problem.Pos{}, "applying this brings nodes into the environment %s", name))
		}
	}
}
