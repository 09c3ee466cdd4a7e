package compile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/catalog"
)

// Side is the nodes of one revision.
type Side struct {
	Compiler *Compiler
	Targets  []Target
}

// DiffSites compares each node's catalogue in two revisions. It returns each distinct
// difference once, starting with the one that affects most nodes. It needs no key.
func DiffSites(ctx context.Context, older, newer Side) ([]*suilv1.DiffCatalogsResponse, error) {
	pairs := map[string][2]*Target{}
	for i, side := range []Side{older, newer} {
		if err := side.Compiler.Err(); err != nil {
			return nil, err
		}
		for _, t := range side.Targets {
			pair := pairs[t.Node]
			pair[i] = &t
			pairs[t.Node] = pair
		}
	}
	var problems problem.List
	groups := differences{groups: map[[sha256.Size]byte]*suilv1.DiffCatalogsResponse{}}
	nodes := slices.Sorted(maps.Keys(pairs))
	err := inParallel(ctx, len(nodes), func(i int) {
		pair := pairs[nodes[i]]
		before, olderErr := older.Compiler.comparable(ctx, pair[0])
		after, newerErr := newer.Compiler.comparable(ctx, pair[1])
		problems.Add(problem.Prefix("in the older revision", olderErr))
		if problems.Add(newerErr); olderErr == nil && newerErr == nil {
			problems.Add(groups.add(nodes[i], before, after))
		}
	})
	if err != nil {
		return nil, err
	}
	return groups.sorted(), problems.Err()
}

// comparable returns the target's catalogue, or nil for no target. A module that cannot be
// evaluated appears as one resource, made of its config, files and secrets.
func (c *Compiler) comparable(ctx context.Context, t *Target) (*suilv1.Catalog, error) {
	if t == nil {
		return nil, nil
	}
	b, redacted, err := c.preview(ctx, *t)
	if err != nil {
		return nil, err
	}
	for _, e := range b.unknown {
		config, err := b.shown(e.module.Name)
		if err != nil {
			return nil, err
		}
		files, err := e.module.Sum()
		if err != nil {
			return nil, err
		}
		secrets := sha256.New()
		for _, v := range e.secrets {
			fmt.Fprintln(secrets, v.Text, v.Frame)
		}
		redacted.Resources = append(redacted.Resources, &suilv1.Resource{
			Id: &suilv1.ResourceId{Kind: "module", Name: e.module.Name}, Module: e.module.Name,
			Attributes: []*suilv1.Entry{
				{Key: "config", Value: config},
				{Key: "files", Value: sandbox.Text(files)},
				{Key: "secrets", Value: &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: fmt.Sprintf("sha256:%x", secrets.Sum(nil))}}},
			},
		})
	}
	return redacted, nil
}

// differences groups nodes by their difference. It is safe for concurrent use.
type differences struct {
	mu     sync.Mutex
	groups map[[sha256.Size]byte]*suilv1.DiffCatalogsResponse
}

func (d *differences) add(node string, before, after *suilv1.Catalog) error {
	found := &suilv1.DiffCatalogsResponse{Kind: suilv1.DiffKind_DIFF_KIND_MODIFIED, Resources: catalog.Diff(before, after)}
	switch {
	case before == nil:
		found.Kind = suilv1.DiffKind_DIFF_KIND_ADDED
	case after == nil:
		found.Kind = suilv1.DiffKind_DIFF_KIND_REMOVED
	case found.Resources == nil:
		return nil
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(found)
	key := sha256.Sum256(encoded)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.groups[key] == nil {
		d.groups[key] = found
	}
	d.groups[key].Nodes = append(d.groups[key].Nodes, node)
	return err
}

func (d *differences) sorted() []*suilv1.DiffCatalogsResponse {
	for _, group := range d.groups {
		slices.Sort(group.GetNodes())
	}
	return slices.SortedFunc(maps.Values(d.groups), func(x, y *suilv1.DiffCatalogsResponse) int {
		return cmp.Or(len(y.GetNodes())-len(x.GetNodes()), strings.Compare(x.GetNodes()[0], y.GetNodes()[0]))
	})
}
