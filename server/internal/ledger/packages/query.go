package packages

import (
	"fmt"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

const (
	maxTerms = 100
	// maxShown is how many packages a finding lists.
	maxShown = 20
)

// A Query finds the nodes that have some packages. It remembers what it has read, so it
// is not for concurrent use.
type Query struct {
	terms  []term
	shards []int // the indexes of those that the terms need
	// named holds what the terms name in each shard that has been read, by its sum.
	named map[string][]*suilv1.InstalledPackage
}

// ParseQuery returns the query for nodes that satisfy every term, such as "openssl<3.0.15".
func ParseQuery(terms []string) (*Query, error) {
	if len(terms) > maxTerms {
		return nil, fault.Invalid.Errorf("a query may name at most %d packages", maxTerms)
	}
	q := &Query{named: map[string][]*suilv1.InstalledPackage{}}
	for _, text := range terms {
		t, err := parseTerm(text)
		if err != nil {
			return nil, err
		}
		q.terms, q.shards = append(q.terms, t), append(q.shards, t.shards()...)
	}
	slices.Sort(q.shards)
	q.shards = slices.Compact(q.shards)
	return q, nil
}

// A Finding says why a node cannot be ruled out.
type Finding struct {
	Match    suilv1.PackageMatch
	Packages []*suilv1.InstalledPackage
}

// Find returns a finding for each of the nodes, except those that are known not to match.
func (q *Query) Find(r store.NodeReader, nodes []string) (map[string]Finding, error) {
	lists, err := r.PackageListsOf(nodes)
	if err == nil {
		err = q.read(r, lists)
	}
	if err != nil {
		return nil, err
	}
	found := map[string]Finding{}
	for _, node := range nodes {
		if list := lists[node]; list == nil {
			found[node] = Finding{Match: suilv1.PackageMatch_PACKAGE_MATCH_UNKNOWN}
		} else if finding, ok := q.judge(list); ok {
			found[node] = finding
		}
	}
	return found, nil
}

// read fetches, all at once, the shards of the lists that the query needs and has not seen.
func (q *Query) read(r store.NodeReader, lists map[string]*storev1.PackageList) error {
	var sums [][]byte
	for node, list := range lists {
		if len(list.GetShards()) != shardCount {
			return fmt.Errorf("the store holds a damaged list of packages for %s", node)
		}
		for _, i := range q.shards {
			sum := list.GetShards()[i]
			if _, seen := q.named[string(sum)]; !seen {
				q.named[string(sum)], sums = nil, append(sums, sum)
			}
		}
	}
	shards, err := r.PackageShards(sums)
	for i, shard := range shards {
		q.named[string(sums[i])] = slices.DeleteFunc(shard.GetPackages(), func(p *suilv1.InstalledPackage) bool {
			return !slices.ContainsFunc(q.terms, func(t term) bool { return t.names(p) })
		})
	}
	return err
}

// judge reports false if a list does not match. Of several packages that a term names, one that fits is enough.
func (q *Query) judge(list *storev1.PackageList) (Finding, bool) {
	var candidates, shown []*suilv1.InstalledPackage
	for _, i := range q.shards {
		candidates = append(candidates, q.named[string(list.GetShards()[i])]...)
	}
	finding := Finding{Match: suilv1.PackageMatch_PACKAGE_MATCH_YES}
	for _, t := range q.terms {
		var by [fits + 1][]*suilv1.InstalledPackage
		for _, p := range candidates {
			if f := t.fit(list.GetFormat(), p); f != misses {
				by[f] = append(by[f], p)
			}
		}
		switch {
		case by[fits] != nil:
			shown = append(shown, by[fits]...)
		case by[nearly] != nil:
			shown, finding.Match = append(shown, by[nearly]...), suilv1.PackageMatch_PACKAGE_MATCH_NEARLY
		default:
			return Finding{}, false
		}
	}
	slices.SortFunc(shown, byKey)
	shown = slices.Compact(shown)
	finding.Packages = shown[:min(len(shown), maxShown)]
	return finding, true
}
