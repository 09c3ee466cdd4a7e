package compile

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

// catalog compiles the node, and keeps the resources of the wanted modules, or of all if that is nil.
func (b *build) catalog(ctx context.Context, wanted map[string]bool) (*catalog.Catalog, error) {
	collects := len(b.answers) > 0 && b.task == nil // A task is not compiled again for what it has changed.
	ordered, err := b.resources(ctx)
	if err != nil {
		return nil, err
	}
	c := &catalog.Catalog{
		Site: b.node.SiteID, Node: b.node.Name, Redacted: &suilv1.Catalog{Node: b.node.Name}, Scrubber: b.scrubber(),
		Partial: wanted != nil, Once: b.task != nil, Collects: collects, Warnings: b.problems.Problems(), UsedFacts: b.facts.used(),
	}
	for _, m := range b.modules {
		if wanted == nil || wanted[m.Name] {
			described := catalog.Module{Name: m.Name, Independent: m.Independent}
			for _, required := range m.Required {
				described.Requires = append(described.Requires, required.Name)
			}
			c.Modules, c.Redacted.Modules = append(c.Modules, described), append(c.Redacted.Modules, m.Name)
		}
	}
	index := make(map[*resource]int, len(ordered))
	for _, r := range ordered {
		entry := b.entry(r, index)
		i := slices.IndexFunc(r.declarations, func(d *declaration) bool { return wanted == nil || wanted[d.module.Name] })
		if i < 0 {
			omit(c, entry)
			continue
		}
		entry.Module, entry.Position = r.declarations[i].module.Name, r.declarations[i].pos.Proto()
		entry.OtherModules = r.modulesBesides(entry.Module)
		redacted, err := b.redact(r, entry, c.Resources)
		if err != nil {
			return nil, err
		}
		index[r] = len(c.Resources)
		c.Resources, c.Redacted.Resources = append(c.Resources, entry), append(c.Redacted.Resources, redacted)
	}
	return c, setDigest(c)
}

// modulesBesides returns the other modules that declared the resource, sorted.
func (r *resource) modulesBesides(module string) (others []string) {
	for _, d := range r.declarations {
		if d.module.Name != module {
			others = append(others, d.module.Name)
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// entry converts a resource for the catalogue. It keeps the edges to resources that are in index.
func (b *build) entry(r *resource, index map[*resource]int) *catalog.Resource {
	e := &catalog.Resource{
		ID: &suilv1.ResourceId{Kind: r.id.Kind, Name: r.id.Name}, Desired: r.desired, Module: r.module.Name, Position: r.pos.Proto(),
		Guard: kind.Guarded(r.desired), Tags: r.allTags(), Keep: r.keep,
	}
	if r.guard != nil {
		e.Guard, e.Unguarded = *r.guard, !*r.guard
	}
	for _, n := range r.needs {
		i, kept := index[n.first]
		if !kept {
			continue
		}
		switch e.Requires = append(e.Requires, i); n.relation {
		case notify, subscribe:
			e.RefreshOn = append(e.RefreshOn, i)
		case reloadOn:
			e.ReloadOn = append(e.ReloadOn, i)
		}
	}
	for _, edges := range []*[]int{&e.Requires, &e.RefreshOn, &e.ReloadOn} {
		slices.Sort(*edges)
		*edges = slices.Compact(*edges)
	}
	declared := kind.Sensitive(r.desired)
	for _, a := range r.attributes {
		if a.sensitive || slices.Contains(declared, a.name) {
			e.Sensitive = append(e.Sensitive, a.name)
		}
		if b.holdsSecret(a) {
			e.Secret = append(e.Secret, a.name)
		}
	}
	return e
}

// omit leaves a resource out of a partial catalogue. The resources that would refresh it
// remember so, since a change to them makes a refresh owed.
func omit(c *catalog.Catalog, e *catalog.Resource) {
	id := kind.IDOf(e.ID)
	for n, i := range slices.Concat(e.RefreshOn, e.ReloadOn) {
		cause := c.Resources[i]
		cause.OmittedRefreshes = append(cause.OmittedRefreshes, catalog.OmittedRefresh{
			ID: id, Module: e.Module, Reload: n >= len(e.RefreshOn), Guard: e.Guard,
		})
	}
	e.Requires, e.RefreshOn, e.ReloadOn = nil, nil, nil
	c.Omitted = append(c.Omitted, e)
}

func (b *build) redact(r *resource, e *catalog.Resource, earlier []*catalog.Resource) (*suilv1.Resource, error) {
	ids := func(edges []int) (ids []*suilv1.ResourceId) {
		for _, i := range edges {
			ids = append(ids, earlier[i].ID)
		}
		return ids
	}
	redacted := &suilv1.Resource{
		Id: e.ID, Module: e.Module, Guard: e.Guard, Tags: e.Tags, Keep: e.Keep,
		Requires: ids(e.Requires), RefreshOn: ids(e.RefreshOn), ReloadOn: ids(e.ReloadOn),
	}
	for _, described := range r.kind.Attributes {
		a := findAttribute(r.attributes, described.Name)
		if a == nil {
			continue
		}
		value := a.value
		if a.blob != nil && !b.isTest {
			value = sandbox.Text(fmt.Sprintf("%s (sha256:%s)", value.GetStringValue(), a.blob.SHA256))
		}
		if slices.Contains(e.Sensitive, a.name) && !b.isTest {
			digest, err := b.digest(a, value)
			if err != nil {
				return nil, err
			}
			value = &suilv1.Value{Kind: &suilv1.Value_SecretDigest{SecretDigest: digest}}
		}
		redacted.Attributes = append(redacted.Attributes, &suilv1.Entry{Key: a.name, Value: value})
	}
	return redacted, nil
}

// digest returns what is shown for a sensitive attribute. Without the key it is "(encrypted)"
// followed by a fingerprint, which only a diff uses.
func (b *build) digest(a *attribute, value *suilv1.Value) (string, error) {
	text := catalog.Format(value)
	digester, err := b.vault.stated()
	switch {
	case a.locked && err == nil:
		return secret.Undisclosed + digester.Digest(text), nil
	case b.offline && errors.Is(err, secret.ErrNoKey):
		return secret.Undisclosed + secret.Digester{}.Digest(text), nil
	case err != nil, b.plainDigests, digester != secret.Digester{}:
	case b.digesters[a.value] != secret.Digester{}:
		digester = b.digesters[a.value]
	default:
		digester = b.programDigester(a.pos.File)
	}
	return digester.Digest(text), err
}

// setDigest sets the catalogue's digest. It adds where each resource was declared afterwards, so that
// moving or repeating a line does not change the digest.
func setDigest(c *catalog.Catalog) error {
	h := sha256.New()
	fmt.Fprintln(h, c.Modules)
	var encoded []byte
	for i, r := range c.Redacted.GetResources() {
		var err error
		if encoded, err = (proto.MarshalOptions{Deterministic: true}).MarshalAppend(encoded[:0], r); err != nil {
			return err
		}
		fmt.Fprintln(h, c.Resources[i].Unguarded, len(encoded))
		h.Write(encoded)
		r.Position, r.OtherModules = c.Resources[i].Position, c.Resources[i].OtherModules
	}
	c.Redacted.Digest = "sha256:" + hex.EncodeToString(h.Sum(nil))
	return nil
}
