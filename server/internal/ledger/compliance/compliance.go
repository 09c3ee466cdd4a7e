// Package compliance says which nodes pass which controls. It keeps no record of its own.
//
// For each node it finds the controls that the current revision wants (controls.go), reads
// the node's runs from the latest back (history.go) while they were on the same machine
// (identity.go), and judges each control by the first run that observed it (verdict.go).
// Where it is in doubt, a control is not seen, and never passing.
package compliance

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/memo"
	"suil.dev/suil/server/internal/store"
)

const (
	passing     = suilv1.ComplianceState_COMPLIANCE_STATE_PASSING
	failing     = suilv1.ComplianceState_COMPLIANCE_STATE_FAILING
	notAssigned = suilv1.ComplianceState_COMPLIANCE_STATE_NOT_ASSIGNED
	notSeen     = suilv1.ComplianceState_COMPLIANCE_STATE_NOT_SEEN_LATELY
)

// unscheduledAge is how long a run counts on a node with no schedule. It is within the default retention.
const unscheduledAge = 7 * 24 * time.Hour

// Source is where the answers come from.
type Source struct {
	Store   store.Store
	Library *revision.Library
	// StoreKey returns the key of plans' bindings, which say what machine they saw.
	StoreKey func(context.Context) (*secret.StoreKey, error)
}

// query holds what answering one request needs. It is safe for concurrent use.
type query struct {
	Source
	request *suilv1.ListComplianceRequest
	now     time.Time
	key     func() (*secret.StoreKey, error)

	revision string
	// loaded is the current revision's compiler, and compiler the same with the facts for its lookups.
	loaded, compiler *compile.Compiler
	// modules are those that the request's module stands for.
	modules []string
	// earlier has the compilers of the runs that were read.
	earlier memo.Map[inputs, *compile.Compiler]
}

// List returns a page of the nodes that a request selects, by name.
func (s Source) List(ctx context.Context, req *suilv1.ListComplianceRequest, page store.Page[string]) ([]*suilv1.NodeCompliance, error) {
	if err := check(req); err != nil {
		return nil, err
	}
	first := page.After == ""
	q, err := s.open(ctx, req, first)
	if err != nil {
		return nil, err
	}
	nodes, err := q.compiler.Site().Select(req.GetTargets())
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *site.Node) bool { return n.Name <= page.After })
	nodes = nodes[:min(len(nodes), page.Limit)]
	answers, err := q.answers(ctx, nodes)
	if err == nil && first && req.GetTag() != "" && !slices.ContainsFunc(answers, mayHaveTag) {
		err = q.findTag(ctx, nodes)
	}
	return answers, err
}

func check(req *suilv1.ListComplianceRequest) error {
	if (req.GetModule() == "") == (req.GetTag() == "") {
		return fault.Invalid.Errorf("name either a module or a tag")
	}
	if age := req.GetMaxAge(); age != nil && age.AsDuration() <= 0 {
		return fault.Invalid.Errorf("the maximum age must be above zero")
	}
	if err := catalog.CheckTag(req.GetTag()); err != nil && req.GetTag() != "" {
		return fault.Invalid.Errorf("%w", err)
	}
	return nil
}

// open prepares a query. Only the first page checks the site folder for a newer revision.
func (s Source) open(ctx context.Context, req *suilv1.ListComplianceRequest, first bool) (_ *query, err error) {
	var current *revision.Revision
	if first {
		current, err = s.Library.Open(ctx, "")
	} else {
		current, err = s.Library.Reopen(ctx)
	}
	if err != nil {
		return nil, err
	}
	q := &query{Source: s, request: req, now: time.Now(), revision: current.ID}
	q.key = sync.OnceValues(func() (*secret.StoreKey, error) { return s.StoreKey(ctx) })
	if q.loaded, err = current.Compiler(); err != nil {
		return nil, err
	}
	if q.compiler = q.loaded; q.loaded.Site().LooksUpFacts() {
		known, err := store.Get(ctx, s.Store, store.Reader.AllFacts)
		if err != nil {
			return nil, err
		}
		q.compiler = q.loaded.WithFacts(site.FactsMap(known))
	}
	if name := req.GetModule(); name != "" {
		if !slices.ContainsFunc(q.loaded.Site().Nodes(), func(n *site.Node) bool { return slices.Contains(n.Modules, name) }) {
			return nil, fault.NotFound.Errorf("no node has the module %q", name).Hint("`suilctl nodes` lists each node's modules")
		}
		q.modules, err = q.loaded.Expand(name)
	}
	return q, err
}

// findTag refuses a tag that none of the site's other nodes has either: it is probably a typo.
func (q *query) findTag(ctx context.Context, searched []*site.Node) error {
	const batch = 64
	others := slices.DeleteFunc(slices.Clone(q.compiler.Site().Nodes()), func(n *site.Node) bool { return slices.Contains(searched, n) })
	for nodes := range slices.Chunk(others, batch) {
		if answers, err := q.answers(ctx, nodes); err != nil || slices.ContainsFunc(answers, mayHaveTag) {
			return err
		}
	}
	return fault.NotFound.Errorf("no resource is known to have the tag %q", q.request.GetTag()).
		Hint("`suilctl catalog NODE` shows tags; one that depends on a module's probes is known after a plan")
}

func mayHaveTag(n *suilv1.NodeCompliance) bool {
	return slices.ContainsFunc(n.GetControls(), func(c *suilv1.Control) bool { return len(c.GetTags()) > 0 || c.GetDetail() == doesNotCompile })
}

func (q *query) answers(ctx context.Context, nodes []*site.Node) ([]*suilv1.NodeCompliance, error) {
	answers := make([]*suilv1.NodeCompliance, len(nodes))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(nodes) && groupCtx.Err() == nil; i++ {
		group.Go(func() (err error) {
			answers[i], err = q.answer(groupCtx, nodes[i])
			return err
		})
	}
	return answers, errors.Join(group.Wait(), ctx.Err())
}

func (q *query) answer(ctx context.Context, node *site.Node) (*suilv1.NodeCompliance, error) {
	answer := &suilv1.NodeCompliance{Node: node.Name, State: notAssigned, MaxAge: durationpb.New(q.maxAge(node))}
	module := q.request.GetModule()
	if module != "" && !slices.Contains(node.Modules, module) {
		answer.Detail = "the node lacks the module " + module
		return answer, nil
	}
	h, err := q.historyOf(ctx, node)
	if err != nil {
		return nil, err
	}
	wanted, unknown := q.controls(ctx, h)
	for _, resource := range wanted {
		if control := judge(ctx, h, resource); control != nil {
			answer.Controls = append(answer.Controls, control)
		}
	}
	answer.Controls = append(answer.Controls, unknown...)

	is := func(state suilv1.ComplianceState) bool {
		return slices.ContainsFunc(answer.GetControls(), func(c *suilv1.Control) bool { return c.GetState() == state })
	}
	switch {
	case is(failing):
		answer.State = failing
	case is(notSeen):
		answer.State = notSeen
	case is(passing):
		answer.State = passing
	case module != "":
		answer.Detail = "the module " + module + " declares nothing that a run can observe"
	default:
		answer.Detail = "no resource has the tag " + q.request.GetTag()
	}
	return answer, cmp.Or(h.err, ctx.Err())
}

// maxAge agrees with when a machine is stale.
func (q *query) maxAge(node *site.Node) time.Duration {
	switch {
	case q.request.GetMaxAge() != nil:
		return q.request.GetMaxAge().AsDuration()
	case node.Schedule != nil:
		return 2 * node.Schedule.Interval
	}
	return unscheduledAge
}
