package compile

import (
	"context"
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// This file tells a reader of stored catalogues what they cannot: whether they are still
// current, and what the site wants where they are not. It needs neither a key nor a node.

// Sketch is a node's catalogue, as far as it can be known without asking the node.
type Sketch struct {
	Catalog *suilv1.Catalog
	// Declared has each module's resources, also those that another module declared first.
	Declared map[string][]kind.ID
	// Guessed are the modules that a run may compile to other resources, since it has the
	// answers to their probes, or the key to their secrets.
	Guessed []string
	// Tagging are those of them that may give a resource a tag.
	Tagging []string
}

// Sketch compiles a node without asking it.
func (c *Compiler) Sketch(ctx context.Context, t Target) (*Sketch, error) {
	b, redacted, err := c.preview(ctx, t)
	if err != nil {
		return nil, err
	}
	s := &Sketch{Catalog: redacted, Declared: map[string][]kind.ID{}}
	for _, e := range slices.Concat(b.evaluated, b.unknown) {
		if e.guessed || e.locked || b.lacksContributions || slices.Contains(b.unknown, e) {
			s.Guessed = append(s.Guessed, e.module.Name)
			if b.language.mentions(e.module, "tags") {
				s.Tagging = append(s.Tagging, e.module.Name)
			}
		}
		s.Declared[e.module.Name] = idsOf(e.declared)
	}
	return s, nil
}

// mentions reports whether a word is in the programs that a module has run.
func (l *language) mentions(m *module.Module, word string) bool {
	return slices.ContainsFunc(append([]*module.Module{m}, m.Required...), func(m *module.Module) bool {
		return slices.ContainsFunc(l.sources(m), func(source string) bool { return strings.Contains(source, word) })
	})
}

func idsOf(declared []*declaration) []kind.ID {
	ids := make([]kind.ID, len(declared))
	for i, d := range declared {
		ids[i] = d.id
	}
	return ids
}

// Declared is [Sketch.Declared] for one of a node's modules, and evaluates no other.
func (c *Compiler) Declared(ctx context.Context, t Target, name string) ([]kind.ID, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	return idsOf(b.declarations(ctx, c.language.library.Get(name))), b.outcome(ctx)
}

// Expand returns the modules that a name stands for: itself and, if it is a pseudo-module,
// those that it requires.
func (c *Compiler) Expand(name string) ([]string, error) {
	wanted, err := c.wantedModules([]string{name})
	return slices.Sorted(maps.Keys(wanted)), err
}

// Unchanged returns those of a node's modules that have the same files and data as in an
// earlier revision, and so declare the same resources on the same machine.
func (c *Compiler) Unchanged(ctx context.Context, earlier *Compiler, t Target) ([]string, error) {
	now, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	then, err := earlier.begin(ctx, t, true)
	if err != nil || !sameIdentity(now.node, then.node) || now.lacksContributions || then.lacksContributions {
		return nil, err
	}
	sameKey := func(key string) bool { return yamltree.Identical(now.data.Get(key), then.data.Get(key)) }
	sameVars := sameKey("vars")
	var unchanged []string
	for _, m := range now.modules {
		if !slices.Contains(then.node.Modules, m.Name) || !sameKey(m.Name) || !sameVars && m.Origin != suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN {
			continue
		}
		files, err := c.language.library.Reach(m)
		if err != nil {
			return nil, err
		}
		earlierFiles, err := earlier.language.library.Reach(earlier.language.library.Get(m.Name))
		if err != nil {
			return nil, err
		}
		if files == earlierFiles {
			unchanged = append(unchanged, m.Name)
		}
	}
	return unchanged, nil
}

func sameIdentity(a, b *site.Node) bool {
	return a.Role == b.Role && slices.Equal(a.Groups, b.Groups) && maps.Equal(a.Labels, b.Labels)
}
