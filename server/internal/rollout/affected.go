package rollout

import (
	"context"
	"errors"
	"slices"

	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// findAlsoAffected returns the nodes outside a plan whose catalogues or settings differ
// between its revision and the one that last converged there. It decrypts
// nothing, since they are not targets.
func (p *preparation) findAlsoAffected(ctx context.Context) ([]string, error) {
	behind, err := store.Get(ctx, p.run.store, p.nodesBehind)
	if err != nil || len(behind) == 0 {
		return nil, err
	}
	known, err := store.Get(ctx, p.run.store, store.Reader.AllFacts)
	if err != nil {
		return nil, err
	}
	var affected []string
	for id, nodes := range behind {
		older, err := p.run.library.Open(ctx, id)
		if err != nil {
			return nil, err
		}
		diffs, err := revision.Diff(ctx, older, p.source.revision, known, nil, func(node *site.Node) bool { return nodes[node.Name] })
		if _, inSite := errors.AsType[*problem.Error](err); inSite {
			p.problems.Add(problem.Warnf(problem.Pos{}, "some nodes outside the targets do not compile, so the plan cannot say whether they would change").
				Hint("`suilctl validate` lists the errors"))
		} else if err != nil {
			return nil, err
		}
		for _, diff := range diffs {
			affected = append(affected, diff.GetNodes()...)
		}
	}
	slices.Sort(affected)
	return affected, nil
}

// nodesBehind returns the nodes outside the run, by the other revision that last converged there.
func (p *preparation) nodesBehind(r store.Reader) (map[string]map[string]bool, error) {
	targeted := map[string]bool{}
	for _, node := range p.nodes {
		targeted[node.GetNode()] = true
	}
	behind := map[string]map[string]bool{}
	for _, node := range p.source.compiler.Site().Nodes() {
		if targeted[node.Name] {
			continue
		}
		m, err := machine.Get(r, node.Name)
		if err != nil {
			return nil, err
		}
		if id := m.GetHold().GetRevision(); id != "" && id != p.source.revision.ID {
			if behind[id] == nil {
				behind[id] = map[string]bool{}
			}
			behind[id][node.Name] = true
		}
	}
	return behind, nil
}
