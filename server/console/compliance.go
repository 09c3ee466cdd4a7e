package console

import (
	"cmp"
	"maps"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/phrase"
)

const (
	// defaultControls is the module that is shown until a search names a module or a tag.
	defaultControls = "hardening"
	// mostJudged bounds the nodes that are read to fill a page, since the server compiles each.
	mostJudged = 10 * pageSize

	failing = suilv1.ComplianceState_COMPLIANCE_STATE_FAILING
	passing = suilv1.ComplianceState_COMPLIANCE_STATE_PASSING
)

// complianceView is what compliance.html shows.
type complianceView struct {
	Module, Tag string
	Search      searchForm
	States      []choice
	// Modules are offered if no node has the default one.
	Modules []choice
	// Judged is how many nodes were read for this page.
	Judged int
	Nodes  []nodeCompliance
	// Failing has the controls that the most of those nodes fail.
	Failing     []failingControl
	MoreFailing int
	Pager       pager
	// Node is set in place of the lists if the URL names one.
	Node *nodeCompliance
	// Back is the list that Node is from.
	Back string
}

// A nodeCompliance is a node's controls, those that do not pass first.
type nodeCompliance struct {
	*suilv1.NodeCompliance
	URL     string
	Passing int
	// Open are the first few controls that do not pass.
	Open     []*suilv1.Control
	MoreOpen int
}

type failingControl struct {
	*suilv1.Control
	Nodes []string
}

func complianceScreen(r *request) (response, error) {
	state, states, err := r.oneOf("state", option{"all", "All"}, option{"failing", "Failing"},
		option{"not_seen_lately", "Not seen lately"}, option{"passing", "Passing"}, option{"not_assigned", "Not assigned"})
	if err != nil {
		return nil, err
	}
	view := &complianceView{Module: r.param("module"), Tag: r.param("tag"), States: states, Back: r.with("node", "")}
	if view.Module == "" && view.Tag == "" {
		view.Module = defaultControls
	}
	inputs := []searchInput{{Name: "module", Label: "Module", Example: defaultControls}, {Name: "tag", Label: "Or tag", Example: "cis-5.2.10"}}
	view.Search = r.searchForm(append(inputs, targetInputs()...), "state")
	if node := r.param("node"); node != "" {
		err = view.loadNode(r, node)
	} else {
		err = view.load(r, enumword.Parse[suilv1.ComplianceState](state))
	}
	status, err := view.Search.absorb(err)
	if view.Search.NoMatch != nil && view.Search.Clear == "" {
		view.Modules, err = ownModules(r)
	}
	return page{Title: "Compliance", Section: "Compliance", Template: "compliance", View: view, Status: status}, err
}

// ownModules links to the controls of each module that the site brings itself.
func ownModules(r *request) (modules []choice, _ error) {
	resp, err := r.api.Site.ListModules(r.Context(), &suilv1.ListModulesRequest{})
	for _, m := range resp.GetModules() {
		if m.GetOrigin() != suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN {
			modules = append(modules, choice{Label: m.GetName(), URL: r.with("module", m.GetName())})
		}
	}
	return modules, err
}

func (v *complianceView) loadNode(r *request, node string) error {
	resp, err := r.api.Compliance.ListCompliance(r.Context(), &suilv1.ListComplianceRequest{Targets: onlyNode(node), Module: v.Module, Tag: v.Tag})
	for _, found := range resp.GetNodes() {
		n := newNodeCompliance(r, found)
		v.Node = &n
	}
	return err
}

// load reads pages of nodes until it has enough in a state. One that is not set stands for all.
func (v *complianceView) load(r *request, state suilv1.ComplianceState) error {
	targets, err := r.targets()
	if err != nil {
		return err
	}
	req := &suilv1.ListComplianceRequest{Targets: targets, Module: v.Module, Tag: v.Tag, PageSize: pageSize, PageToken: r.pageToken()}
	for more := true; more; more = req.GetPageToken() != "" && len(v.Nodes) < pageSize/2 && v.Judged < mostJudged {
		resp, err := r.api.Compliance.ListCompliance(r.Context(), req)
		if err != nil {
			return err
		}
		for _, n := range resp.GetNodes() {
			if state == suilv1.ComplianceState_COMPLIANCE_STATE_UNSPECIFIED || n.GetState() == state {
				v.Nodes = append(v.Nodes, newNodeCompliance(r, n))
			}
		}
		v.Judged, req.PageToken = v.Judged+len(resp.GetNodes()), resp.GetNextPageToken()
	}
	v.Failing, v.MoreFailing = firstOf(failingControls(v.Nodes), pageSize/2)
	v.Pager = r.pager(req.GetPageToken())
	return nil
}

func newNodeCompliance(r *request, n *suilv1.NodeCompliance) nodeCompliance {
	order := []suilv1.ComplianceState{passing, suilv1.ComplianceState_COMPLIANCE_STATE_NOT_SEEN_LATELY, failing}
	slices.SortStableFunc(n.GetControls(), func(a, b *suilv1.Control) int {
		return cmp.Compare(slices.Index(order, b.GetState()), slices.Index(order, a.GetState()))
	})
	open := slices.DeleteFunc(slices.Clone(n.GetControls()), func(c *suilv1.Control) bool { return c.GetState() == passing })
	view := nodeCompliance{NodeCompliance: n, URL: r.with("node", n.GetNode()), Passing: len(n.GetControls()) - len(open)}
	view.Open, view.MoreOpen = firstOf(open, 3)
	return view
}

// failingControls lists each control that a node fails, the most widespread first.
func failingControls(nodes []nodeCompliance) []failingControl {
	byName := map[string]failingControl{}
	for _, n := range nodes {
		for _, c := range n.GetControls() {
			if name := phrase.Resource(c.GetId()); c.GetState() == failing {
				byName[name] = failingControl{c, append(byName[name].Nodes, n.GetNode())}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b failingControl) int {
		return cmp.Or(cmp.Compare(len(b.Nodes), len(a.Nodes)), cmp.Compare(phrase.Resource(a.GetId()), phrase.Resource(b.GetId())))
	})
}

// Badge returns the badge of a node's or a control's state.
func (*complianceView) Badge(state suilv1.ComplianceState) badge {
	switch state {
	case passing:
		return badge{toneOK, words(state)}
	case suilv1.ComplianceState_COMPLIANCE_STATE_NOT_SEEN_LATELY:
		return badge{toneWarn, words(state)}
	}
	return stateBadge(state)
}
