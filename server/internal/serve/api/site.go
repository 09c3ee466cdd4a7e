package api

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/site"
)

func (s services) compiler(ctx context.Context, name string) (*compile.Compiler, error) {
	rev, err := s.Library.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return rev.Compiler()
}

func (s services) ValidateSite(ctx context.Context, req *suilv1.ValidateSiteRequest) (*suilv1.ValidateSiteResponse, error) {
	rev, err := s.Library.Open(ctx, req.GetRevision())
	if unreadable, ok := errors.AsType[*problem.Error](err); ok {
		return &suilv1.ValidateSiteResponse{Problems: unreadable.Problems}, nil
	}
	if err != nil {
		return nil, err
	}
	known, err := s.State.KnownFacts(ctx)
	if err != nil {
		return nil, err
	}
	problems, count, err := rev.Validate(ctx, req.GetTargets(), known, req.GetAssumedOs())
	if err != nil {
		return nil, err
	}
	problems.Add(rev.Warning)
	return &suilv1.ValidateSiteResponse{Revision: rev.ID, Problems: problems.Problems(), NodeCount: int32(count)}, nil
}

func (s services) ListModules(ctx context.Context, req *suilv1.ListModulesRequest) (*suilv1.ListModulesResponse, error) {
	compiler, err := s.compiler(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	modules, next, err := pagedSlice(req, (*suilv1.Module).GetName, compiler.Modules())
	return &suilv1.ListModulesResponse{Modules: modules, NextPageToken: next}, err
}

func (s services) GetSchema(ctx context.Context, req *suilv1.GetSchemaRequest) (*suilv1.GetSchemaResponse, error) {
	compiler, err := s.compiler(ctx, req.GetRevision())
	if err != nil {
		return nil, err
	}
	schema, err := compiler.Schema()
	return &suilv1.GetSchemaResponse{JsonSchema: schema}, err
}

func (s services) GetConfig(ctx context.Context, req *suilv1.GetConfigRequest) (*suilv1.GetConfigResponse, error) {
	compiler, target, err := s.target(ctx, req)
	if err != nil {
		return nil, err
	}
	return compiler.Config(ctx, target)
}

func (s services) ExplainConfig(ctx context.Context, req *suilv1.ExplainConfigRequest) (*suilv1.ExplainConfigResponse, error) {
	compiler, target, err := s.target(ctx, req)
	if err != nil {
		return nil, err
	}
	return compiler.ExplainConfig(ctx, target)
}

func (s services) ExplainKey(ctx context.Context, req *suilv1.ExplainKeyRequest) (*suilv1.ExplainKeyResponse, error) {
	compiler, target, err := s.target(ctx, req)
	if err != nil {
		return nil, err
	}
	return compiler.Explain(ctx, target, req.GetKey())
}

func (s services) GetCatalog(ctx context.Context, req *suilv1.GetCatalogRequest) (*suilv1.GetCatalogResponse, error) {
	compiler, target, err := s.target(ctx, req)
	if err != nil {
		return nil, err
	}
	response, err := compiler.Preview(ctx, target)
	if err != nil {
		return nil, withPrinted(err, response.GetPrinted())
	}
	return response, nil
}

// withPrinted returns an error whose status also has the last of what was printed, as much as fits.
func withPrinted(err error, printed []*suilv1.Printed) error {
	const overhead = 45 // of each detail, for its type and framing
	if len(printed) == 0 {
		return err
	}
	s := statusOf(err)
	var details []protoadapt.MessageV1
	room := maxDetailsSize - proto.Size(s.Proto())
	for _, p := range slices.Backward(printed) {
		if room -= proto.Size(p) + overhead; room < 0 {
			details = append(details, &suilv1.Printed{Position: p.GetPosition(), Text: "(this and what came before are left out: too much was printed)"})
			break
		}
		details = append(details, p)
	}
	slices.Reverse(details)
	if detailed, err := s.WithDetails(details...); err == nil {
		s = detailed
	}
	return s.Err()
}

type nodeRequest interface {
	GetRevision() string
	GetNode() string
	GetAssumedOs() *suilv1.OperatingSystem
}

// target returns the node that a request is about, and its compiler.
func (s services) target(ctx context.Context, req nodeRequest) (*compile.Compiler, compile.Target, error) {
	compiler, err := s.compiler(ctx, req.GetRevision())
	if err != nil {
		return nil, compile.Target{}, err
	}
	node, err := compiler.Site().Node(req.GetNode())
	if err != nil {
		return nil, compile.Target{}, err
	}
	var known site.FactsMap
	if compiler.Site().LooksUpFacts() {
		known, err = s.State.KnownFacts(ctx)
	} else {
		known, err = s.factsOf(ctx, node.Name)
	}
	return compiler.WithFacts(known), revision.Targets([]*site.Node{node}, known, req.GetAssumedOs())[0], err
}

func (s services) DiffCatalogs(req *suilv1.DiffCatalogsRequest, stream grpc.ServerStreamingServer[suilv1.DiffCatalogsResponse]) error {
	ctx := stream.Context()
	older, err := s.baseRevision(ctx, req)
	if err != nil {
		return err
	}
	newer, err := s.Library.Open(ctx, req.GetRevision())
	if err != nil {
		return err
	}
	known, err := s.State.KnownFacts(ctx)
	if err != nil {
		return err
	}
	pick, err := pickOnEitherSide(older, newer, req.GetTargets())
	if err != nil {
		return err
	}
	diffs, err := revision.Diff(ctx, older, newer, known, req.GetAssumedOs(), pick)
	for _, diff := range diffs {
		if err := stream.Send(diff); err != nil {
			return err
		}
	}
	return err
}

func (s services) baseRevision(ctx context.Context, req *suilv1.DiffCatalogsRequest) (*revision.Revision, error) {
	switch base := req.GetBase().(type) {
	case *suilv1.DiffCatalogsRequest_BaseRevision:
		return s.Library.Open(ctx, base.BaseRevision)
	case *suilv1.DiffCatalogsRequest_BaseGitRef:
		return s.Library.FromGit(ctx, base.BaseGitRef)
	default:
		return nil, fault.Invalid.Errorf("give a revision or a Git ref to compare with")
	}
}

// pickOnEitherSide picks the nodes that match in either revision. So a node whose
// role changed is compared, and is not shown as added or removed.
func pickOnEitherSide(older, newer *revision.Revision, targets *suilv1.Selector) (func(*site.Node) bool, error) {
	picked := map[string]bool{}
	var unmatched []error
	for _, rev := range []*revision.Revision{newer, older} {
		s, err := rev.Site()
		if err != nil {
			return nil, err
		}
		if _, err := s.Select(targets); err != nil {
			unmatched = append(unmatched, err)
		}
		for _, node := range s.Nodes() {
			picked[node.Name] = picked[node.Name] || node.Matches(targets)
		}
	}
	if len(unmatched) == 2 {
		return nil, unmatched[0]
	}
	return func(node *site.Node) bool { return picked[node.Name] }, nil
}
