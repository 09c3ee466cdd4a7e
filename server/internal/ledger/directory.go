package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// reader is the part of a transaction that questions read.
type reader interface {
	store.Scope
	store.SummaryReader
	store.NodeReader
	store.RevisionReader
	store.MachineReader
}

// directory lists machines: the nodes of the current revision, and every other name
// that has a row. A server with no revision can still keep a ledger of other tools.
type directory struct {
	id    string       // of the current revision, or empty
	nodes []*site.Node // by name
}

// openDirectory returns the directory for a page of an answer. Only the first page
// checks the site folder for a newer revision.
func openDirectory(ctx context.Context, library *revision.Library, page store.Page[string]) (_ directory, err error) {
	var rev *revision.Revision
	if page.After == "" {
		rev, err = library.Open(ctx, "")
	} else {
		rev, err = library.Reopen(ctx)
	}
	if errors.Is(err, revision.ErrNoCurrent) {
		return directory{}, nil
	} else if err != nil {
		return directory{}, err
	}
	s, err := rev.Site()
	if err != nil {
		return directory{}, err
	}
	return directory{rev.ID, s.Nodes()}, nil
}

// entry is all that is known of one name.
type entry struct {
	*site.Node // with only a name, unless inSite
	inSite     bool
	summaries  []*storev1.Summary
}

// batchSize is how many machines are read at a time.
const batchSize = 256

// known yields the machines that a selector picks, in batches, starting after a name.
func (d directory) known(r reader, selector *suilv1.Selector, after string) iter.Seq2[[]*entry, error] {
	return func(yield func([]*entry, error) bool) {
		for after := after; ; {
			batch, err := d.batch(r, after)
			if err != nil {
				yield(nil, err)
			}
			if len(batch) == 0 {
				return
			}
			after = batch[len(batch)-1].Name
			batch = slices.DeleteFunc(batch, func(m *entry) bool { return !m.Matches(selector) })
			if len(batch) > 0 && !yield(batch, nil) {
				return
			}
		}
	}
}

func (d directory) batch(r reader, after string) ([]*entry, error) {
	summaries, err := r.Summaries(store.Page[string]{After: after, Limit: batchSize})
	if err != nil {
		return nil, err
	}
	byName := map[string]*entry{}
	nodes := d.nodes[sort.Search(len(d.nodes), func(i int) bool { return d.nodes[i].Name > after }):]
	for _, node := range nodes[:min(len(nodes), batchSize)] {
		byName[node.Name] = &entry{Node: node, inSite: true}
	}
	for _, s := range summaries {
		m := byName[s.GetNode()]
		if m == nil {
			m = &entry{Node: &site.Node{Name: s.GetNode()}}
		}
		m.summaries, byName[m.Name] = append(m.summaries, s), m
	}
	// Beyond these, a machine may have been cut off from either list.
	machines := slices.SortedFunc(maps.Values(byName), func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
	return machines[:min(len(machines), batchSize)], nil
}

// check refuses a selector, or a name in it, that picks no machine: a typo must
// not read as good news.
func (d directory) check(r reader, selector *suilv1.Selector) error {
	for _, pattern := range selector.GetNodes() {
		if found, err := d.picksAny(r, &suilv1.Selector{Nodes: []string{pattern}}); !found {
			return cmp.Or(err, fmt.Errorf("%w %q, in the site or in the ledger", site.ErrNoMatch, pattern))
		}
	}
	if !narrows(selector) {
		return nil
	}
	if found, err := d.picksAny(r, selector); !found {
		return cmp.Or(err, fmt.Errorf("%w the names, roles, groups and labels given", site.ErrNoMatch))
	}
	return nil
}

func (d directory) picksAny(r reader, selector *suilv1.Selector) (bool, error) {
	if slices.ContainsFunc(d.nodes, func(node *site.Node) bool { return node.Matches(selector) }) {
		return true, nil
	}
	for _, err := range d.known(r, selector, "") {
		return err == nil, err
	}
	return false, nil
}

func narrows(selector *suilv1.Selector) bool { return proto.Size(selector) > 0 }
