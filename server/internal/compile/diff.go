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
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Side is the nodes of one revision.
type Side struct {
	Compiler *Compiler
	Targets  []Target
}

// DiffSites compares each node's catalogue and settings in two revisions. It returns each distinct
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

// outline is what can be known of a node's catalogue without asking the node.
type outline struct {
	node    *site.Node
	catalog *suilv1.Catalog
	// guessed has a digest of the inputs of each module whose probes went unanswered.
	guessed map[string]string
}

// unjudged returns the modules that may give the node other resources than their outlines do.
func unjudged(before, after *outline) (modules []string) {
	for name, inputs := range after.guessed {
		if before.guessed[name] != inputs {
			modules = append(modules, name)
		}
	}
	for name := range before.guessed {
		if after.guessed[name] == "" {
			modules = append(modules, name)
		}
	}
	slices.Sort(modules)
	return modules
}

// guessedModules returns [outline.guessed].
func (b *build) guessedModules(ctx context.Context) (map[string]string, error) {
	guessed := map[string]string{}
	for _, m := range b.modules {
		if len(b.requests(ctx, m)) == 0 {
			continue
		}
		files, err := b.language.library.Reach(m)
		if err != nil {
			return nil, err
		}
		keys := []string{m.Name}
		if m.Origin != suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN {
			keys = append(keys, "vars")
		}
		inputs := new(suilv1.ValueList)
		for _, key := range keys {
			if data := b.data.Get(key); data != nil {
				inputs.Items = append(inputs.Items, data.Proto(func(secret *yamltree.Value) string { return secret.Text }))
			}
		}
		encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(inputs)
		if err != nil {
			return nil, err
		}
		guessed[m.Name] = fmt.Sprintf("%s %x", files, sha256.Sum256(encoded))
	}
	return guessed, nil
}

// comparable returns the target's outline, which is empty for no target. A module that cannot
// be evaluated appears as one resource, made of its config, files and secrets.
func (c *Compiler) comparable(ctx context.Context, t *Target) (*outline, error) {
	if t == nil {
		return new(outline), nil
	}
	// A diff shows no attribute's digest, and a secret that was only encrypted again is no difference.
	target := *t
	target.PlainDigests = true
	b, redacted, err := c.preview(ctx, target)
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
	guessed, err := b.guessedModules(ctx)
	if err != nil {
		return nil, err
	}
	node, err := c.Site().Node(t.Node)
	return &outline{node, redacted, guessed}, err
}

// differences groups nodes by their difference. It is safe for concurrent use.
type differences struct {
	mu     sync.Mutex
	groups map[[sha256.Size]byte]*suilv1.DiffCatalogsResponse
}

func (d *differences) add(node string, before, after *outline) error {
	found := &suilv1.DiffCatalogsResponse{
		Kind: suilv1.DiffKind_DIFF_KIND_MODIFIED, Resources: catalog.Diff(before.catalog, after.catalog), UnjudgedModules: unjudged(before, after),
	}
	switch {
	case before.catalog == nil:
		found.Kind = suilv1.DiffKind_DIFF_KIND_ADDED
	case after.catalog == nil:
		found.Kind, found.UnjudgedModules = suilv1.DiffKind_DIFF_KIND_REMOVED, nil
	default:
		if found.Settings = site.DiffSettings(before.node, after.node); found.Resources == nil && found.UnjudgedModules == nil && found.Settings == nil {
			return nil
		}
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
