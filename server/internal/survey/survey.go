// Package survey answers the ledger's questions: where each machine stands, what
// drifted, what happened to a resource, and how many machines were managed. It
// joins what package tally keeps to the nodes of the current revision.
package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// current is the current revision. It is zero on a server that has none, which
// can still keep a ledger of other tools.
type current struct {
	id    string
	nodes []*site.Node
}

func openCurrent(ctx context.Context, library *revision.Library) (current, error) {
	rev, err := library.Open(ctx, "")
	if status.Code(err) == codes.FailedPrecondition {
		return current{}, nil
	} else if err != nil {
		return current{}, err
	}
	s, err := rev.Site()
	if err != nil {
		return current{}, err
	}
	return current{rev.ID, s.Nodes()}, nil
}

// machine is all that is known of one name.
type machine struct {
	*site.Node // with only a name, unless inSite
	inSite     bool
	summaries  []*storev1.Summary
}

// known returns the machines that a selector picks, by name: of the site's nodes,
// and of everything else that has a row.
func (c current) known(r store.Reader, selector *suilv1.Selector) ([]*machine, error) {
	summaries, err := r.Summaries()
	if err != nil {
		return nil, err
	}
	byName := map[string]*machine{}
	for _, node := range c.nodes {
		byName[node.Name] = &machine{Node: node, inSite: true}
	}
	for _, s := range summaries {
		m := cmp.Or(byName[s.GetNode()], &machine{Node: &site.Node{Name: s.GetNode()}})
		m.summaries, byName[m.Name] = append(m.summaries, s), m
	}
	machines := slices.SortedFunc(maps.Values(byName), func(a, b *machine) int { return strings.Compare(a.Name, b.Name) })

	// A typo must not read as good news.
	for _, pattern := range selector.GetNodes() {
		one := &suilv1.Selector{Nodes: []string{pattern}}
		if byName[pattern] == nil && !slices.ContainsFunc(machines, func(m *machine) bool { return m.Matches(one) }) {
			return nil, fmt.Errorf("%w %q, in the site or in the ledger", site.ErrNoMatch, pattern)
		}
	}
	machines = slices.DeleteFunc(machines, func(m *machine) bool { return !m.Matches(selector) })
	if len(machines) == 0 && narrows(selector) {
		return nil, fmt.Errorf("%w the names, roles and labels given", site.ErrNoMatch)
	}
	return machines, nil
}

func narrows(selector *suilv1.Selector) bool {
	return len(selector.GetNodes())+len(selector.GetRoles())+len(selector.GetLabels()) > 0
}
