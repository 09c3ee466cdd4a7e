package view

import (
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Catalog returns a node's resources, in the order they apply.
func Catalog(c *suilv1.Catalog) []styled.Line {
	lines := properties("node", c.GetNode(), "modules", strings.Join(c.GetModules(), ", "), "digest", c.GetDigest())
	for _, r := range c.GetResources() {
		var body []styled.Line
		for _, a := range r.GetAttributes() {
			body = append(body, attribute(a.GetKey(), a.GetValue())...)
		}
		body = slices.Concat(body, edges("requires", r.GetRequires()), edges("refreshes on", r.GetRefreshOn()), edges("reloads on", r.GetReloadOn()))
		if r.GetGuard() {
			body = append(body, styled.Faint.Text("guarded, and confirmed at once"))
		}
		if r.GetKeep() {
			body = append(body, styled.Faint.Text("kept when it leaves the catalogue"))
		}
		if tags := r.GetTags(); len(tags) > 0 {
			body = append(body, styled.Faint.Text("tagged "+strings.Join(tags, ", ")))
		}
		lines = append(lines, nil, separated("  ", styled.Bold.Text(phrase.Resource(r.GetId())), styled.Faint.Text(phrase.Position(r.GetPosition()))))
		lines = append(lines, styled.Indent(2, body...)...)
	}
	return lines
}

func attribute(name string, v *suilv1.Value) []styled.Line {
	label := styled.Cyan.Text(name + ":")
	if text := v.GetStringValue(); strings.Contains(text, "\n") {
		return append([]styled.Line{separated(" ", label, styled.Faint.Text("|"))}, styled.Indent(2, styled.Plain.Block(text)...)...)
	}
	return []styled.Line{separated(" ", label, styled.Plain.Text(value(v)))}
}

// value quotes text, so that "80" and 80 look different, but not a digest.
func value(v *suilv1.Value) string {
	if digest := v.GetSecretDigest(); digest != "" {
		return digest
	}
	return plain.Inline(v)
}

func edges(label string, ids []*suilv1.ResourceId) []styled.Line {
	var lines []styled.Line
	for _, id := range ids {
		lines = append(lines, styled.Faint.Text(label+" "+phrase.Resource(id)))
	}
	return lines
}

// CatalogDiff returns what a change to the site does to its nodes.
func (w Width) CatalogDiff(diffs []*suilv1.DiffCatalogsResponse) []styled.Line {
	if len(diffs) == 0 {
		return styled.Plain.Block("No catalogue changes.")
	}
	g, nodes := catalogChanges(diffs)
	return append(g.Lines(w), nil, styled.Bold.Textf("The change reaches %s.", phrase.Count(nodes, "node")))[1:]
}

// CatalogMarkdown returns as a comment what the site's changes since a Git ref do to its nodes.
func CatalogMarkdown(diffs []*suilv1.DiffCatalogsResponse, base string) []byte {
	changes, nodes := catalogChanges(diffs)
	title := "### The change reaches " + phrase.Count(nodes, "node")
	if nodes == 0 {
		title = "### No catalogue changes"
	}
	return comment{
		summary:  []string{title, "Compared with " + code(base) + ". No node was asked."},
		sections: changes.sections(),
		whole:    "suilctl catalog --diff " + phrase.ShellWord(base),
	}.markdown()
}

// catalogChanges groups the differences, and counts their nodes.
func catalogChanges(diffs []*suilv1.DiffCatalogsResponse) (*Grouping, int) {
	g, nodes := new(Grouping), map[string]bool{}
	for _, d := range diffs {
		for _, node := range d.GetNodes() {
			nodes[node] = true
			switch d.GetKind() {
			case suilv1.DiffKind_DIFF_KIND_ADDED:
				g.Set(node, "node", styled.Green.Block("added to the site"))
			case suilv1.DiffKind_DIFF_KIND_REMOVED:
				g.Set(node, "node", styled.Red.Block("removed from the site"))
			}
			g.setSettings(node, d.GetSettings())
		}
		for _, r := range d.GetResources() {
			lines := resourceDiff(r)
			for _, node := range d.GetNodes() {
				g.Set(node, phrase.Resource(r.GetId()), lines)
			}
		}
		for _, module := range d.GetUnjudgedModules() {
			lines := styled.Cyan.Block("? cannot judge the module " + module + ": it probes the node, so only a plan shows all that changes")
			for _, node := range d.GetNodes() {
				g.Set(node, "module "+module, lines)
			}
		}
	}
	return g, len(nodes)
}

// Explanation returns a value, and every layer that touched it, lowest first.
func Explanation(key string, e *suilv1.ExplainKeyResponse) []styled.Line {
	final := "(deleted)"
	if e.GetValue() != nil {
		final = value(e.GetValue())
	}
	effective := 0
	for _, c := range e.GetContributions() {
		if c.GetEffective() {
			effective++
		}
	}
	var rows [][]styled.Line
	for _, c := range e.GetContributions() {
		verdict, style := styled.Green.Text("merged"), styled.Plain
		if !c.GetEffective() {
			verdict, style = styled.Faint.Text("overridden"), styled.Faint
		} else if effective == 1 {
			verdict = styled.Green.Text("wins")
		}
		said := separated(" ", styled.Cyan.Text(c.GetTag()), style.Text(value(c.GetValue())))
		rows = append(rows, []styled.Line{verdict, style.Text(phrase.Position(c.GetPosition())), said})
	}
	return append([]styled.Line{separated(" ", styled.Bold.Text(key+":"), styled.Plain.Text(final))}, styled.Indent(2, Align(rows)...)...)
}

// Facts returns a node's facts. Its mounts are only counted, since a node has dozens.
func Facts(node string, f *suilv1.Facts) []styled.Line {
	if f == nil {
		return []styled.Line{styled.Bold.Text(node), styled.Faint.Text("  never seen")}
	}
	os := f.GetOs()
	pairs := []string{
		"hostname", f.GetHostname(),
		"os", fmt.Sprintf("%s %s (family %s, release %s)", os.GetDistro(), os.GetVersion(), os.GetFamily(), os.GetRelease()),
		"kernel", f.GetKernel(),
		"arch", f.GetArch(),
		"cpus", fmt.Sprint(f.GetCpus()),
		"memory", size(f.GetMemoryBytes()),
		"virtualization", f.GetVirtualization(),
		"ipv4", f.GetNetwork().GetIpv4(),
		"ipv6", f.GetNetwork().GetIpv6(),
	}
	for _, i := range f.GetNetwork().GetInterfaces() {
		pairs = append(pairs, "interface", strings.Join(append([]string{i.GetName()}, i.GetAddresses()...), " "))
	}
	pairs = append(pairs, "mounts", fmt.Sprint(len(f.GetMounts())))
	for _, key := range f.GetSshHostKeys() {
		pairs = append(pairs, "ssh host key", key)
	}
	return append([]styled.Line{styled.Bold.Text(node)}, styled.Indent(2, properties(pairs...)...)...)
}

func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	n, units := float64(bytes)/1024, "KMGTPE"
	for n >= 1024 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", n, units[0])
}
