package console

import (
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

func (v *nodeView) loadFacts(r *request) error {
	resp, err := r.api.Nodes.GetFacts(r.Context(), &suilv1.GetFactsRequest{Node: v.GetName()})
	v.Facts = resp.GetFacts()
	return err
}

// Memory returns the size of the node's memory.
func (v *nodeView) Memory() string {
	return fmt.Sprintf("%.1f GiB", float64(v.Facts.GetMemoryBytes())/(1<<30))
}

// find gives the tab a search box, and returns what is in it.
func (v *nodeView) find(r *request, label string) string {
	form := r.searchForm([]searchInput{{Name: "find", Label: label}}, "tab")
	v.Search = &form
	return r.param("find")
}

func (v *nodeView) loadPackages(r *request) (err error) {
	v.Packages, err = r.api.Ledger.ListPackages(r.Context(), &suilv1.ListPackagesRequest{
		Node: v.GetName(), Name: containing(v.find(r, "Package")), PageSize: 2 * pageSize, PageToken: r.pageToken(),
	})
	v.Pager = r.pager(v.Packages.GetNextPageToken())
	return err
}

// nodeResources is a page of the node's catalogue in the current revision.
type nodeResources struct {
	Resources []*suilv1.Resource
	Problems  []*suilv1.Problem
}

func (v *nodeView) loadResources(r *request) error {
	resp, err := r.api.Site.GetCatalog(r.Context(), &suilv1.GetCatalogRequest{Node: v.GetName()})
	if err != nil {
		return err
	}
	text := v.find(r, "Resource or module")
	found := slices.DeleteFunc(resp.GetCatalog().GetResources(), func(resource *suilv1.Resource) bool {
		return !mentions(phrase.Resource(resource.GetId()), text) && !mentions(resource.GetModule(), text)
	})
	v.Resources = &nodeResources{Problems: resp.GetProblems()}
	v.Resources.Resources, v.Pager, err = pageOf(r, found, pageSize)
	return err
}

// nodeConfig is a page of the node's data in the current revision.
type nodeConfig struct {
	Values   []*suilv1.ExplainedValue
	Problems []*suilv1.Problem
}

// nodeKey is one value of that data, with what each layer says of it.
type nodeKey struct {
	*suilv1.ExplainKeyResponse
	Name string
}

func (v *nodeView) loadConfig(r *request) error {
	if key := r.param("key"); key != "" {
		resp, err := r.api.Site.ExplainKey(r.Context(), &suilv1.ExplainKeyRequest{Node: v.GetName(), Key: key})
		v.Key = &nodeKey{resp, key}
		return err
	}
	resp, err := r.api.Site.ExplainConfig(r.Context(), &suilv1.ExplainConfigRequest{Node: v.GetName()})
	if err != nil {
		return err
	}
	text := v.find(r, "Key or file")
	found := slices.DeleteFunc(resp.GetValues(), func(value *suilv1.ExplainedValue) bool {
		return !mentions(value.GetKey(), text) && !slices.ContainsFunc(value.GetContributions(), func(c *suilv1.Contribution) bool {
			return mentions(c.GetPosition().GetFile(), text)
		})
	})
	v.Config = &nodeConfig{Problems: resp.GetProblems()}
	v.Config.Values, v.Pager, err = pageOf(r, found, 2*pageSize)
	return err
}

func mentions(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// Brief returns a value for a cell of a table.
func (*nodeView) Brief(value *suilv1.Value) string { return phrase.Clip(valueText(value), 300) }

// Full returns a value for a page of its own.
func (*nodeView) Full(value *suilv1.Value) string { return phrase.Clip(valueText(value), 20_000) }
