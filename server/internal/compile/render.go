package compile

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
)

// Rendering is a file as a node would get it.
type Rendering struct {
	Open func() (io.ReadCloser, error)
	// Masked says that it was made with digests in place of secrets.
	Masked   bool
	Warnings []*suilv1.Problem
}

// Render returns the file that a node would get at a path. It asks the node nothing. Unless
// showSensitive is set, the result holds no secret.
func (c *Compiler) Render(ctx context.Context, t Target, name string, showSensitive bool) (*Rendering, error) {
	if !path.IsAbs(name) {
		return nil, fault.Invalid.Errorf("%q is not an absolute path", name)
	}
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	resources, err := b.resources(ctx)
	if err != nil {
		return nil, err
	}
	writer, rendering, err := b.render(resources, path.Clean(name), showSensitive)
	if err != nil {
		return nil, err
	}
	for _, e := range b.evaluated {
		if e.guessed && slices.ContainsFunc(writer.declarations, func(d *declaration) bool { return d.module == e.module }) {
			b.report(problem.Warnf(writer.pos, "%s probes the node, so the real file may differ", e.module.Name).Hint("a plan shows it"))
		}
	}
	rendering.Warnings = b.warnings()
	return rendering, nil
}

// render finds the resource that writes the whole of a file, and what it writes.
func (b *build) render(resources []*resource, name string, showSensitive bool) (*resource, *Rendering, error) {
	if i := slices.IndexFunc(resources, func(r *resource) bool { return r.id == kind.ID{Kind: "file", Name: name} }); i >= 0 {
		rendering, err := resources[i].render(showSensitive)
		return resources[i], rendering, err
	}
	for _, r := range resources {
		if tree, ok := r.desired.(*kind.Tree); ok && tree.FileAt(name) != nil {
			if !showSensitive && slices.ContainsFunc(r.attributes, func(a attribute) bool { return a.name == "source" && a.sensitive }) {
				return nil, nil, r.withheld()
			}
			return r, &Rendering{Open: tree.FileAt(name).Open}, nil
		}
	}
	return nil, nil, b.notRendered(resources, name)
}

// render returns the content of a file resource.
func (r *resource) render(showSensitive bool) (*Rendering, error) {
	i := slices.IndexFunc(r.attributes, func(a attribute) bool { return a.name == "content" || a.name == "source" })
	switch {
	case r.absent():
		return nil, fault.Precondition.Errorf("%s is declared absent, at %s", r.id, r.pos)
	case i < 0:
		return nil, fault.Precondition.Errorf("%s is declared without content, at %s", r.id, r.pos)
	}
	// A resource that a missing key leaves unchecked may have been declared sensitive.
	a := r.attributes[i]
	switch declared := r.desired == nil || slices.Contains(kind.Sensitive(r.desired), a.name); {
	case showSensitive && a.locked:
		return nil, fault.Precondition.Errorf("%s holds a secret that no key opens", r.id).Hint("set SUIL_AGE_KEY_FILE or SUIL_AGE_KEY to a key that it was encrypted to")
	case showSensitive || !declared && !a.sensitive:
	case declared || a.standIn == nil || a.blob != nil:
		return nil, r.withheld()
	default:
		return &Rendering{Open: textOpener(a.standIn), Masked: true}, nil
	}
	if a.blob != nil {
		return &Rendering{Open: a.blob.Open}, nil
	}
	return &Rendering{Open: textOpener(a.value)}, nil
}

func (r *resource) withheld() error {
	return fault.Precondition.Errorf("the content of %s is withheld, as it may hold a secret", r.id).Hint("--show-sensitive prints it")
}

func textOpener(v *suilv1.Value) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(v.GetStringValue() + string(v.GetBytesValue()))), nil
	}
}

// notRendered says why no resource gives the whole content of a file.
func (b *build) notRendered(resources []*resource, name string) error {
	var files []string
	for _, r := range resources {
		if slices.Contains(kind.Paths(r.desired), name) {
			return fault.Precondition.Errorf("%s is managed by %s, at %s, and only what a file or a tree writes can be rendered", name, r.id, r.pos).
				Hint("`suilctl plan %s` shows what would change", b.node.Name)
		}
		if r.id.Kind == "file" {
			files = append(files, r.id.Name)
		}
	}
	err := fault.NotFound.Errorf("no resource of %s writes %s", b.node.Name, name)
	if closest := problem.Closest(name, files); closest != "" {
		return err.Hint("did you mean %q?", closest)
	}
	return err.Hint("`suilctl catalog %s` lists its resources, and says if a module could not be evaluated", b.node.Name)
}
