// Package ledger answers the ledger's questions: where each machine stands, what
// drifted, what happened to a resource, and how many machines were managed. It
// joins what package tally keeps to the nodes of the current revision.
package ledger

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// current is the current revision. It is zero on a server that has none, which
// can still keep a ledger of other tools.
type current struct {
	id    string
	nodes []*site.Node // by name
}

// openCurrent returns the revision for a page of an answer. Only the first page looks for a newer one.
func openCurrent(ctx context.Context, library *revision.Library, page store.Page[string]) (_ current, err error) {
	var rev *revision.Revision
	if page.After == "" {
		rev, err = library.Open(ctx, "")
	} else {
		rev, err = library.Reopen(ctx)
	}
	if fault.CodeOf(err) == fault.Precondition {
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

// batchSize is how many machines are read at a time.
const batchSize = 256

// known yields, in batches and by name, the machines after one that a selector
// picks: of the site's nodes, and of everything else that has a row.
func (c current) known(r store.Reader, selector *suilv1.Selector, after string) iter.Seq2[[]*machine, error] {
	return func(yield func([]*machine, error) bool) {
		for after := after; ; {
			batch, err := c.batch(r, after)
			if err != nil {
				yield(nil, err)
			}
			if len(batch) == 0 {
				return
			}
			after = batch[len(batch)-1].Name
			batch = slices.DeleteFunc(batch, func(m *machine) bool { return !m.Matches(selector) })
			if len(batch) > 0 && !yield(batch, nil) {
				return
			}
		}
	}
}

func (c current) batch(r store.Reader, after string) ([]*machine, error) {
	summaries, err := r.Summaries(store.Page[string]{After: after, Limit: batchSize})
	if err != nil {
		return nil, err
	}
	byName := map[string]*machine{}
	nodes := c.nodes[sort.Search(len(c.nodes), func(i int) bool { return c.nodes[i].Name > after }):]
	for _, node := range nodes[:min(len(nodes), batchSize)] {
		byName[node.Name] = &machine{Node: node, inSite: true}
	}
	for _, s := range summaries {
		m := byName[s.GetNode()]
		if m == nil {
			m = &machine{Node: &site.Node{Name: s.GetNode()}}
		}
		m.summaries, byName[m.Name] = append(m.summaries, s), m
	}
	// Beyond these, a machine may have been cut off from either list.
	machines := slices.SortedFunc(maps.Values(byName), func(a, b *machine) int { return strings.Compare(a.Name, b.Name) })
	return machines[:min(len(machines), batchSize)], nil
}

// check refuses a selector, or a name in it, that picks no machine: a typo must
// not read as good news.
func (c current) check(r store.Reader, selector *suilv1.Selector) error {
	for _, pattern := range selector.GetNodes() {
		if found, err := c.picksAny(r, &suilv1.Selector{Nodes: []string{pattern}}); !found {
			return cmp.Or(err, fmt.Errorf("%w %q, in the site or in the ledger", site.ErrNoMatch, pattern))
		}
	}
	if !narrows(selector) {
		return nil
	}
	if found, err := c.picksAny(r, selector); !found {
		return cmp.Or(err, fmt.Errorf("%w the names, roles and labels given", site.ErrNoMatch))
	}
	return nil
}

func (c current) picksAny(r store.Reader, selector *suilv1.Selector) (bool, error) {
	if slices.ContainsFunc(c.nodes, func(node *site.Node) bool { return node.Matches(selector) }) {
		return true, nil
	}
	for _, err := range c.known(r, selector, "") {
		return err == nil, err
	}
	return false, nil
}

func narrows(selector *suilv1.Selector) bool {
	return len(selector.GetNodes())+len(selector.GetRoles())+len(selector.GetLabels()) > 0
}
